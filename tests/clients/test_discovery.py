"""Which stored sessions are a project's."""

import re
import unicodedata
from pathlib import Path

import pytest

from recalld.clients.adapter import HookEvent, SessionRef
from recalld.clients.registry import ADAPTERS
from recalld.intake import discovery, session_state
from recalld.project.config import Config
from recalld.project.past import belonging
from tests.clients.contract import some_id
from tests.support.codex_sessions import Rollout
from tests.support.transcripts import Transcript


def stored(tmp_path, cwd, *, folder=None, branch="main"):
    folder = tmp_path / "claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(folder or cwd))
    folder.mkdir(parents=True, exist_ok=True)
    return Transcript(folder / f"{some_id()}.jsonl", cwd=cwd, branch=branch).turn("Go")


def found(tmp_path, root, exclude=None):
    sessions = belonging(
        discovery.stored_sessions([root], {"claude": tmp_path / "claude", "codex": tmp_path / ".codex"}),
        root,
        Config(exclude=[str(exclude)] if exclude else []),
        root_of=lambda directory: root if Path(directory).is_relative_to(root) else Path(directory),
    )
    return [past.session for past in sessions]


@pytest.fixture
def root(tmp_path):
    git = tmp_path / "shop/.git"
    for name, text in {
        "HEAD": "ref: refs/heads/main\n",
        "refs/heads/main": "",
        "refs/heads/pdf": "",
        "packed-refs": "0123 refs/remotes/origin/ann/paging\n",
        "logs/HEAD": "0 1 Ann <a@example.com> 1 +0000\tmerge csv: Fast-forward\n",
    }.items():
        (git / name).parent.mkdir(parents=True, exist_ok=True)
        (git / name).write_text(text)
    return git.parent


@pytest.mark.parametrize(
    ("gone", "branch", "ours"),
    [
        ("shop/.claude/worktrees/x", "x", True),
        ("shop-pdf", "", True),
        ("shop-csv", "csv", True),
        ("workspaces/shop/lisbon", "ann/paging", True),
        ("far/from/it/paging", "ann/paging", True),
        ("shop-admin", "main", False),
        ("shop-main", "main", False),
        ("shop-pdf", "main", False),
        ("far/from/it/blog", "pdf", False),
    ],
)
def test_a_removed_worktree_is_known_by_its_path_and_branch(tmp_path, root, gone, branch, ours):
    session = stored(tmp_path, tmp_path / gone, branch=branch)
    assert found(tmp_path, root) == ([session.session] if ours else [])


@pytest.mark.parametrize(
    ("gone", "git", "ours"),
    [
        ("worktrees/7c1e/shop", {"repository_url": "https://example.org/Acme/shop"}, True),
        ("worktrees/7c1e/shop/packages/api/src", {"commit_hash": "1" * 40}, True),
        ("worktrees/7c1e/shop", {"repository_url": "git@example.org:globex/shop.git", "commit_hash": "2" * 40}, False),
        ("worktrees/7c1e/bank", {"commit_hash": "1" * 40}, False),
        ("worktrees/7c1e/shop", {}, False),
    ],
)
def test_a_removed_worktree_on_no_branch_is_known_by_its_path_and_repository(tmp_path, root, gone, git, ours):
    (root / ".git/config").write_text('[remote "origin"]\n\turl = git@example.org:acme/shop.git\n')
    (root / ".git/logs/HEAD").write_text(f"0 {'1' * 40} Ann <a@example.com> 1 +0000\tcommit: Begin\n")
    session = Rollout(tmp_path / gone, home=tmp_path, git=git)
    assert found(tmp_path, root) == ([session.ref.session] if ours else [])


def test_a_store_that_cannot_be_read_is_named_and_hides_no_other(tmp_path, root, monkeypatch):
    session, errors = stored(tmp_path, root), []
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/sessions").symlink_to("sessions")
    monkeypatch.setattr(ADAPTERS["gemini"], "discover", lambda *_: 1 / 0)
    sessions = discovery.stored_sessions([root], {"claude": tmp_path / "claude", "codex": tmp_path / ".codex"}, errors)
    assert [past.session for past in sessions] == [session.session]
    assert [error.partition(": ")[0] for error in errors] == [
        "left out sessions of Codex",
        "left out sessions of Gemini CLI",
    ]


def test_a_folder_with_a_chosen_name_is_searched(tmp_path, root):
    (tmp_path / "blog").mkdir()
    ours, _ = stored(tmp_path, root, folder="work"), stored(tmp_path, tmp_path / "blog", folder="work")
    assert found(tmp_path, root) == [ours.session]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_match_however_they_are_stored(tmp_path, form):
    root = tmp_path / unicodedata.normalize("NFD", "résumé")
    root.mkdir()
    session = stored(tmp_path, unicodedata.normalize(form, str(root)), folder=tmp_path / "résumé")
    assert found(tmp_path, root) == [session.session]


def test_a_session_goes_where_it_moved_unless_it_began_in_an_excluded_folder(tmp_path, root):
    session = stored(tmp_path, tmp_path / "blog", folder=root / "src")
    session.cwd = str(root / "src")
    session.turn("On")
    assert found(tmp_path, root) == [session.session]
    assert found(tmp_path, root, exclude=tmp_path / "blog") == []


def test_a_hook_moves_a_transcript_only_to_a_path_that_exists(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.touch()
    ref, hook = SessionRef(str(old), "s", str(tmp_path)), HookEvent("start", "s", str(new), str(tmp_path))
    assert session_state.after_hook(ref, hook).path == str(old)
    old.rename(new)
    assert session_state.after_hook(ref, hook).path == str(new)


def test_a_large_file_that_is_no_session_is_refused(tmp_path):
    (notes := tmp_path / "notes.md").write_bytes(b"word " * (2 << 20))
    (long := tmp_path / "long.jsonl").write_bytes(b'{"type": "user", "message": "%s"}\n' % notes.read_bytes())
    found, [error] = discovery.sessions_in([notes, long])
    assert [past.path for past in found] == [str(long)] and "notes.md is neither" in error
