"""What an earlier session ended on, when the sessions after it turned to something else."""

from collections.abc import Iterator

from recalld.summary.cues import cues
from recalld.summary.digest import Digest
from recalld.summary.goal import PLAN, plan_title
from recalld.summary.page import Line
from recalld.summary.passages import Passage, in_context, substance
from recalld.summary.terms import Terms, share, terms
from recalld.summary.text import day
from recalld.summary.threads.hanging import is_step
from recalld.summary.threads.settled import settled
from recalld.summary.turn import Turn
from recalld.summary.work import Work

_SESSIONS_BACK = 3


def lines(work: Work) -> Iterator[Line]:
    plans: set[str] = set()
    spoken_of: set[str] = set()
    last_back = 0
    for turn, back in work.trail:
        if back > _SESSIONS_BACK:
            return
        title = work.memo(plan_title, turn.plan.text) if turn.plan else ""
        if back > last_back:
            if turn.only_planned:
                taken_up = title in plans or _was_carried_out(title, back, work)
                if not taken_up and not settled(terms(title), turn.end, work, enough=0.5):
                    yield Line(f"- Planned ({day(turn.end)}), not seen carried out: {title}")
            elif _was_left_alone(back, work):
                yield from _last_words(turn, spoken_of, work)
        plans.add(title)
        spoken_of |= turn.request.gist | work.memo(terms, title)
        last_back = back


def _was_carried_out(title: str, back: int, work: Work) -> bool:
    """Another session had the plan for its goal, or a later one changed a file that its title names."""
    planner = work.older[back - 1]
    others = [other for other in work.sessions if other.edited and other is not planner]
    names = (path.rpartition("/")[2] for other in others if other.end > planner.end for path in other.edited)
    adopted = any(PLAN + title in (other.goal.about, other.main_goal.about) for other in others)
    return adopted or any("." in name and name in title for name in names)


def _was_left_alone(back: int, work: Work) -> bool:
    """Every later session had a goal of its own, and changed none of this one's files."""
    session = work.older[back - 1]
    later = [other for other in work.sessions if other.end > session.end and not other.trivial]
    edited = Terms(session.edited)
    return not work.on_branch(session) and all(
        _has_own_goal(other) and edited.isdisjoint(other.edited) for other in later
    )


def _has_own_goal(session: Digest) -> bool:
    return session.goal.firm or "upkeep" in cues(session.goal.words)


def _last_words(turn: Turn, spoken_of: set[str], work: Work) -> Iterator[Line]:
    reply = turn.last_reply if turn.has_last_word and not turn.interrupt else []
    for number, passage in list(enumerate(reply))[-3:]:
        is_asked = passage is reply[-1] and "question" in passage.cues
        is_left = is_step(passage) or {"step", "announce"} <= passage.cues
        if not (is_asked or is_left) or not _stands_alone(passage) or share(passage.terms, spoken_of) >= 0.4:
            continue
        if not settled(passage.terms, turn.end, work, enough=0.4):
            label, text = ("Unanswered", passage.text) if is_asked else ("Left open", in_context(reply, number))
            yield Line(f"- {label} ({day(turn.end)}): {text}", passage.terms)


def _stands_alone(passage: Passage) -> bool:
    """Committing, pushing and merging get done without a word, so those are not carried."""
    if passage.shape == "row" or passage.leans or passage.cues & {"upkeep", "pleasantry", "passing"}:
        return False
    if "question" in passage.cues:
        return "pointer" not in passage.cues and substance(passage, "offer") >= 2
    return substance(passage, "step") >= 1 and not (passage.opens_line and "pointer" in passage.cues)
