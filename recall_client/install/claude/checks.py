"""`recall doctor`'s checks of Claude Code: its version, and Recall's hooks and tools in it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall_client.connection import RecallError
from recall_client.install.claude import plugins
from recall_client.install.claude.registration import EVENTS, Registration
from recall_client.install.findings import RUN_INSTALL, Finding, probe, program_version, version_check
from recall_client.install.json_file import JsonFile
from recall_shim.shared import PROBE

MINIMUM = "2.1.139"


def examine(project: str) -> Iterator[Finding]:
    version = program_version("claude")
    yield version_check("claude", version, MINIMUM, "FAIL", "Recall's hooks may not run", "run `claude update`")
    claude = Registration()
    layers = {claude.settings.path: claude.settings.values} | _project_settings(Path(project))
    yield from _hooks(claude, has_plugin=any(map(plugins.ours, layers.values())))
    for path, values in layers.items():
        if values.get("disableAllHooks"):
            yield Finding("FAIL", "hooks", f"{path} turns all hooks off", 'remove its "disableAllHooks"')
        if original := plugins.original(values):
            yield Finding("FAIL", "plugin", plugins.ORIGINAL_ENABLED, plugins.removal(original))


def _hooks(claude: Registration, *, has_plugin: bool) -> Iterator[Finding]:
    if any(map(claude.settings.ours, EVENTS)):
        yield from claude.settings.examine(EVENTS)
        if claude.has_tools():
            yield Finding("ok", "tools", "Claude may search the memory unasked")
        else:
            yield Finding("warn", "tools", "Recall's MCP server is not registered, or not allowed", RUN_INSTALL)
    elif has_plugin:
        yield Finding("ok", "hooks", f"from the plugin {plugins.OURS}")
        yield probe([f"{plugins.root()}/hooks/run", PROBE], "reinstall the plugin, then type /recall:setup")
    else:
        yield Finding("FAIL", "hooks", f"none in {claude.settings.path}, and no plugin", RUN_INSTALL)


def _project_settings(folder: Path) -> dict[Path, dict[str, Any]]:
    """Read the settings of this folder, and of the top of its repository."""
    layers = {}
    tops = [path for path in folder.parents if (path / ".git").exists() and path != Path.home()]
    for path in (top / f".claude/settings{kind}.json" for top in (folder, *tops[:1]) for kind in ("", ".local")):
        if path.is_file():
            with suppress(RecallError, OSError):
                layers[path] = JsonFile(path).values
    return layers
