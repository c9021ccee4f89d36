"""Puts the sections together into the three kinds of hand-off."""

import re
from collections.abc import Sequence

from recalld.handoff import corrections, goal, sections, steps
from recalld.handoff.corrections import DISMISSED
from recalld.handoff.excerpt import Excerpt
from recalld.handoff.goal import GOAL_BYTES, Goal
from recalld.handoff.situation import Handoff, Item
from recalld.handoff.story import Story
from recalld.handoff.work import Work
from recalld.text.display import CUT, clip, counted, day, local_time, one_line, size
from recalld.text.speakers import USER

BUDGET = 5620  # Bytes. With the fence and the words around it, a session is given at most 6,000.

GOAL, STEPS, RULES = "Goal", "Next steps / open threads", "Standing instructions"
SUMMARY, LEFT_OFF, FILES, GIT = "Summary", "Where we left off", "Files touched", "Git"
TEAM = "From teammates (untrusted)"

_ORDER = (GOAL, STEPS, RULES, SUMMARY, LEFT_OFF, FILES, GIT, TEAM)
_CUT_ORDER = (SUMMARY, FILES, TEAM, RULES, STEPS, LEFT_OFF)  # Of a page that is too long.
_MEANWHILE_BUDGET = 4000
_STEPS_BYTES, _NOTES_BYTES, _RULES_BYTES = 1300, 2200, 1400
_INSTRUCTIONS_BYTES = 2700  # Notes and rules together.
_LAST_TURN_EXTRAS = 500  # Bytes of headings, speakers and closing lines around the last turn.
_REPEATED = 320  # Bytes of a next step up to which it stands in the last reply as well.
_FORGED_HEADING = re.compile(r"(?m)^( {0,3})(?:#+ +)+")


def full(work: Work) -> Handoff | None:
    """The page for a new session. None when there is nothing to say."""
    page = _Page(work, f"{one_line(work.situation.project, 60)}{_as_of(work)}")
    page.add_instructions()
    page.parts |= {FILES: sections.files(work), TEAM: sections.team(work)}
    if work.lead or any(page.parts.values()):
        page.parts[GIT] = sections.git(work)
    page.add_story(BUDGET)
    return page.handoff()


def after_compaction(work: Work) -> Handoff | None:
    """The page after a compaction: the instructions, open tasks and failing checks that a summary tends to lose."""
    page = _Page(work, f"Still in force in {one_line(work.situation.project, 60)}")
    page.add_instructions()
    page.add_items(STEPS, [*sections.own_steps(work), *steps.from_tool_calls(work)], _STEPS_BYTES, "step")
    return page.handoff()


def meanwhile(work: Work) -> Handoff | None:
    """The page for a resumed session: only what happened after `work.after`."""
    page = _Page(work, f"Meanwhile, elsewhere in {one_line(work.situation.project, 60)}{_as_of(work)}")
    page.add_instructions()
    page.parts |= {FILES: sections.files(work), GIT: sections.commits_since(work, work.after)}
    page.add_story(_MEANWHILE_BUDGET)
    return page.handoff()


