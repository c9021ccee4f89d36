import json
import shutil
import sys

import pytest

from recall_client.install import shim
from recall_client.install.claude.installer import EVENTS
from recall_shim import VERSION
from tests.support.installations import ROOT, Installation, fire, is_running, repository, succeeded, write_settings
from tests.support.sandbox import context_of, eventually

NEWER = "99.0.0"


def version_of(installation):
    """Asked by the older client, which cannot cause a restart."""
    return json.loads(installation.recall("status", "--json").stdout).get("version")


def test_the_newer_installation_takes_over_once_and_loses_no_event(sandbox):
    project, new = sandbox.project(), Installation(sandbox, "new").holding(NEWER)
    succeeded(sandbox.recall("install"))
    session = project.work("Step one of the migration")

    fire(project, "Stop", session.turn("Step two of the migration"))
    announced_once = project.session().turn("Step three of the migration")
    fire(project, "Stop", announced_once, (new.python, "-m", "recall_client", "hook"))
    eventually(lambda: version_of(sandbox) == NEWER)
    pid = sandbox.status()["pid"]

    for client in (sandbox, new, sandbox, new):
        succeeded(client.recall("save", cwd=project.root))
    succeeded(sandbox.recall("install"))
    project.hook("Stop", session)
    assert sandbox.status()["pid"] == pid
    assert [project.history.count(f"Step {step} of") for step in ("one", "two", "three")] == [1, 1, 1]
    assert NEWER in (sandbox.state / "hooks/recall_shim/__init__.py").read_text()

    sandbox.stop()
    assert NEWER in succeeded(sandbox.recall("start"))

    sandbox.stop()
    shutil.rmtree(new.path)
    succeeded(sandbox.recall("start"))
    assert version_of(sandbox) == VERSION


def test_after_an_upgrade_in_place_the_next_session_replaces_the_daemon(sandbox):
    project, installation = sandbox.project(), Installation(sandbox, "venv").holding(VERSION)
    succeeded(installation.recall("install"))
    installation.holding(NEWER)
    fire(project, "SessionStart", project.session(), source="startup")
    eventually(lambda: version_of(sandbox) == NEWER)


def test_a_removed_environment_blocks_nothing_and_loses_nothing(sandbox):
    project, installation = sandbox.project(), Installation(sandbox, "venv").holding(VERSION)
    succeeded(installation.recall("install"))
    project.work("Move the invoices to the archive table")
    sandbox.stop()
    shutil.rmtree(installation.path)

    session = project.session()
    output = fire(project, "SessionStart", session, source="startup")
    assert "archive table" in context_of(output) and "recall install" in output["systemMessage"]
    session.turn("Index the archive by customer")
    assert [fire(project, event, session) for event in ("UserPromptSubmit", "Stop", "SessionEnd")] == [{}, {}, {}]
    assert not is_running(sandbox)

    succeeded(sandbox.recall("install"))
    eventually(lambda: "by customer" in project.history)


def test_the_hooks_of_release_0_1_keep_working_until_install_replaces_them(sandbox):
    project, state = sandbox.project(), sandbox.state
    shim.copy_shim(str(state))
    boot = "import sys\ntry:sys.path+=sys.argv[1:3];from recall_shim.installed import main;main()"
    boot += "\nexcept BaseException:pass"
    arguments = ["-IS", "-c", boot, str(state / "hooks"), str(ROOT / "hooks"), sys.executable]
    hook = {"type": "command", "command": shim.base_python(), "args": arguments, "timeout": 5}
    path = write_settings(sandbox, {"hooks": {event: [{"hooks": [hook]}] for event in EVENTS}})
    del sandbox.env["RECALL_HOME"]

    fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    eventually(lambda: "archive table" in project.history)
    assert "of release 0.1.0" in succeeded(sandbox.recall("doctor"))
    assert str(state) in succeeded(sandbox.recall("install"))
    assert "import" not in path.read_text() and len(json.loads(path.read_text())["hooks"]["Stop"]) == 1
    assert "warn  tools" not in succeeded(sandbox.recall("doctor"))


def wheel(sandbox):
    options = "--wheel", "--no-isolation", "--outdir", sandbox.path / "dist"
    succeeded(sandbox.run(sys.executable, "-m", "build", *options, repository(sandbox)))
    return next((sandbox.path / "dist").glob("*.whl"))


def git_url(sandbox):
    return f"git+{repository(sandbox).as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_distribution_runs_the_main_job(sandbox, source):
    project, installation = sandbox.project(), Installation(sandbox, "a venv").pip_install(source(sandbox))
    shutil.rmtree(sandbox.path / "source")
    recall = installation.path / "bin/recall"
    succeeded(sandbox.run(recall, "install"))
    assert sandbox.status()["python"].startswith(str(installation.path))

    fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    succeeded(sandbox.run(recall, "save", cwd=project.root))
    assert "archive table" in context_of(fire(project, "SessionStart", project.session(), source="startup"))
    for command in (["search", "invoices"], ["report"], ["doctor"]):
        succeeded(sandbox.run(recall, *command, cwd=project.root))
    assert (sandbox.home / ".claude/commands/recall/show.md").exists()
    units = {path.name for path in installation.packages.glob("recall_client/*d/*recalld*")}
    assert units == {"recalld.socket", "recalld.service", "local.recall.recalld.plist"}


def test_doctor_notices_hooks_without_the_one_for_subagents_which_go_on_working(sandbox):
    project = sandbox.project()
    succeeded(sandbox.recall("install", "--no-service"))
    settings = json.loads((sandbox.home / ".claude/settings.json").read_text())
    del settings["hooks"]["SubagentStart"]
    write_settings(sandbox, settings)

    fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
    eventually(lambda: "archive table" in project.history)
    assert "of an older release" in succeeded(sandbox.recall("doctor"))
    succeeded(sandbox.recall("install", "--no-service"))
    assert "of an older release" not in succeeded(sandbox.recall("doctor"))
