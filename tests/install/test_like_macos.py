"""What macOS does differently, simulated with stand-ins on any system."""

import errno
import os
import resource
import shutil
import socket
import sys
import sysconfig
import unicodedata
from contextlib import ExitStack
from pathlib import Path

import pytest

from recall_client import RecallError, connection
from recall_shim import checkouts, launcher, socket_path
from recalld.project import registry
from recalld.server import watcher
from recalld.server.instance import InstanceLock
from recalld.storage import output_dirs
from tests.support import daemons
from tests.support.installations import ROOT, fire, stand_in, succeeded
from tests.support.sandbox import Project, eventually

WITH_LAUNCHD = """
import sys
from recall_client import cli
from recall_client.install import service
service.for_this_system = service.Launchd
sys.exit(cli.main())
"""
DENIES = """
import os
def denying(function):
    def call(path=".", *others, **options):
        if "/Documents" in str(path):
            raise PermissionError(1, "Operation not permitted", str(path))
        return function(path, *others, **options)
    return call
os.open, os.scandir, os.listdir = map(denying, (os.open, os.scandir, os.listdir))
"""
CANARY = "Quixotic Walrus"
start_daemon = launcher.start  # The `local` fixture replaces it.


@pytest.fixture
def mac(sandbox):
    """Runs `recall` with launchd as its service manager."""
    stand_in(sandbox, "launchctl", f'exec {sys.executable} -I {ROOT}/tests/support/launchctl.py {sandbox.path} "$@"')
    return lambda *arguments: succeeded(sandbox.run(sys.executable, "-c", WITH_LAUNCHD, *arguments))


def job_pid(sandbox):
    return int((sandbox.path / "job.pid").read_text())


def test_install_leaves_the_daemon_to_a_launchd_that_starts_it_late(sandbox, mac):
    assert "started under launchd" in mac("install")
    assert sandbox.status()["pid"] == job_pid(sandbox)
    assert "active under launchd" in mac("doctor")

    sandbox.stop()
    assert sandbox.start() != job_pid(sandbox)
    assert "launchd does not run the present daemon" in mac("doctor")
    assert "started under launchd" in mac("install")
    assert sandbox.status()["pid"] == job_pid(sandbox)
    mac("uninstall")
    eventually(lambda: not sandbox.daemons())


def test_a_job_that_is_denied_a_project_gives_way_to_a_hooks_daemon(sandbox, mac):
    (sandbox.path / "before-the-job.py").write_text(DENIES)
    mac("install")
    for name, stays in (("code/shop", True), ("Documents/shop", False)):
        project = sandbox.project(name)
        fire(project, "Stop", project.session().turn("Move the invoices to the archive table"))
        eventually(lambda: "archive table" in project.history)  # noqa: B023
        assert (sandbox.status()["pid"] == job_pid(sandbox)) == stays


def test_the_daemon_gives_way_when_its_standard_library_is_renamed(sandbox):
    """As after `brew upgrade`: `sys.executable` still runs, but the files of the running version are gone."""
    library, version = Path(sysconfig.get_path("stdlib")), sandbox.path / "Cellar/1"
    (version / library.parent.name).mkdir(parents=True)
    (version / library.parent.name / library.name).symlink_to(library)
    sandbox.env["PYTHONHOME"] = str(version)
    old = daemons.launch(sandbox, "")
    del sandbox.env["PYTHONHOME"]
    project = sandbox.project()
    session = project.work("Before the upgrade")
    version.rename(version.with_name("removed"))

    project.hook("Stop", session.turn("After the upgrade"))
    assert old.wait(20) == 0
    eventually(lambda: "After the upgrade" in project.history)


@pytest.mark.parametrize("hard_limit", [256, None], ids=["for good", "at first"])
def test_the_daemon_outlasts_more_connections_than_256_descriptors(sandbox, hard_limit):
    limits = 256, hard_limit or resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    daemon = daemons.launch(sandbox, f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, {limits})")
    project = sandbox.project()
    session = project.work("Before the flood")
    with ExitStack() as flood:
        for _ in range(300):
            flood.enter_context(sandbox.connect())
        project.hook("Stop", session.turn("During the flood"))
        eventually(lambda: "During the flood" in project.history)
    assert sandbox.status()["pid"] == daemon.pid
    assert sandbox.stop() and daemon.wait(20) == 0


def test_a_daemon_that_refuses_connections_counts_as_hung_and_gets_no_rival(local, monkeypatch):
    started = []
    monkeypatch.setattr(launcher, "detach", lambda *arguments: started.append(arguments))
    monkeypatch.setattr(connection, "_REFUSED_SECONDS", 0.05)
    lock = InstanceLock(local.state)
    assert lock.acquire()
    with socket.socket(socket.AF_UNIX) as deaf:  # It refuses, as one with a full queue does on macOS.
        deaf.bind(socket_path(str(local.state)))
        start_daemon(str(local.state), sys.executable)
        with pytest.raises(RecallError, match="does not answer"):
            local.status()
    assert not started
    os.close(lock.descriptor)
    start_daemon(str(local.state), sys.executable)
    assert started


