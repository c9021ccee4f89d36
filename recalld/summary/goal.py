"""What a session is for, in the user's words, and when that changes."""

import re
from collections.abc import Sequence

import msgspec

from recalld.summary.cues import Cue, cues
from recalld.summary.passages import substance
from recalld.summary.request import Request, clauses, gist
from recalld.summary.terms import Terms, heft, share, terms
from recalld.summary.text import clip
from recalld.summary.turn import Turn

_LONGEST = 420
_CLEAR = 4  # Content words that make a request clear by itself.
_WORKED_ON = 8  # Effort.
PLAN = "Plan: "
_GUESS = "Claude: "
_RESPONDING = frozenset({"assent", "anaphor", "reversal", "standing", "forbid", "choice"})
_NUMBERED = re.compile(r"(?:\d|[Aa])[.)] |#\d{1,2} |\w{2,4} \d(?:,|$)|[^.]{0,12} [A-D]\)")
_PLAN_LABEL = re.compile(r"^(?:\w+ )?[Pp]lan ?[:：—-] ")


class Goal(msgspec.Struct, frozen=True, array_like=True):
    """`words` are the user's own. `about` comes from a plan, a paste or a reply, where those do not say enough."""

    at: int = 0
    words: str = ""
    about: str = ""
    firm: bool = False  # False while any clear request would be better.
    effort: int = 0  # Spent on it so far.

    def __bool__(self) -> bool:
        return bool(self.words or self.about)


def next_goal(goal: Goal, turn: Turn, before: Sequence[Turn]) -> Goal:
    """The session's goal once `turn` has followed the turns `before`."""
    if _asks_for_work(turn) and (not goal or (_is_clear(turn) and _replaces(goal, turn, before))):
        requested = _requested(turn)
        goal = msgspec.structs.replace(requested, firm=requested.firm or goal.firm)
    if turn.plan:
        title = f"{PLAN}{plan_title(turn.plan.text)}"
        same_work = goal.at == turn.start or share(terms(title), terms(f"{goal.words} {goal.about}")) > 0.3
        goal = Goal(goal.at, goal.words, title, True, goal.effort) if same_work else Goal(turn.start, "", title, True)
    elif turn.commits and (
        goal.about.startswith(_GUESS) or (goal.words.endswith("?") and not goal.about and not goal.firm)
    ):
        goal = msgspec.structs.replace(goal, about=f"Led to: {clip(turn.commits[0].text, 160)}")
    worked_on = bool(goal.words and turn.edited) and not goal.words.startswith("/")
    is_upkeep = goal.at == turn.start and not turn.plan and _is_upkeep(turn.request)
    firm = not is_upkeep and (goal.firm or worked_on)
    return msgspec.structs.replace(goal, effort=goal.effort + turn.effort, firm=firm)


def plan_title(plan: str) -> str:
    title = next((line for line in plan[:2000].splitlines() if line.strip(" #-")), "")
    return clip(_PLAN_LABEL.sub("", title.strip("# *")), 160)


def _asks_for_work(turn: Turn) -> bool:
    request = turn.request
    if turn.opening is None:  # The request was only an attachment.
        return bool(turn.edited)
    return bool(request.gist or request.pasted) and not request.text.startswith("!")


def _is_clear(turn: Turn) -> bool:
    request = turn.request
    about = terms(request.text.partition(" ")[2]) if turn.opening and turn.opening.kind == "slash" else request.gist
    if request.sentences and all(s.cues & {"standing", "forbid"} and "task" not in s.cues for s in request.sentences):
        return False  # A rule is no goal.
    if "chore" in request.cues and heft(about) < (3 if "task" in request.cues else _CLEAR):
        return False
    return bool(request.pasted) or heft(about) >= (2 if request.cues & {"task", "shift"} else 3)


def _is_upkeep(request: Request) -> bool:
    if "errand" in request.cues and not request.cues & {"task", "choice"} and heft(request.gist) <= _CLEAR:
        return True
    opening = _opening(request) if "upkeep" in request.cues else frozenset()
    return "upkeep" in opening and "shift" not in opening and heft(request.gist) < 2 * _CLEAR


def _opening(request: Request) -> frozenset[Cue]:
    """The cues where the request proper starts: after "Thanks." or "Commit that, then"."""
    for sentence in request.sentences[:3]:
        if "shift" in sentence.cues or len(request.sentences) == 1 or gist(sentence.text):
            if "upkeep" not in sentence.cues:
                return sentence.cues
            first, *rest = clauses(sentence.text, most=2)
            return cues(rest[0]) if rest and "upkeep" in cues(first) and not gist(first) else sentence.cues
    return request.cues


