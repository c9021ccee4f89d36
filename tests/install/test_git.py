"""Reading a repository runs none of the commands that it configures, whatever git's age."""

import os
import shutil

import pytest

from recall_shim.checkouts import Checkout
from recalld.storage import git
from tests.support.installations import stand_in

# Before 2.31, git ignores the first and refuses the second.
OLD_GIT = 'unset GIT_CONFIG_COUNT\ncase "$*" in *--config-env*) exit 129;; esac\n'


@pytest.mark.parametrize("file", ["config", "later"])
@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("name", ["plain", "Two words.and dot", "with=sign"])
def test_no_configured_command_runs(sandbox, monkeypatch, file, old, name):
    project, marker = sandbox.project(), sandbox.path / "ran"
    attribute = name if " " not in name else "plain"
    project.commit({".gitattributes": f"a.txt filter={attribute}\n", "a.txt": "old\n"})
    if file == "later":
        project.git("config", "include.path", "later")
    if old:
        stand_in(sandbox, "git", f'{OLD_GIT}exec {shutil.which("git")} "$@"')
    monkeypatch.setenv("PATH", sandbox.env["PATH"])
    repository = git.Repository(Checkout(project.root, project.root, project.root / ".git"))
    assert not repository.changed()

    command = str(stand_in(sandbox, "configured", f"touch {marker}; [ $# -gt 0 ] || cat"))
    for key in ("core.fsmonitor", f"filter.{name}.clean", f"filter.{attribute}.clean"):
        project.git("config", "--file", f".git/{file}", key, command)
    shutil.copy(command, project.root / ".git/hooks/post-index-change")
    (project.root / "a.txt").write_text("new\n")
    os.utime(project.root / "a.txt", (1e9, 1e9))

    assert (repository.branch(), len(repository.commits())) == ("main", 1)
    assert repository.changed() == ([] if old and "=" in name else [(" M", "a.txt")])
    assert git.tracked(project.root, ".recall") == set() and not git.ignores(project.root, project.root / "a.txt")
    assert not marker.exists()
    project.git("status")
    assert marker.exists()


@pytest.mark.parametrize("behaviour", ["exec sleep 600", "exec yes"])
def test_a_git_that_never_ends_is_given_up(sandbox, monkeypatch, behaviour):
    stand_in(sandbox, "git", behaviour)
    monkeypatch.setenv("PATH", sandbox.env["PATH"])
    monkeypatch.setattr(git, "_SECONDS", 0.02)
    assert git.tracked(sandbox.path, ".recall") is None