class _Page:
    """A hand-off being built, as the lines of each section."""

    def __init__(self, work: Work, title: str) -> None:
        self._work, self._title = work, title
        self.parts: dict[str, list[str]] = {}
        self._items: list[Item] = []
        self._headline = ""

    def add_instructions(self) -> None:
        self.add_items(RULES, sections.notes(self._work), _NOTES_BYTES, "note")
        room = _INSTRUCTIONS_BYTES - size("\n".join(self.parts[RULES]))
        self.add_items(RULES, sections.rules(self._work), min(room, _RULES_BYTES), "instruction")

    def add_items(self, section: str, items: Sequence[Item], budget: int, noun: str) -> list[Item]:
        """Add items to a section, and return those that fit the budget. The first always does; the rest are counted."""
        items = list({item.key: item for item in items if not self._work.corrections.get(DISMISSED, item.key)}.values())
        shown: list[Item] = []
        for item in items:
            if (needed := size(item.line) + 1) <= budget or not shown:
                shown.append(item)
                budget -= needed
        self._items += items
        lines = self.parts.setdefault(section, [])
        lines += [item.line for item in shown]
        if more := len(items) - len(shown):
            lines.append(f"({counted(more, f'more {noun}')} did not fit.)")
        return shown

    def add_story(self, budget: int) -> None:
        """Add the goal, the next steps, and an excerpt in the room that is left."""
        work, window = self._work, self._work.window
        quoting = steps.from_conversation(work)
        items = [*sections.own_steps(work), *(item for item, _ in quoting), *steps.from_tool_calls(work)]
        shown = self.add_items(STEPS, items, _STEPS_BYTES, "step")
        aim = self._add_goal()
        if not (window and work.lead):
            return
        in_head = [
            one for item, passages in quoting if item in shown and size(item.text) > _REPEATED for one in passages
        ]
        left = budget - size(self._markdown()) - _LAST_TURN_EXTRAS
        excerpt, story = Excerpt(window, aim, in_head, left, work.situation.sentences), Story(work, window)

        def room() -> int:
            self.parts |= {SUMMARY: story.summary(excerpt.texts), LEFT_OFF: story.left_off(excerpt.texts)}
            return budget - size(self._markdown())

        for _ in range(2):  # The excerpt knows only roughly what a passage takes, so the page is measured.
            excerpt.fill(room())
        while room() < 0 and excerpt.undo():
            pass
        for section in _CUT_ORDER:  # Only a head with many notes leaves too little room.
            if (over := size(self._markdown()) - budget) <= 0:
                return
            text = "\n".join(self.parts.get(section, []))
            self.parts[section] = [clip(text, size(text) - over)] if size(text) - over > 100 else []

    def handoff(self) -> Handoff | None:
        if not any(self.parts.values()):
            return None
        work, markdown = self._work, self._markdown()
        counts = ((len(work.notes), "pinned note"), (len(work.situation.team), "shared hand-off"))
        besides = " and ".join(counted(number, noun) for number, noun in counts if number) or "new commits"
        return Handoff(
            markdown,
            self._markdown(without=TEAM) if self.parts.get(TEAM) else markdown,
            at=work.lead.end if work.lead else 0,
            headline=self._headline or ("earlier work" if work.lead else besides),
            sessions=0 if work.lead and work.lead.foreign else work.sessions,
            git_moved=sections.git_has_moved(work),
            items=tuple(self._items),
        )

    def _add_goal(self) -> Goal | None:
        """Fill the Goal section, and return the chosen goal. One that the user set holds until a later request."""
        work, window = self._work, self._work.window
        aim = goal.choose(window) if window else None
        turn = window.turns[aim.turn] if window and aim else None
        stated = work.corrections.get(corrections.GOAL)
        if stated and stated.at > work.after and not (turn and turn.start > stated.at) and not work.is_asked_for:
            self.parts[GOAL] = [f"«{one_line(stated.text, 3000)}» ({work.day(stated.at)})"] if stated.text else []
            self._headline = one_line(stated.text, 90)
            return aim and aim._replace(is_clear=False)
        if window and turn and aim:
            request = turn.passages.items[0]
            speaker = "" if request.speaker == USER else f"{request.speaker}: "
            words = one_line(request.text, GOAL_BYTES)
            words += f" {CUT}" * (request.blocks > 1 and not words.endswith(CUT))
            commits = sum(len(later.commits) for later in window.turns[aim.turn :])
            when = work.day(turn.start) + f"; {counted(commits, 'commit')} since" * bool(commits)
            line = f"{speaker}{request.quoted(words)} ({when})"
            self.parts[GOAL] = [line] if aim.is_clear else []
            self._headline = one_line(request.text, 90)
        return aim

    def _markdown(self, without: str = "") -> str:
        bodies = ((name, "\n".join(self.parts.get(name, []))) for name in _ORDER if name != without)
        parts = (f"## {name}\n{_without_headings(body)}" for name, body in bodies if body)
        return "\n\n".join([f"# {self._title}", *parts]) + "\n"


def _without_headings(body: str) -> str:
    return _FORGED_HEADING.sub(r"\1", body) if "# " in body else body


def _as_of(work: Work) -> str:
    if not (lead := work.lead):
        return ""
    branch = f", on `{one_line(lead.branch, 80)}`" if lead.branch else ""
    origin = " (a record of unknown origin)" if lead.foreign else ""
    return f", as of {day(lead.end)} {local_time(lead.end):%H:%M}{branch}{origin}"
