"""The installer for OpenCode. It adds a plugin and the script that this runs, and edits none of OpenCode's files."""

import json
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from recall_client.connection import RecallError
from recall_client.install import wrap
from recall_client.install.findings import RUN_INSTALL, Finding, probe, program_version, version_check
from recall_client.install.installer import Installer, remove_empty
from recall_client.install.settings_file import MCP_ARGUMENTS, rewrite
from recall_client.mcp import WRITING_TOOLS
from recall_shim import parse_version, read

MINIMUM = "1.14.34"  # The oldest that was tried. Early versions do not start with a plugin that also serves version 2.

_TEMPLATE = Path(__file__).with_name("plugin.js")
_WRAP = "commands/recall:wrap.md"
_MARK = b"// Recall's plugin for OpenCode"
_SETTINGS = "const INSTALLED = "


class OpenCodeInstaller(Installer):
    name, title = "opencode", "OpenCode"

    @property
    def _plugin(self) -> Path:
        return self.folder / "plugins/recalld.js"

    @cached_property
    def _version(self) -> str:
        return program_version(self.name)

    def is_set_up(self) -> bool:
        return self._has_plugin() or os.path.exists(self.script)

    def add(self, home: str) -> Iterator[str]:
        if os.path.lexists(self._plugin) and not self._has_plugin():
            raise RecallError("settings", f"{self._plugin} is not Recall's: rename it, then try again.")
        if self.trust_step():
            yield f"Plugin:   not written, since OpenCode {self._version} is older than {MINIMUM}"
            return
        values = {
            "script": str(self.script),
            "writingTools": [f"recall_{tool}" for tool in WRITING_TOOLS],
            "server": [sys.executable, *MCP_ARGUMENTS],
            "environment": {"RECALL_HOME": home},
        }
        source = _TEMPLATE.read_text("utf-8").replace(_SETTINGS + "{}", _SETTINGS + json.dumps(values))
        self._write_script(home)
        if changed := read(str(self._plugin)) != source.encode():
            rewrite(self._plugin, source)
        yield f"Plugin:   {'written to' if changed else 'already in'} {self._plugin}"
        yield "Tools:    added by the plugin; OpenCode may read the memory unasked, and asks before it writes"
        description, prompt = wrap.load()
        yield self._write_wrap(self.folder / _WRAP, f"---\ndescription: {description}\n---\n{prompt}")
        yield "note: to keep a session out, begin a prompt with RECALL=off."

    def trust_step(self) -> str:
        too_old = self._version and parse_version(self._version) < parse_version(MINIMUM)
        return "run `opencode upgrade`, then `recall install` again." if too_old else ""

    def examine(self, project: str) -> Iterator[Finding]:
        yield version_check(
            "opencode", self._version, MINIMUM, "FAIL", "Recall's plugin may break it", "run `opencode upgrade`"
        )
        if not self._has_plugin():
            yield Finding("FAIL", "hooks", f"{self._plugin} is missing", RUN_INSTALL)
            return
        if _code(self._plugin) == _code(_TEMPLATE):
            yield Finding("ok", "hooks", f"from the plugin {self._plugin}")
        else:
            yield Finding("warn", "hooks", f"{self._plugin} was edited, or is of another version", RUN_INSTALL)
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            yield Finding("FAIL", "hooks", "OPENCODE_PURE turns every plugin off", "unset it")
        yield probe(["/bin/sh", self.script], RUN_INSTALL)

    def remove(self) -> Iterator[str]:
        self._delete([self.script, self._plugin] if self._has_plugin() else [self.script])
        self._delete_wrap(self.folder / _WRAP)
        remove_empty(self._plugin.parent, self.script.parent, self.folder)
        if not self.undone:
            yield f"OpenCode: plugin removed from {self._plugin.parent}"

    def _has_plugin(self) -> bool:
        return read(str(self._plugin)).startswith(_MARK)


def _code(plugin: Path) -> list[bytes]:
    """Return a plugin's lines, but for the one that `add` fills in."""
    return [line for line in read(str(plugin)).splitlines() if not line.startswith(_SETTINGS.encode())]
