"""Writes the section "Goal": what the latest work is for, and the agent's memos on where it stands."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from recalld.handoff import corrections, goal
from recalld.handoff.goal import GOAL_BYTES, Goal
from recalld.handoff.layout import GOAL, Item
from recalld.handoff.memos import Memo
from recalld.handoff.sections import memo_item
from recalld.handoff.window import Window
from recalld.handoff.work import Work
from recalld.history.memos import MemoKind
from recalld.history.speakers import USER
from recalld.history.turns import Turn
from recalld.text.display import counted, one_line

_HEADLINE_BYTES = 90
_FRESH_TURNS = 2  # After more, a goal is given with its age, and a state memo not at all.


class StatedGoal(NamedTuple):
    """How the page gives the goal. `request` is the request that the excerpt must show, unless the `line` does."""

    line: str = ""
    headline: str = ""
    request: Goal | None = None


def memo_items(work: Work) -> list[Item]:
    """Return the goal memo that the last turn still serves, if there is one, and the state memos that still hold."""
    items = []
    for memo in _latest(work, "goal")[-1:]:
        if not _has_moved_on(work, memo):
            facts = ["since closed as carried out"] if memo.closed_at else _age(work, memo.at)
            facts += _commits([turn for turn in work.turns if turn.start >= memo.at])
            items.append(memo_item(work, memo, GOAL, "goal", "".join(f"; {fact}" for fact in facts)))
    for memo in _latest(work, "state"):
        later_changes = any(turn.changed_something for turn in work.turns if turn.start > memo.at)
        is_leads = work.lead and memo.session == work.lead.session
        if is_leads and not later_changes and work.turns_in_lead_since(memo.at) <= _FRESH_TURNS:
            item = memo_item(work, memo, GOAL, "state")
            items.append(replace(item, text=f"State: {item.text}"))
    return items


def stated_goal(work: Work, memo: Item | None, *, has_next_steps: bool) -> StatedGoal:
    """Return the goal that the user set, until a later request; else the agent's `memo`; else a request."""
    window, request = work.window, work.goal_request
    asked_at = window.turns[request.turn].start if window and request else 0
    in_excerpt = request._replace(is_clear=False) if request else None
    own = work.corrections.get(corrections.GOAL)
    if own and own.at > max(work.after, asked_at, memo.at if memo else 0) and not work.is_asked_for:
        line = f"«{one_line(own.text, 3000)}» ({work.day(own.at)})" if own.text else ""
        return StatedGoal(line, one_line(own.text, _HEADLINE_BYTES), in_excerpt)
    if memo:
        headline = one_line(memo.text.rpartition(" (")[0], _HEADLINE_BYTES)
        return StatedGoal(f"{memo.text} [{memo.id}]", headline, in_excerpt)
    if not (window and request):
        return StatedGoal()
    named = request.turn if request.is_clear else goal.latest_request(window) or request.turn
    headline = one_line(window.turns[named].passages.items[0].text, _HEADLINE_BYTES)
    line = _request_line(work, window, request.turn, has_next_steps) if request.is_clear else ""
    return StatedGoal(line, headline, request)


def _latest(work: Work, kind: MemoKind) -> list[Memo]:
    """Return the newest memos of this kind: the leading session's, or else an earlier one's on its branch."""
    if not (lead := work.lead):
        return []
    memos = [memo for memo in work.memos.of_kind(kind) if work.after < memo.at <= lead.end]
    own = [memo for memo in memos if memo.session == lead.session]
    memos = own or [memo for memo in memos if memo.branch == lead.branch]
    return [memo for memo in memos if memo.at == memos[0].at]


def _has_moved_on(work: Work, memo: Memo) -> bool:
    """Whether the work has plainly left a goal memo behind. The agent does not always write a new one.

    Within its own session an open memo outlasts commits and many turns: it names the aim that those serve. In another,
    it holds only until the user asks for something more than to go on.
    """
    if memo.closed_at and any(turn.names_a_subject for turn in work.turns if turn.start > memo.closed_at):
        return True
    window, request = work.window, work.goal_request
    if not (window and request and work.lead):
        return False
    asked = window.turns[request.turn]
    if memo.session != work.lead.session:
        return asked.events[0].session != memo.session
    return request.is_clear and asked.start > memo.at


def _request_line(work: Work, window: Window, number: int, has_next_steps: bool) -> str:
    turns = window.turns[number:]
    request = turns[0].passages.items[0]
    age = _age(work, turns[0].start)
    has_ended = turns[-1].reply and not has_next_steps and (turns[-1].commits or not age)
    is_done = has_ended and any(turn.changed_something for turn in turns)
    speaker = "" if request.speaker == USER else f"{request.speaker}: "
    facts = [work.day(turns[0].start), *(["carried out"] if is_done else age), *_commits(turns)]
    return f"{speaker}{request.in_one_line(GOAL_BYTES)} ({'; '.join(facts)})"


def _age(work: Work, at: int) -> list[str]:
    turns = work.turns_in_lead_since(at)
    return [f"{counted(turns, 'turn')} before the last"] if turns > _FRESH_TURNS else []


def _commits(turns: Sequence[Turn]) -> list[str]:
    commits = sum(len(turn.commits) for turn in turns)
    return [f"{counted(commits, 'commit')} since"] if commits else []
