import json
import shutil

import pytest

from recall_client import Client
from recall_client.install import shim
from recall_client.install.claude.installer import ClaudeInstaller
from tests.support.installations import fire, installed_hook, is_running, settings_path, succeeded, write_settings
from tests.support.sandbox import context_of, eventually


def test_installed_hooks_run_the_main_job_with_no_path_or_variable_to_guide_them(sandbox):
    sandbox.state = sandbox.path / "Ada's state, 100% $mine"
    sandbox.env["RECALL_HOME"] = str(sandbox.state)
    project = sandbox.project("my shop")
    assert "a hook starts the daemon" in succeeded(sandbox.recall("install"))
    sandbox.stop()

    fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    eventually(lambda: "archive table" in project.history)
    project.client.save()
    assert "archive table" in context_of(fire(project, "SessionStart", project.session(), source="startup"))
    assert "archive table" in succeeded(sandbox.recall("show", cwd=project.root, env={"RECALL_HOME": ""}))
    assert not (sandbox.home / ".local").exists()


def test_the_hook_needs_no_virtual_environment_and_its_code_is_compiled(sandbox):
    shim.copy_shim(str(sandbox.state))
    assert f"recall_base='{shim.base_python()}'" in shim.script(str(sandbox.state))
    in_no_environment = "import sys; print(sys.prefix == sys.base_prefix)"
    assert succeeded(sandbox.run(shim.base_python(), "-c", in_no_environment)) == "True\n"
    assert list(sandbox.state.glob("hooks/recall_shim/__pycache__/installed.*.pyc"))


def test_installing_again_changes_nothing(local):
    path = settings_path(local)
    assert f"written to {path}" in succeeded(local.recall("install"))
    written, pid = path.read_bytes(), local.status()["pid"]
    assert f"already in {path}" in succeeded(local.recall("install"))
    assert (path.read_bytes(), local.status()["pid"]) == (written, pid)


