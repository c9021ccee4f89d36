"""Sorts open work by what could have happened to it since.

"Next steps" has what nothing can have settled. "Left open earlier" has what later work may have settled. "Other
unfinished work" has what git confirms.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from recalld.clock import DAY
from recalld.handoff import checks, cues
from recalld.handoff.corrections import TODO
from recalld.handoff.digest import Digest, Task
from recalld.handoff.layout import LEFT_OPEN, NEXT_STEPS, UNFINISHED, Item, item_key
from recalld.handoff.steps import Step, seems_done
from recalld.handoff.surroundings import MAIN_BRANCHES
from recalld.handoff.work import Work
from recalld.text.display import counted, one_line

TURNS_ON_PAGE = 20  # After more, an item that was left open is only in `recall todo`.
_TURNS_FOR_A_QUESTION = 5  # The same for a question, which later turns overtake sooner.
_RECENT_TURNS = 3  # An open memo or a task list of these last turns is still the next step.
_BRANCH_DAYS = 14


def on_page(work: Work) -> list[Item]:
    """Return the open items that a page may show. In doubt an item is left to `recall todo`."""
    sessions = [
        session for session in work.recent if session is work.lead or work.turns_since(session.end) < TURNS_ON_PAGE
    ]
    steps = [step for step in _steps(work, sessions) if _belongs_on_page(work, step)]
    return _items(work, steps)


def everything(work: Work) -> list[Item]:
    """Return all the open items of the recent sessions, on every branch."""
    return _items(work, _steps(work, work.recent))


def from_tool_calls(work: Work) -> list[Item]:
    """Return the to-dos, and the failing checks and open tasks of the leading session."""
    steps = [*_failures(work), *_tasks(work)]
    own = [step for step in steps if work.lead and step.session == work.lead.session]
    return [*_to_dos(work), *(_item(work, step) for step in own)]


def _items(work: Work, steps: list[Step]) -> list[Item]:
    items = [_item(work, step) for step in steps]
    next_steps = [item for item in items if item.section == NEXT_STEPS]
    earlier = sorted((item for item in items if item.section == LEFT_OPEN), key=lambda item: -item.at)
    return [*_to_dos(work), *next_steps, *earlier, *_unfinished(work)]


def _steps(work: Work, sessions: Sequence[Digest]) -> list[Step]:
    """Return the steps that are not known to be closed, taking the spoken ones from these sessions."""
    spoken = [
        step
        for session in sessions
        if work.counts_as_work(session)
        for step in work.steps_of(session)
        if step.is_listed or not _was_carried_on(work, session)
    ]
    found: dict[str, Step] = {}
    for step in [*spoken, *_open_memos(work), *_failures(work), *_tasks(work)]:
        is_closed = (
            step.at <= work.after
            or work.surroundings.state_of(step.branch) in ("merged", "gone")
            or work.memos.has_closed(step.key, step.words, step.at)
            or (step.is_about_committing and work.committed_since(step.at, step.branch))
        )
        if not is_closed:
            found.setdefault(step.words or step.key, step)
    return list(found.values())


def _was_carried_on(work: Work, session: Digest) -> bool:
    """Whether a later session changed files that this one worked with, and so went past its closing words."""
    files = {*session.edited, *session.read}
    later = (other for other in work.recent if other.changed_at > session.end)
    return any(not files.isdisjoint(other.edited) for other in later)


def _is_next(work: Work, step: Step) -> bool:
    """Whether nothing can have settled the step: it ends the leading work, and no other session has changed a file."""
    if not (work.lead and step.is_current and step.session == work.lead.session):
        return False
    return work.is_asked_for or not work.changed_since(work.lead.end, work.lead.branch)


def _belongs_on_page(work: Work, step: Step) -> bool:
    assert work.lead
    if step.at < work.memos.wrapped_at(step.branch):
        return False  # The agent was shown it, and wrote down what was still open.
    later_turns = [turn for turn in work.window.turns if turn.start > step.at] if work.window else []
    if _is_next(work, step):
        return not seems_done(step.words, later_turns)
    memo_kinds = work.memo_kinds(step.session)
    if (memo_kinds and not step.is_listed) or ("open" in memo_kinds and step.passages):
        return False  # The agent would have written a memo for it.
    if not step.is_listed and (not cues.asks(step.words) or any(turn.commits for turn in later_turns)):
        return False  # A question still waits, but later work has usually taken up a remark or an unfinished request.
    is_this_work = step.session == work.lead.session or step.branch == work.lead.branch
    if not (is_this_work or step.branch in MAIN_BRANCHES or work.surroundings.state_of(step.branch) == "unmerged"):
        return False
    most_turns = TURNS_ON_PAGE if step.is_listed else _TURNS_FOR_A_QUESTION
    return work.turns_since(step.at) <= most_turns and not seems_done(step.words, later_turns)


def _item(work: Work, step: Step) -> Item:
    if _is_next(work, step):
        return Item(NEXT_STEPS, "step", step.key, step.text, step.at, step.branch, step.former_key, step.is_task)
    is_elsewhere = step.branch and work.lead and step.branch != work.lead.branch
    branch = f", on `{one_line(step.branch, 60)}`" if is_elsewhere else ""
    text = f"{work.day(step.at)}{branch}: {step.earlier_text or step.text}"
    return Item(LEFT_OPEN, "step", step.key, text, step.at, step.branch, step.former_key, step.is_task)


def _to_dos(work: Work) -> list[Item]:
    to_dos = work.corrections.all(TODO)
    return [Item(NEXT_STEPS, "todo", to_do.ref, f"To do: «{one_line(to_do.text, 3000)}»", to_do.at) for to_do in to_dos]


def _open_memos(work: Work) -> Iterator[Step]:
    recent = {session.session for session in work.recent}
    for memo in work.memos.of_kind("open"):
        if memo.session in recent:
            text = f"{memo.text} ({memo.agent}'s memo)"
            is_current = work.turns_in_lead_since(memo.at) < _RECENT_TURNS
            yield Step(memo.key, memo.at, memo.session, memo.branch, text, memo.text, is_current)


def _failures(work: Work) -> Iterator[Step]:
    """Yield a step for each check whose last run failed. A pass counts on any branch, since the fix may be merged."""
    if not work.lead:
        return
    sessions = [session for session in work.recent if work.counts_as_work(session) or session in work.newer]
    if work.is_asked_for:
        sessions = [session for session in sessions if session not in work.newer]
    runs = sorted([check for session in sessions for check in session.checks], key=attrgetter("at"))
    session_of = {check.at: session for session in sessions for check in session.checks if check.failed}
    for check in checks.still_failing(runs):
        session = session_of[check.at]
        command = checks.command_line(check)
        error = f": {check.error}" if check.error else ""
        is_current = session.branch == work.lead.branch and not work.changed_since(check.at, session.branch)
        since = f" ({check.since} since)" if check.since else ""
        yield Step(
            item_key("f", str(check.first_failed_at or check.at)),
            check.at,
            work.lead.session if is_current else session.session,  # Until something changes, it is the lead's to fix.
            session.branch,
            f"`{one_line(command, 160)}` failed, and nothing has changed since{error}",
            words="",
            is_current=is_current,
            earlier_text=f"`{one_line(command, 160)}` last failed{error}{since}",
            former_key=item_key("f", command + error),
        )


def _tasks(work: Work) -> Iterator[Step]:
    """Yield the open tasks. Any session can close one: by its name in a team's list, or else by its subject."""
    listed = [(task, session) for session in work.recent for task in session.tasks]
    latest: dict[str, tuple[Task, Digest]] = {}
    closed_at: dict[str, int] = {}
    for task, session in sorted(listed, key=lambda pair: pair[1].end):
        if not task.is_open:
            closed_at[task.team_ref] = max(task.at, closed_at.get(task.team_ref, 0))
        if task.text:
            latest[task.text] = task, session
    for task, session in latest.values():
        closed_by_teammate = task.team_ref and closed_at.get(task.team_ref, 0) >= task.at
        if not task.is_open or closed_by_teammate or not work.counts_as_work(session):
            continue
        list_changed_at = max(other.at for other in session.tasks)
        is_current = work.turns_in_lead_since(list_changed_at) < _RECENT_TURNS
        if task.team_ref and session.changed_at > list_changed_at:
            is_current = False  # Teammates close tasks in sessions that Recall may not have.
        step = Step(task.key, task.at, session.session, session.branch, f"Open task: {task.text}", task.text)
        yield step._replace(is_current=is_current, former_key=item_key("t", task.text), is_task=True)


