"""The plugin's files and hooks, run as Claude Code would. `tests/real_client` has them run by Claude Code."""

import json
import re
import shutil
import sys

import pytest

from recall_client.cli import slash
from recall_client.install.claude.installer import EVENTS, SLASH_MATCHER
from recall_client.mcp import READ_ONLY_TOOLS
from recall_shim import VERSION, setup
from tests.support.installations import ROOT, copy_source, fire, is_running, stand_in, succeeded
from tests.support.sandbox import context_of, eventually


def plugin_hook(project, event, session=None, *, root=ROOT, argument=None, env=None, **fields):
    sandbox = project.sandbox
    if not (sandbox.path / "stand-ins/python3").exists():
        stand_in(sandbox, "python3", f'exec {sys._base_executable} "$@"')
    variables = sandbox.env | {"CLAUDE_PLUGIN_DATA": str(sandbox.path / "data")} | (env or {})
    return fire(
        project, event, session or project.session(), (root / "hooks/run", argument or event), variables, **fields
    )


def plugin_tools(sandbox):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    reply = json.loads(succeeded(sandbox.run(ROOT / "hooks/run", "mcp", input=request)))
    return [tool["name"] for tool in reply["result"]["tools"]]


def test_the_manifest_hooks_and_commands_agree_with_the_code():
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == VERSION
    table = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    [allowing] = table.pop("PreToolUse")
    assert allowing["matcher"] == f"^mcp__plugin_recall_recall__({'|'.join(READ_ONLY_TOOLS)})$"
    assert table["UserPromptExpansion"][0]["matcher"] == SLASH_MATCHER
    assert set(table) == {*EVENTS, "UserPromptExpansion"}
    assert all(table[event][0]["hooks"][0]["args"] == [event] for event in table)
    commands = {path.stem: path.read_text() for path in (ROOT / "hooks/commands").iterdir()}
    answered = {name for name, text in commands.items() if f"Run `recall {name}`" in text}
    assert answered == set(slash.NAMES)
    for name, text in commands.items():
        assert sum(bool(re.search(group["matcher"], f"recall:{name}")) for group in table["UserPromptExpansion"]) == 1
        assert "disable-model-invocation: true" in text  # Or its description would cost tokens in every request.


