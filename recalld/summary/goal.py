"""What a session is for, in the user's words, and when that changes."""

import re
from collections.abc import Sequence

import msgspec

from recalld.summary.passages import Passage, is_filler, passages
from recalld.summary.terms import heft, share, terms
from recalld.summary.text import clip
from recalld.summary.turn import Turn

_LONGEST = 420
_PLAN_LABEL = re.compile(r"^(?:\w+ )?[Pp]lan ?[:：—-] ")


class Goal(msgspec.Struct, frozen=True, array_like=True):
    """`words` are the user's own. `about` comes from a plan, a paste or a reply, where those do not say enough."""

    at: int = 0
    words: str = ""
    about: str = ""
    firm: bool = False  # False while any real request would be better.

    def __bool__(self) -> bool:
        return bool(self.words or self.about)


def next_goal(goal: Goal, turn: Turn, before: Sequence[Turn]) -> Goal:
    """The session's goal once `turn` has followed the turns `before`."""
    if turn.plan and turn.plan is turn.opening:
        return Goal(turn.start, about=f"Plan: {plan_title(turn.plan.text)}", firm=True)
    request = turn.request
    if not turn.opening or turn.opening.text.startswith("!") or not (request.gist or request.pasted):
        return goal or _from_reply(turn, "")
    if goal.firm and not _changes_topic(goal, turn, before):
        return goal
    bare_command = turn.opening.kind == "slash" and heft(terms(request.text.partition(" ")[2])) < 2
    only_a_rule = all(sentence.cues & {"standing", "forbid"} for sentence in request.sentences) and not turn.edits
    words = clip(request.text, _LONGEST)
    if request.pasted:
        return Goal(turn.start, words, f"Pasted: {clip(request.pasted, 160)}", firm=True)
    if bare_command or only_a_rule or heft(request.gist) < 2:
        return goal if goal.words and not bare_command else _from_reply(turn, words)
    return Goal(turn.start, words, firm=heft(request.gist) >= 3 or turn.edits > 0)


def plan_title(plan: str) -> str:
    title = next((line for line in plan[:2000].splitlines() if line.strip(" #-")), "")
    return clip(_PLAN_LABEL.sub("", title.strip("# *")), 160)


def _from_reply(turn: Turn, words: str) -> Goal:
    """For "continue" or a bare command: what the model took the job to be."""
    if turn.plan:
        return Goal(turn.start, words, f"Plan: {plan_title(turn.plan.text)}", firm=True)
    told = next(filter(_tells, passages(turn.first_reply)), None) if words else None
    return Goal(turn.start, words, f"Claude: {clip(told.text, 200)}" if told else "")


def _tells(passage: Passage) -> bool:
    return heft(passage.terms) >= 4 and not is_filler(passage.text, passage.cues)


def _changes_topic(goal: Goal, turn: Turn, before: Sequence[Turn]) -> bool:
    request = turn.request
    opening = request.sentences[0].cues if request.sentences else frozenset()
    shifts = "shift" in opening
    if heft(request.gist) < (2 if shifts else 3):
        return False
    if not shifts and (opening & {"anaphor", "reversal", "standing", "forbid", "choice"} or _is_talk(turn, before)):
        return False
    recent = [f"{t.request.text} {t.replies[-1].text[:2000] if t.replies else ''}" for t in before[-2:]]
    known = share(request.gist, terms(" ".join([goal.words, goal.about, *recent])))
    return known < (0.6 if shifts or before[-1].commits else 0.34)


def _is_talk(turn: Turn, before: Sequence[Turn]) -> bool:
    """A question, or the answer to one, that set no work going."""
    asked = before[-1].replies and before[-1].replies[-1].text.rstrip().endswith(("?", "？", "؟"))
    return bool(asked or "question" in turn.request.cues) and not turn.edits and not turn.plan
