import json
import shutil
import sqlite3
from itertools import islice

from recall_client import Client
from recall_client.install import doctor
from recall_client.install.claude.installer import ClaudeInstaller
from tests.support.installations import settings_path, stand_in, succeeded, write_settings
from tests.support.sandbox import eventually


def failures(project):
    done = project.sandbox.recall("doctor", cwd=project.root)
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAIL")]
    assert done.returncode == bool(failed), done.stdout + done.stderr
    return failed, done.stdout


def test_a_healthy_installation_passes_and_its_probe_starts_the_daemon(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install"))
    project.work("Rename the billing module")
    sandbox.stop()
    failed, output = failures(project)
    assert failed == [] and "the hook reaches the daemon" in output and "1 session" in output
    assert "not a project" in succeeded(sandbox.recall("doctor", cwd=sandbox.home))


def test_without_hooks_it_says_to_install(local):
    failed, output = failures(local.project())
    assert failed == ["hooks"] and "recall install" in output


def test_a_hook_that_does_not_run_fails_the_probe_until_installed_again(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install"))
    (sandbox.state / "hooks/recall_shim/installed.py").write_text("broken(")
    assert failures(project)[0] == ["probe"]
    succeeded(sandbox.recall("install"))
    assert failures(project)[0] == []


def test_each_fault_comes_with_its_remedy(local):
    project = local.project()
    succeeded(local.recall("install"))
    project.work("Rename the billing module")
    values = json.loads(settings_path(local).read_text())
    write_settings(local, values | {"disableAllHooks": True, "enabledPlugins": {"recall@recall": True}})
    project.directory.chmod(0o755)
    project.configure(on_start="always")
    failed, output = failures(project)
    assert failed == ["hooks", "plugin", "privacy", "config"]
    for remedy in ("disableAllHooks", "/plugin uninstall recall@recall", "chmod 700", '"resume"'):
        assert remedy in output


def test_old_programs_are_named_with_the_version_needed(local, monkeypatch):
    stand_in(local, "git", "echo 'git version 2.9.5 (Apple Git-1)'")
    stand_in(local, "claude", "echo '2.1.99 (Claude Code)'")
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.7.17")
    found = list(islice(doctor.examine(Client(local.home)), 3))
    assert [(finding.verdict, finding.text.partition(",")[0]) for finding in found] == [
        ("warn", "2.9.5 is older than 2.18"),
        ("FAIL", "3.7.17 is older than 3.8.2"),
        ("FAIL", "2.1.99 is older than 2.1.139"),
    ]
    assert all(finding.remedy for finding in found)
    stand_in(local, "claude", "exit 127")
    assert next(ClaudeInstaller().examine("/")).verdict == "warn"


def test_capture_that_has_stopped_is_a_failure(local):
    project = local.project()
    succeeded(local.recall("install"))
    project.directory.symlink_to(local.home)
    project.hook("Stop", project.session().turn("Rename the billing module"))
    failed, output = failures(project)
    assert "capture" in failed and "symlink" in output


def test_a_deleted_project_is_a_warning_and_the_repositorys_settings_count_in_a_subfolder(sandbox):
    succeeded(sandbox.recall("install", "--no-service"))
    project, deleted = sandbox.project(), sandbox.project("deleted")
    session = deleted.work("Some work")
    shutil.rmtree(deleted.root)
    session.turn("Its last turn")
    eventually(lambda: any(shown["last_error"] for shown in sandbox.status()["projects"]))
    assert "forget --all" in succeeded(sandbox.recall("doctor", cwd=project.root))
    project.commit({".claude/settings.json": '{"enabledPlugins": {"recall@recall": true}}', "sub/a": ""})
    assert "FAIL  plugin" in sandbox.recall("doctor", cwd=project.root / "sub").stdout