def test_before_set_up_it_says_so_and_keeps_the_session_for_later(sandbox):
    project = sandbox.project()
    assert "/recall:setup" in plugin_hook(project, "SessionStart", source="startup")["systemMessage"]
    assert (sandbox.path / "data/python").exists()
    answer = plugin_hook(project, "UserPromptExpansion", command_name="recall:pause")
    assert "did not run" in answer["reason"] and "/recall:setup" in answer["reason"]
    assert "/recall:setup" in sandbox.run(ROOT / "bin/recall", "status").stderr
    plugin_hook(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    assert plugin_tools(sandbox) == [] and not is_running(sandbox)
    sandbox.start()
    eventually(lambda: "archive table" in project.history)


def test_it_gives_way_to_the_installed_hook_while_that_can_run(sandbox):
    project = sandbox.project()
    project.work("Move the invoices to the archive table")
    assert "archive table" in context_of(plugin_hook(project, "SessionStart", source="startup"))
    assert "archive table" in plugin_hook(project, "UserPromptExpansion", command_name="recall:show")["reason"]
    assert "search" in plugin_tools(sandbox)
    succeeded(sandbox.recall("install"))
    unaware = {"RECALL_HOME": ""}
    assert plugin_hook(project, "SessionStart", source="startup") == {}
    assert plugin_hook(project, "SessionStart", source="startup", env=unaware) == {}
    assert plugin_hook(project, "UserPromptExpansion", command_name="recall:show", env=unaware) == {}
    assert plugin_tools(sandbox) == []
    assert "already set up" in plugin_hook(project, "UserPromptExpansion", argument="setup")["reason"]

    script = sandbox.home / ".claude/hooks/recalld.sh"
    script.write_text(script.read_text().replace(str(ROOT), "/gone"))
    shutil.rmtree(sandbox.state / "hooks")
    assert "archive table" in context_of(plugin_hook(project, "SessionStart", source="startup"))


def test_an_updated_plugin_asks_for_set_up_and_still_injects(sandbox):
    project, updated = sandbox.project(), copy_source(sandbox.path / "plugin", "99.0.0")
    project.work("Move the invoices to the archive table")
    assert "/recall:setup" not in plugin_hook(project, "SessionStart", source="startup")["systemMessage"]
    output = plugin_hook(project, "SessionStart", root=updated, source="startup")
    assert "archive table" in context_of(output)
    assert "99.0.0" in output["systemMessage"] and "/recall:setup" in output["systemMessage"]
    assert sandbox.status()["version"] == VERSION


def test_its_recall_command_imports_nothing_from_the_project(sandbox):
    project = sandbox.project()
    project.work("Move the invoices to the archive table")
    (project.root / "argparse.py").write_text("raise SystemExit('the project ran')")
    assert "archive table" in succeeded(sandbox.run(ROOT / "bin/recall", "search", "invoices", cwd=project.root))


def test_set_up_says_what_pip_said(sandbox):
    python = sandbox.path / "data/venv/bin/python"
    python.parent.mkdir(parents=True)
    stand_in(sandbox, "offline", 'case "$*" in *install*) echo "No route to host" >&2; exit 1;; esac').rename(python)
    answer = plugin_hook(sandbox.project(), "UserPromptExpansion", argument="setup")
    assert answer["decision"] == "block"
    assert "set-up failed" in answer["reason"] and "No route to host" in answer["reason"]


def test_set_up_says_which_python_is_missing_or_unfit(sandbox, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(sandbox.state))
    monkeypatch.delenv("CLAUDE_PLUGIN_DATA", raising=False)
    old = stand_in(sandbox, "python3.9", "exit 1")
    unfit = stand_in(sandbox, "python3.11", 'case "$*" in *venv*) echo "ensurepip is not available"; exit 1;; esac')
    monkeypatch.setattr(setup, "_interpreters", lambda: [str(old)])
    assert "Python 3.11 or newer" in setup.run(str(ROOT))
    monkeypatch.setattr(setup, "_interpreters", lambda: [str(old), str(unfit)])
    assert f"{unfit} could not make a virtual environment:\n  ensurepip is not available" in setup.run(str(ROOT))


def test_without_its_arguments_the_hook_is_silent(sandbox):
    done = sandbox.run(ROOT / "hooks/run", input=json.dumps({"hook_event_name": "SessionStart", "cwd": "/"}))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "") and not sandbox.state.exists()


@pytest.mark.parametrize("tools_installed", [True, False])
def test_apples_python_is_tried_only_with_the_command_line_tools(sandbox, tools_installed):
    folder = stand_in(sandbox, "xcode-select", f"exit {int(not tools_installed)}").parent
    apples = stand_in(sandbox, "python3", f"echo > {sandbox.path}/tried; exit 1")
    script = re.sub(r"/(opt/homebrew|usr/local)/bin", "/none", (ROOT / "hooks/run").read_text())
    output = sandbox.run("/bin/sh", "-c", script.replace("/usr/bin/python3", str(apples)), "run", "SessionStart")
    assert apples.parent == folder and "needs Python" in succeeded(output)
    assert (sandbox.path / "tried").exists() == tools_installed


def test_set_up_gives_the_line_that_puts_recall_on_the_path(sandbox):
    sandbox.start()
    variables = {"PATH": "/usr/bin:/bin", "SHELL": "/bin/bash"}
    answer = plugin_hook(sandbox.project(), "UserPromptExpansion", argument="setup", env=variables)
    succeeded(sandbox.run("sh", "-c", answer["reason"].splitlines()[-1], env=variables))
    assert VERSION in succeeded(sandbox.run("sh", "-c", ". ~/.bashrc; recall --version", env=variables))