def test_slash_commands_are_answered_with_the_daemon_stopped(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install"))
    sandbox.stop()
    (project.root / "argparse.py").write_text("raise SystemExit('the project ran')")

    def ask(name, typed):
        return fire(project, "UserPromptExpansion", project.session(), command_name=name, command_args=typed)

    output = ask("recall:note", "-é $(x)")
    assert output["decision"] == "block" and output["hookSpecificOutput"]["suppressOriginalPrompt"]
    assert "Pinned" in output["reason"] and [note["text"] for note in project.client.notes()] == ["-é $(x)"]
    assert ask("other:note", "x") == {}
    assert "decision" not in fire(project, "UserPromptSubmit", project.session(), prompt="UserPromptExpansion")


@pytest.mark.parametrize("shell", [shell for shell in ("sh", "bash", "zsh") if shutil.which(shell)])
@pytest.mark.parametrize("synced", ["settings", "folder", "folder, with the same Python"])
def test_synced_hooks_are_silent_where_recall_is_not_installed(sandbox, monkeypatch, shell, synced):
    monkeypatch.setenv("HOME", str(sandbox.home))
    claude = ClaudeInstaller()
    list(claude.add(str(sandbox.state)))
    script = claude.script.read_text().replace("recall_source='", "recall_source='/gone")
    claude.script.write_text(script if "Python" in synced else script.replace("recall_base='", "recall_base='/gone"))
    if synced == "settings":
        claude.script.unlink()
    for event in ("SessionStart", "Stop"):
        payload = json.dumps({"hook_event_name": event, "cwd": "/", "prompt": "$(touch ran)"})
        done = sandbox.run(shell, "-c", installed_hook(sandbox, event)[-1], input=payload)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(sandbox.path.glob("ran")) == [] and not sandbox.state.exists()


def test_a_session_start_says_when_the_hooks_python_is_gone(sandbox):
    shim.copy_shim(str(sandbox.state))
    project, script = sandbox.project(), shim.script(str(sandbox.state)).replace("recall_base='", "recall_base='/gone")
    assert "install it again" in fire(project, "SessionStart", project.session(), ("sh", "-c", script))["systemMessage"]
    assert fire(project, "Stop", project.session(), ("sh", "-c", script)) == {}


def test_with_broken_settings_and_no_other_agent_install_changes_nothing(local):
    path = write_settings(local, b'{"model": "opus",}')
    done = local.recall("install")
    assert done.returncode == 1 and str(path) in done.stderr
    assert not local.state.exists()
    succeeded(local.recall("uninstall"))


def test_uninstall_leaves_only_the_projects_files_and_the_record_of_off(sandbox):
    project, second = sandbox.project(), sandbox.path / "work-account"
    succeeded(sandbox.recall("install"))
    succeeded(sandbox.recall("install", env={"CLAUDE_CONFIG_DIR": str(second)}))
    hook, session = installed_hook(sandbox), project.work("Rename the zeppelin module")
    project.hook("SessionEnd", project.work("Now document the zeppelin module"))
    project.client.search("zeppelin")
    assert fire(project, "Stop", project.session().turn("Off the record"), env={"RECALL": "off"}) == {}
    assert list(sandbox.state.glob("off/sessions/*"))

    assert f"  {project.directory}\n" in succeeded(sandbox.recall("uninstall"))
    fire(project, "Stop", session, hook)  # From a session that is still open.
    assert [path.name for path in sandbox.state.iterdir()] == ["off"]
    assert sandbox.files_holding("Off the record") == []
    assert settings_path(sandbox).read_text() == (second / "settings.json").read_text() == "{}\n"
    assert {path.parent for path in sandbox.files_holding("zeppelin")} == {project.directory}
    succeeded(sandbox.recall("uninstall"))


def test_uninstall_spares_what_is_not_recalls_in_its_home(local):
    foreign = [local.state / name for name in ("recall.config.json", "hooks/mine.sh", "projects/-shop/a.jsonl")]
    for path in foreign:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    succeeded(local.recall("install"))
    local.project().work("Rename the billing module")
    succeeded(local.recall("uninstall"))
    assert {path for path in local.state.rglob("*") if not path.is_dir()} == set(foreign)


def test_the_default_home_comes_and_goes(sandbox):
    del sandbox.env["RECALL_HOME"]
    sandbox.state = sandbox.home / ".local/state/recall"
    succeeded(sandbox.recall("install"))
    assert Client(home=sandbox.state).status()["home"] == str(sandbox.state)
    succeeded(sandbox.recall("uninstall"))
    assert not sandbox.state.exists()


def test_uninstall_asks_before_erasing_the_only_copy_of_a_history(local):
    project = local.project()
    succeeded(local.recall("install"))
    project.work("Rename the billing module")
    shutil.rmtree(project.directory)
    assert project.client.check()["restorable"]
    done = local.recall("uninstall")
    assert done.returncode == 1 and str(project.root) in done.stdout and "--yes" in done.stderr
    assert is_running(local) and installed_hook(local)
    local.stop()
    assert local.recall("uninstall").returncode == 1
    succeeded(local.recall("uninstall", "--yes"))
    assert not local.state.exists()


def test_purge_asks_and_then_leaves_no_conversation(local):
    project = local.project()
    succeeded(local.recall("install"))
    project.work("Rename the zeppelin module")
    project.client.report()
    done = local.recall("uninstall", "--purge")
    assert done.returncode == 1 and str(project.root) in done.stdout and "zeppelin" in project.history
    assert str(project.directory) in succeeded(local.recall("uninstall", "--purge", "--yes"))
    assert not project.directory.exists() and local.files_holding("zeppelin") == []


def test_purge_takes_all_of_recalls_files_and_no_other_from_a_folder_with_other_uses(local):
    project = local.project()
    (folder := project.root / "notes").mkdir()
    (folder / "ideas.md").write_text("Mine")
    project.configure(output_dir="notes")
    project.work("Rename the zeppelin module")
    for name in ("context.edited-20260301.md", ".history.md.new", ".report.html.new"):
        (folder / name).write_text("zeppelin")
    succeeded(local.recall("uninstall", "--purge", "--yes"))
    assert local.files_holding("zeppelin") == [] and (folder / "ideas.md").read_text() == "Mine"


def test_capture_goes_on_after_the_state_is_deleted(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install"))
    sandbox.stop()
    shutil.rmtree(sandbox.state)
    fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    eventually(lambda: "archive table" in project.history)


def test_uninstall_also_clears_the_home_of_an_earlier_install(sandbox):
    earlier = {"RECALL_HOME": str(sandbox.path / "earlier")}
    succeeded(sandbox.recall("install", "--no-service", env=earlier))
    assert "Its daemon is stopped" in succeeded(sandbox.recall("install", "--no-service"))
    assert not Client(home=sandbox.path / "earlier").stop()
    succeeded(sandbox.recall("uninstall", "--yes"))
    assert not (sandbox.path / "earlier").exists()
