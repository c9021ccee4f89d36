"""`recall export --all FOLDER` and `recall import FOLDER`, between two machines."""

import json
import shutil

import pytest

from recall_client import RecallError
from tests.support.sandbox import Sandbox


@pytest.fixture
def desktop():
    with Sandbox() as made:
        yield made


def cloned(machine, name, address):
    project = machine.project(name)
    project.git("remote", "add", "origin", f"https://example.com/{address}.git")
    return project


def test_every_project_is_carried_or_named(sandbox, desktop):
    laptop, folder = sandbox, sandbox.path / "exports"
    for name in ("home/a/app", "home/b/app", "home/absent", "home/deleted"):
        laptop.project(name, git=False).work(f"Said in {name}")
    for name in ("moved", "beside", "replaced"):
        cloned(laptop, f"home/{name}", name).work(f"Said in {name}")
    shutil.rmtree(laptop.home / "deleted")
    done = laptop.recall("export", "--all", folder, cwd=laptop.home)
    assert (
        done.returncode == 0 and "Wrote 6 projects" in done.stdout and f"skipped {laptop.home}/deleted" in done.stdout
    )
    assert folder.stat().st_mode & 0o077 == 0

    same_place = desktop.project("home/a/app", git=False)
    moved, beside = cloned(desktop, "home/code/elsewhere", "moved"), cloned(desktop, "home/code/beside", "beside")
    replaced = cloned(desktop, "home/replaced", "another")
    for known in (same_place, moved):
        known.work("Said on the desktop")
    done = desktop.recall("import", folder, cwd=desktop.home / "code")
    assert done.returncode == 0, done.stderr
    assert "home/a/app" in same_place.history and "home/b/app" not in same_place.history
    assert "Said in moved" in moved.history and "Said in beside" in beside.history and not replaced.history
    for name in ("b/app", "absent", "replaced"):
        assert f"the project {laptop.home}/{name} is not on this machine" in done.stdout

    (folder / "cut.recall").write_bytes(next(folder.iterdir()).read_bytes()[:-30])
    done = desktop.recall("import", folder, "--json", cwd=desktop.home)
    result = json.loads(done.stdout)
    assert done.returncode == 1 and list(result["failed"]) == [str(folder / "cut.recall")]
    assert [merged["events"] for [merged] in result["projects"].values()] == [0, 0, 0]


def test_two_clones_of_one_project_are_not_chosen_between(local):
    first = cloned(local, "first", "shop")
    first.work("Said in the first")
    [exported] = first.client.export_all(local.path / "exports")["projects"].values()
    clones = [cloned(local, name, "shop") for name in ("second", "third")]
    for clone in clones:
        clone.work("Said in a clone")
    shutil.rmtree(first.root)
    result = clones[0].client.import_folder(local.path / "exports")
    assert not result["projects"] and "could be any of" in result["skipped"][exported["path"]]


def test_an_excluded_project_is_not_exported(local):
    kept, excluded = local.project("kept"), local.project("excluded")
    kept.work("Said"), excluded.work("Said")
    local.configure(exclude=[str(excluded.root)])
    result = kept.client.export_all(local.path / "exports")
    assert list(result["projects"]) == [str(kept.root)] and "exclude" in result["skipped"][str(excluded.root)]


def test_a_wrong_folder_is_refused(local):
    project = local.project()
    (project.root / "file").touch()
    with pytest.raises(RecallError, match="name a folder"):
        project.client.export_all(project.root / "file")
    with pytest.raises(RecallError, match="holds no export"):
        project.client.import_folder(project.root)
