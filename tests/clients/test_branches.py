"""The branch of an event whose agent does not record it."""

from recalld.history.parse import parse
from recalld.intake.reflog import Reflog
from tests.support.codex_sessions import Rollout
from tests.support.sandbox import next_millisecond

START = 1_700_000_000


def git_at(project, seconds, *arguments):
    project.sandbox.env["GIT_COMMITTER_DATE"] = f"{START + seconds} +0000"
    project.git(*arguments)


def test_the_reflog_tells_each_moments_branch(local):
    project = local.project()
    git_at(project, 10, "commit", "--allow-empty", "-m", "a> 1 +0000")
    git_at(project, 20, "switch", "-c", "tax/vat")
    git_at(project, 30, "checkout", "--detach", "HEAD~0")
    git_at(project, 40, "switch", "main")
    git_at(project, 50, "worktree", "add", "-b", "side", local.path / "side")
    (project.root / "src").mkdir()
    branches = Reflog(str(project.root / "src"))
    assert [branches.branch_at((START + s) * 1000) for s in (5, 15, 25, 35, 55)] == ["", "main", "tax/vat", "", "main"]
    assert Reflog(str(local.path / "side")).branch_at((START + 55) * 1000) == "side"
    assert Reflog(str(project.root / "gone")).branch_at((START + 55) * 1000) == ""


def test_events_get_the_branch_that_is_checked_out_even_without_a_commit(local):
    project = local.project()
    project.git("switch", "-c", "tax")
    next_millisecond()
    session = Rollout(project.root).turn("Add the tax rate")
    project.client.import_([session.path])
    assert {event.branch for event in parse(project.history)} == {"tax"}
