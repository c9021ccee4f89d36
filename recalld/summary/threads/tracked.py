"""What tool calls show to be open: failing commands and unfinished tasks."""

from collections.abc import Iterator

from recalld.summary.digest import Digest
from recalld.summary.page import Line
from recalld.summary.terms import terms
from recalld.summary.text import counted, day
from recalld.summary.threads.settled import settled
from recalld.summary.work import Work

_TASKS_SHOWN = 7
# After this many commits, or this much effort in sizeable sessions, an untouched task list was abandoned.
_COMMITS = 5
_EFFORT = 200


def failures(work: Work) -> Iterator[Line]:
    shown: set[str] = set()
    for session in _ours(work):
        for failure in reversed(session.failing):
            later = (command for other in work.sessions for command in other.working if command.at > failure.at)
            if failure.kind in shown or failure.error in shown or any(command.settles(failure) for command in later):
                continue
            if failure.at > work.after and (failure.is_check or not _commits_since(failure.at, work)):
                shown |= {failure.kind, failure.error or failure.kind}
                error = f": {failure.error}" if failure.error else ""
                yield Line(f"- Failing ({day(failure.at)}{work.on_branch(session)}): `{failure.text}`{error}")


def tasks(work: Work) -> Iterator[Line]:
    found: dict[str, Line] = {}
    for session in _ours(work):
        if session.tasks and not _moved_on(max(task.at for task in session.tasks), work):
            for task in session.tasks:
                if task.text not in found and not _was_done(task.text, task.at, session, work):
                    found[task.text] = Line(f"- Task ({day(task.at)}{work.on_branch(session)}): {task.text}")
    yield from list(found.values())[:_TASKS_SHOWN]
    if len(found) > _TASKS_SHOWN:
        yield Line(f"- …and {counted(len(found) - _TASKS_SHOWN, 'more open task')}")


def _was_done(task: str, at: int, session: Digest, work: Work) -> bool:
    """Within its own session a task has siblings that differ by a word, so nearly all of it must be reported."""
    return settled(terms(task), session.end, work) or settled(terms(task), at, work, enough=0.9)


def _ours(work: Work) -> list[Digest]:
    """What is open on another branch is no next step on this one."""
    return [session for session in work.sessions if not work.on_branch(session) or session in work.parallel]


def _moved_on(at: int, work: Work) -> bool:
    effort = sum(session.effort for session in _ours(work) if session.start > at and session.effort > _EFFORT / 5)
    return effort >= _EFFORT or _commits_since(at, work) >= _COMMITS


def _commits_since(at: int, work: Work) -> int:
    return sum(made > at for session in _ours(work) for made in session.commits)