def _unfinished(work: Work) -> Iterator[Item]:
    """Yield the worktrees with uncommitted files, then the branches that are not merged, the latest work first."""
    git = work.surroundings.git
    if not git:
        return
    sessions: dict[str, Digest] = {}
    for session in sorted(work.recent, key=lambda session: not session.is_work):
        sessions.setdefault(session.branch, session)
    for tree in git.worktrees:
        name = f"`{one_line(tree.branch, 60)}`" if tree.branch else "Detached HEAD"
        where = f"{name}, in {one_line(tree.path, 100)}, {counted(tree.uncommitted, 'uncommitted file')}"
        yield _branch_item(work, tree.branch, where, sessions.get(tree.branch) if tree.branch else None, tree.path)
    named = {tree.branch for tree in git.worktrees}
    for branch, session in sessions.items():
        is_recent = work.recent[0].end - session.end < _BRANCH_DAYS * DAY
        if is_recent and branch not in named and git.branches.get(branch) == "unmerged":
            yield _branch_item(work, branch, f"`{one_line(branch, 60)}`, not merged", session, branch)


def _branch_item(work: Work, branch: str, where: str, session: Digest | None, name: str) -> Item:
    """Return the item for a branch. New work on it gives a new key, so that a dismissed branch comes back then."""
    if not session:
        return Item(UNFINISHED, "branch", item_key("b", name), where, 0, branch)
    text = f"{where}, {work.day(session.end)}: {session.request_and_outcome.partition(' → ')[0]}"
    return Item(UNFINISHED, "branch", item_key("b", f"{session.session} branch"), text, session.end, branch)