def _requested(turn: Turn) -> Goal:
    request = turn.request
    words = clip(request.text, _LONGEST)
    if request.pasted:
        return Goal(turn.start, words, f"Pasted: {clip(request.pasted, 160)}", firm=True)
    vague = (
        not _is_clear(turn) or request.text.startswith("@") or ("pointer" in request.cues and heft(request.gist) < 5)
    )
    took_work = bool(turn.edited) or (turn.effort >= 12 and "trouble" in request.cues)
    return Goal(
        turn.start, words, as_understood(turn) if vague else "", took_work or not (vague or "question" in request.cues)
    )


def as_understood(turn: Turn) -> str:
    """For a bare command, or "fix this": what the model took the job to be."""
    told = (p for p in turn.last_reply if p.shape == "prose" and p.cues.isdisjoint(("announce", "question", "step")))
    telling = [
        passage
        for passage in told
        if (passage is turn.last_reply[0] or not passage.leans) and substance(passage, "routine") >= _CLEAR
    ]
    first = next((passage.text for passage in [*(p for p in telling[:3] if "done" in p.cues), *telling]), "")
    return f"{_GUESS}{clip(first.rstrip(':'), 200)}" if first else ""


def _replaces(goal: Goal, turn: Turn, before: Sequence[Turn]) -> bool:
    """Until work starts, a request for work takes over from a question, and so does a question on another subject."""
    request = turn.request
    if heft(terms(goal.words)) < _CLEAR and not goal.firm and (goal.words or request.gist):
        return not (turn.opening and _NUMBERED.match(turn.opening.text)) or "task" in request.cues
    if turn.opening and _NUMBERED.match(turn.opening.text):
        return False  # Point-by-point answers or feedback.
    was_upkeep = not goal.firm and not cues(goal.words).isdisjoint(("upkeep", "errand"))
    if request.pasted and not request.cues & {"task", "request", "question"} and not was_upkeep:
        return False  # Output of the work at hand.
    if goal.firm:
        return _changes_topic(goal, turn, before)
    if not request.sentences or (request.sentences[0].cues & {"reversal", "anaphor"} and "task" not in request.cues):
        return False
    if "assent" in _opening(request):
        return False
    if "shift" in request.cues or "task" in request.cues:
        return "pointer" not in request.cues or heft(request.gist) >= _CLEAR
    if "question" in cues(before[-1].closing_words[-20:]) and "question" not in request.sentences[-1].cues:
        return False  # It answers the model.
    if not turn.edited and not request.cues & {"question", "request", "trouble"}:
        return False  # A mere comment.
    return _known(request.gist, goal, before) < (0.75 if turn.edited or was_upkeep else 0.5)


def _changes_topic(goal: Goal, turn: Turn, before: Sequence[Turn]) -> bool:
    """Most requests refine the work at hand. A new goal has new words, and says so or moves to other files."""
    request = turn.request
    if goal.at == before[-1].start and not before[-1].replies and not before[-1].edited:
        return True  # The user stopped the request in order to reword it.
    opening = _opening(request)
    moved = bool(turn.edited) and not any(turn.edited & earlier.edited for earlier in before)
    if "shift" in opening and ("task" in request.cues or moved or not opening & {"opener", "upkeep"}):
        return _known(request.gist, goal, before) < 0.6
    if opening & _RESPONDING or ("pointer" in opening and heft(request.gist) < 6):
        return False
    if _is_upkeep(request):
        return False
    asks = bool(request.cues & {"task", "request"}) and heft(request.gist) >= _CLEAR and "pointer" not in opening
    if asks and turn.effort >= _WORKED_ON and _is_left_behind(goal, turn, before):
        return True
    if "task" in request.cues:
        return heft(request.gist) >= 3 and _known(request.gist, goal, before) < (0.5 if moved else 0.25)
    is_report = heft(request.gist) >= _CLEAR and "question" not in request.cues
    return moved and is_report and _known(request.gist, goal, before) < 0.3


def _is_left_behind(goal: Goal, turn: Turn, before: Sequence[Turn]) -> bool:
    """The goal was set some turns ago, and since then the talk has lost its words."""
    aim = terms(f"{goal.words} {goal.about}")
    spoken = Terms().union(turn.request.gist, *(aim & earlier.vocabulary for earlier in before))
    return goal.at < before[0].start and share(aim, spoken) < 0.4


def _known(asked: Terms, goal: Goal, before: Sequence[Turn]) -> float:
    """How much of a request was already being talked about."""
    known = [terms(f"{goal.words} {goal.about}"), *(earlier.vocabulary for earlier in before)]
    return share(asked, Terms().union(*(asked & said for said in known)))