@pytest.fixture(params=["NFD", "case"])
def spellings(request, local, monkeypatch):
    """One folder by two names, of which neither resolves to the other."""
    first = local.project("Café")
    names = {"case": "café", "NFD": unicodedata.normalize("NFD", "Café")}
    second = Project(local, first.root.with_name(names[request.param]))
    if not second.root.exists():
        second.root.symlink_to(first.root)
    realpath = os.path.realpath

    def as_spelled(path, **options):
        real = realpath(path, **options)
        return real.replace(str(first.root), str(second.root)) if str(path).startswith(str(second.root)) else real

    monkeypatch.setattr(os.path, "realpath", as_spelled)
    return first, second


def test_a_folder_under_two_spellings_is_one_project(local, spellings):
    first, second = spellings
    first.work(f"Plan the launch of {CANARY}")
    second.save(second.session().user("Rename the cart").edit("src/cart.py").reply("Renamed."))
    second.session().turn("A session that no hook named")
    second.client.import_()
    assert [project["root"] for project in local.status()["projects"]] == [str(first.root)]
    assert len(list(local.state.glob("projects/*"))) == 1
    assert "no hook named" in first.history and str(second.root) not in first.history
    for project in spellings:
        assert "Rename the cart" in succeeded(local.recall("why", "src/cart.py", cwd=project.root))
    second.client.forget(CANARY, yes=True)
    assert local.files_holding(CANARY) == []


@pytest.mark.parametrize("cleaned", [False, True])
def test_the_two_states_of_an_earlier_release_become_one_that_forget_reaches(local, spellings, monkeypatch, cleaned):
    first, second = spellings
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(registry, "same_folder", Path.__eq__)
        first.work(f"Plan the launch of {CANARY}")
        first.client.search("launch")
        local.stop()
        if cleaned:
            first.clean()
        local.start()
        second.work("Rename the cart")
        local.stop()
    assert len(list(local.state.glob("projects/*"))) == 2

    assert first.client.check()["restorable"] == cleaned
    assert len(list(local.state.glob("projects/*"))) == 1
    second.client.forget(CANARY, yes=True)
    assert local.files_holding(CANARY) == []
    if cleaned:
        first.client.restore()
    assert first.history.count("Plan the launch") == first.history.count("Rename the cart") == 1


def test_two_folders_whose_names_differ_only_in_case_stay_two_projects(local):
    upper, lower = local.project("Shop"), local.project("shop")
    if checkouts.same_folder(upper.root, lower.root):
        pytest.skip("this file system ignores case")
    upper.work(CANARY)
    lower.work("Rename the cart")
    assert CANARY not in lower.history and len(local.status()["projects"]) == 2


def test_no_folder_above_a_deleted_project_is_watched_and_silent_growth_is_noticed(local, monkeypatch):
    watched, subscribe = [], watcher._subscribe
    monkeypatch.setattr(watcher, "_subscribe", lambda folders: watched.append(folders) or subscribe([str(local.home)]))
    deleted, project = local.project("deleted"), local.project()
    deleted.work("Rename the cart")
    shutil.rmtree(deleted.root)
    session = project.work("First")
    eventually(lambda: str(project.directory) in watched[-1])
    assert not any(deleted.root.is_relative_to(folder) for folders in watched for folder in folders)
    for number in range(5):  # Work that was under way anyhow could bring in the first few.
        session.turn(prompt := f"Turn {number}, with no hook and no event")
        eventually(lambda: prompt in project.history)


def test_a_new_folder_is_marked_for_the_sync_services_of_macos(local, monkeypatch):
    calls = local.path / "calls"
    stand_in(local, "xattr", f'echo "$*" >> {calls}')
    monkeypatch.setattr(output_dirs, "sys", type("sys", (), {"platform": "darwin"}))
    project = local.project()
    project.work("Rename the cart")
    names = "com.apple.fileprovider.ignore#P", "com.dropbox.ignored"
    assert calls.read_text().splitlines() == [f"-s -w {name} 1 {project.directory}" for name in names]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's extended attributes")
def test_on_linux_only_a_folder_without_other_files_is_marked_for_dropbox(local):
    new, shared = local.project("new"), local.project("shared")
    try:
        os.setxattr(local.path, "user.test", b"1")
    except OSError as error:
        assert error.errno == errno.ENOTSUP
        pytest.skip("this file system has no extended attributes")
    (shared.root / "notes").mkdir()
    (shared.root / "notes/ideas.md").write_text("Mine")
    shared.configure(output_dir="notes")
    for project in (new, shared):
        project.work("Rename the cart")
    assert os.getxattr(new.directory, "user.com.dropbox.ignored") == b"1"
    assert os.listxattr(shared.root / "notes") == os.listxattr(shared.root)
