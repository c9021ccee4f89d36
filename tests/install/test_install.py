import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from recall_client import Client
from recall_client.install import refresh_shim
from recall_client.install.shim import EVENTS
from tests.support.installations import fire, installed_hook, is_running, settings_path, succeeded, write_settings
from tests.support.sandbox import context_of, eventually

OWN_HOOK = {"type": "command", "command": "notify-send done"}
SETTINGS = {
    "model": "opus",
    "env": {"GREETING": "привет \ud83d"},
    "hooks": {"Stop": [{"hooks": [OWN_HOOK]}], "PreToolUse": [{"matcher": "Bash", "hooks": [OWN_HOOK]}]},
}


def test_installed_hooks_run_the_main_job_with_no_path_or_variable_to_guide_them(sandbox):
    sandbox.state = sandbox.path / "my state, 100% $mine"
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
    succeeded(sandbox.recall("install", "--no-service"))
    python, flags, _, _, copy, *_ = installed_hook(sandbox)
    assert succeeded(sandbox.run(python, "-c", "import sys; print(sys.prefix == sys.base_prefix)")) == "True\n"
    assert (flags, copy) == ("-IS", str(sandbox.state / "hooks"))
    assert list(Path(copy).glob("recall_shim/__pycache__/installed.*.pyc"))


def test_other_settings_survive_install_twice_and_uninstall(sandbox):
    path = write_settings(sandbox, SETTINGS)
    assert f"written to {path}" in succeeded(sandbox.recall("install"))
    written, pid = path.read_bytes(), sandbox.status()["pid"]
    values = json.loads(written)
    assert values | {"hooks": 0} == SETTINGS | {"hooks": 0}
    assert values["hooks"]["Stop"][0] == {"hooks": [OWN_HOOK]}
    assert all(values["hooks"][event][-1]["hooks"][0]["timeout"] for event in EVENTS)

    assert f"already in {path}" in succeeded(sandbox.recall("install"))
    assert (path.read_bytes(), sandbox.status()["pid"]) == (written, pid)

    succeeded(sandbox.recall("uninstall"))
    assert json.loads(path.read_bytes()) == SETTINGS


def test_a_linked_settings_file_stays_linked_and_keeps_its_form(sandbox):
    target = sandbox.path / "dotfiles.json"
    target.write_bytes(b'\xef\xbb\xbf{\r\n\t"model": "opus"\r\n}\r\n')
    target.chmod(0o640)
    settings_path(sandbox).parent.mkdir()
    settings_path(sandbox).symlink_to(target)
    succeeded(sandbox.recall("install"))
    assert settings_path(sandbox).is_symlink()
    assert target.read_bytes().startswith(b'{\r\n\t"model": "opus",\r\n\t"hooks": {')
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "content", [b'{"model": "opus",}', b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": {}}}', b"\xff{"]
)
def test_broken_settings_are_refused_untouched(sandbox, content):
    path = write_settings(sandbox, content)
    for command in ("install", "uninstall"):
        done = sandbox.recall(command)
        assert done.returncode == 1
        assert str(path) in done.stderr and "left as it is" in done.stderr
    assert path.read_bytes() == content
    assert not sandbox.state.exists()


def test_uninstall_leaves_only_the_projects_files(sandbox):
    project, second = sandbox.project(), sandbox.path / "work-account"
    succeeded(sandbox.recall("install"))
    succeeded(sandbox.recall("install", env={"CLAUDE_CONFIG_DIR": str(second)}))
    hook, session = installed_hook(sandbox), project.work("Rename the zeppelin module")
    project.hook("SessionEnd", project.work("Now document the zeppelin module"))
    project.client.search("zeppelin")

    succeeded(sandbox.recall("uninstall"))
    fire(project, "Stop", session, hook)  # From a session that is still open.
    assert not sandbox.state.exists()
    assert settings_path(sandbox).read_text() == (second / "settings.json").read_text() == "{}\n"
    assert {path.parent for path in sandbox.files_holding("zeppelin")} == {project.directory}
    succeeded(sandbox.recall("uninstall"))


def test_uninstall_spares_what_is_not_recalls_in_its_home(sandbox):
    foreign = [sandbox.state / name for name in ("recall.config.json", "hooks/mine.sh", "projects/-shop/a.jsonl")]
    for path in foreign:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    succeeded(sandbox.recall("install"))
    sandbox.project().work("Rename the billing module")
    succeeded(sandbox.recall("uninstall"))
    assert {path for path in sandbox.state.rglob("*") if not path.is_dir()} == set(foreign)


def test_the_default_home_comes_and_goes(sandbox):
    del sandbox.env["RECALL_HOME"]
    sandbox.state = sandbox.home / ".local/state/recall"
    succeeded(sandbox.recall("install"))
    assert Client(home=sandbox.state).status()["home"] == str(sandbox.state)
    succeeded(sandbox.recall("uninstall"))
    assert not sandbox.state.exists()


def test_uninstall_asks_before_erasing_the_only_copy_of_a_history(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install"))
    project.work("Rename the billing module")
    shutil.rmtree(project.directory)
    assert project.client.check()["restorable"]
    done = sandbox.recall("uninstall")
    assert done.returncode == 1 and str(project.root) in done.stdout and "--yes" in done.stderr
    assert is_running(sandbox) and installed_hook(sandbox)
    succeeded(sandbox.recall("uninstall", "--yes"))
    assert not sandbox.state.exists()


def test_capture_goes_on_after_the_state_is_deleted(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install"))
    sandbox.stop()
    shutil.rmtree(sandbox.state)
    fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    eventually(lambda: "archive table" in project.history)


def test_refreshing_repairs_a_copy_and_never_makes_one(sandbox):
    refresh_shim(str(sandbox.state))
    assert not sandbox.state.exists()
    succeeded(sandbox.recall("install"))
    damaged, intact = sandbox.state / "hooks/recall_shim/offline.py", sandbox.state / "hooks/recall_shim/launcher.py"
    code, inode = damaged.read_text(), os.stat(intact).st_ino
    damaged.write_text("old = True\n")
    refresh_shim(str(sandbox.state))
    assert (damaged.read_text(), os.stat(intact).st_ino) == (code, inode)


def test_the_daemon_gets_neither_keys_nor_an_activated_environment(monkeypatch, tmp_path):
    from recall_shim import launcher

    (tmp_path / "bin").mkdir()
    (tmp_path / "pyvenv.cfg").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:.:/usr/bin")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    variables = launcher.environment("/state", f"{tmp_path}/bin/python")
    assert (variables["PATH"], variables["RECALL_HOME"]) == ("/usr/bin", "/state")
    assert "secret" not in variables.values()
    assert "/usr/bin" in launcher.environment("/state", "/usr/bin/" + Path(sys.executable).name)["PATH"]


def test_uninstall_also_clears_the_home_of_an_earlier_install(sandbox):
    earlier = {"RECALL_HOME": str(sandbox.path / "earlier")}
    succeeded(sandbox.recall("install", "--no-service", env=earlier))
    assert "Its daemon is stopped" in succeeded(sandbox.recall("install", "--no-service"))
    assert not Client(home=sandbox.path / "earlier").stop()
    succeeded(sandbox.recall("uninstall", "--yes"))
    assert not (sandbox.path / "earlier").exists()
