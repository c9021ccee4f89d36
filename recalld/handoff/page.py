"""Puts the sections together into each kind of hand-off, and into the list of all open work."""

from collections.abc import Iterable

from recalld.handoff import goal_text, open_work, sections
from recalld.handoff.corrections import DISMISSED
from recalld.handoff.excerpt import Excerpt
from recalld.handoff.excerpt_text import ExcerptText
from recalld.handoff.goal import Goal
from recalld.handoff.layout import (
    DECISIONS,
    FILES,
    GIT,
    GOAL,
    INSTRUCTIONS,
    LEFT_OFF,
    LEFT_OPEN,
    NEXT_STEPS,
    SECTIONS,
    SUMMARY,
    TEAM,
    UNFINISHED,
    Handoff,
    Item,
    Part,
    Section,
    markdown_of,
    with_ids,
)
from recalld.handoff.work import Work
from recalld.text.display import clip, counted, day, local_time, one_line, size

BUDGET = 5620  # Bytes. With the fence and the words around it, a session is given at most 6,000.

# Where a page that is too long is shortened, in this order.
_CUT_ORDER = (SUMMARY, FILES, TEAM, UNFINISHED, LEFT_OPEN, DECISIONS, INSTRUCTIONS, NEXT_STEPS, LEFT_OFF)
_MEANWHILE_BUDGET = 4000
_RULES_BYTES = 1400  # Of the instructions' budget. Only notes, which the user pinned, may take more.
_TASKS = 4  # Of a longer task list, the first tell what is next.
_LAST_TURN_EXTRAS = 500  # Bytes of headings, speakers and closing lines around the last turn.
_REPEATED = 320  # Bytes of a next step up to which it stands in the last reply as well.


def full(work: Work) -> Handoff | None:
    """Return the page for a new session; None when there is nothing to say."""
    items = [*sections.instructions(work), *_items_of_the_work(work)]
    page = _Page(work, f"{one_line(work.surroundings.project, 60)}{_as_of(work)}", items)
    page.lines |= {FILES: sections.files(work), TEAM: sections.team(work)}
    if work.lead or any(page.lines.values()):
        page.lines[GIT] = sections.git(work)
    page.add_goal_and_excerpt(BUDGET - work.surroundings.reserved_bytes)
    return page.handoff()


def after_compaction(work: Work) -> Handoff | None:
    """Return the page after a compaction: the instructions, tasks and failing checks that a summary tends to lose."""
    items = [*sections.instructions(work), *open_work.from_tool_calls(work)]
    return _Page(work, f"Still in force in {one_line(work.surroundings.project, 60)}", items).handoff()


def instructions(work: Work) -> Handoff | None:
    return _Page(work, "", sections.instructions(work)).handoff()


def meanwhile(work: Work) -> Handoff | None:
    """Return the page for a resumed session: only what happened after `work.after`."""
    items = [item for item in [*sections.instructions(work), *_items_of_the_work(work)] if item.at > work.after]
    page = _Page(work, f"Meanwhile, elsewhere in {one_line(work.surroundings.project, 60)}{_as_of(work)}", items)
    page.lines |= {FILES: sections.files(work), GIT: sections.commits_since(work, work.after)}
    page.add_goal_and_excerpt(_MEANWHILE_BUDGET)
    return page.handoff()


def all_open_work(work: Work, page: Handoff | None) -> list[Item]:
    """Return every open item, also the dismissed ones. Those on the `page` keep the ids that they have there."""
    on_page = {item.key: item for item in (*page.items, *page.dismissed)} if page else {}
    items = open_work.everything(work)
    others = with_ids((item for item in items if item.key not in on_page), (item.id for item in on_page.values()))
    by_key = on_page | {item.key: item for item in others}
    return [by_key[item.key] for item in items]


def is_dismissed(work: Work, item: Item) -> bool:
    return any(key and work.corrections.get(DISMISSED, key) for key in (item.key, item.former_key))


def _items_of_the_work(work: Work) -> list[Item]:
    return [*goal_text.memo_items(work), *open_work.on_page(work), *sections.decisions(work)]


class _Page:
    """A hand-off being built, as the lines of each section."""

    def __init__(self, work: Work, title: str, items: Iterable[Item]) -> None:
        self._work, self._title = work, title
        self._warning = sections.work_of_other_agents(work)
        self._headline = ""
        self._items: list[Item] = []
        self._dismissed: list[Item] = []
        for item in with_ids(items):
            (self._dismissed if is_dismissed(work, item) else self._items).append(item)
        self.lines: dict[Section, list[str]] = {}
        self._shown: dict[Section, list[Item]] = {}
        for section in SECTIONS:
            self._list_items(section)

    def _list_items(self, section: Section) -> None:
        """List the section's items that fit its budget. The first always does; the rest are counted."""
        items = [item for item in self._items if item.section == section and item.kind != "goal"]
        shown: list[Item] = []
        room, room_for_rules, tasks = section.budget, _RULES_BYTES, 0
        for item in items:
            needed = size(item.line) + 1
            if item.kind == "rule":
                room_for_rules -= needed
            if item.is_task:
                tasks += 1
                if tasks > _TASKS:
                    continue
            if not shown or (needed <= room and room_for_rules >= 0 and len(shown) < section.most_items):
                shown.append(item)
                room -= needed
        self._shown[section] = shown
        self.lines[section] = [item.line for item in shown]
        more = len(items) - len(shown)
        if more and section.holds_open_work:
            self.lines[section].append(f"(`recall todo` lists {more} more.)")
        elif more and section.holds_instructions:
            self.lines[section].append(f"({counted(more, 'more instruction')} did not fit.)")

    def add_goal_and_excerpt(self, budget: int) -> None:
        """Add the goal, and an excerpt in the room that is left."""
        memo = next((item for item in self._items if item.kind == "goal"), None)
        has_next_steps = any(item.kind == "step" for item in self._shown[NEXT_STEPS])
        goal = goal_text.stated_goal(self._work, memo, has_next_steps=has_next_steps)
        self._headline = goal.headline
        if goal.line:
            self.lines[GOAL].insert(0, goal.line)
        self._add_excerpt(goal.request, budget)
        for section in _CUT_ORDER:
            over = size(self._markdown()) - budget
            if over <= 0:
                return
            self._shorten(section, over)

    def _add_excerpt(self, goal: Goal | None, budget: int) -> None:
        work, window = self._work, self._work.window
        if not (window and work.lead):
            return
        listed = {item.key for section in (NEXT_STEPS, LEFT_OPEN) for item in self._shown[section]}
        long_steps = [step for step in work.steps_of(work.lead) if step.key in listed and size(step.text) > _REPEATED]
        in_head = [passage for step in long_steps if step.is_current for passage in step.passages]
        left = budget - size(self._markdown()) - _LAST_TURN_EXTRAS
        excerpt, text = Excerpt(window, goal, in_head, left, work.surroundings.sentences), ExcerptText(work, window)

        def room() -> int:
            self.lines |= {SUMMARY: text.summary(excerpt.texts), LEFT_OFF: text.left_off(excerpt.texts)}
            return budget - size(self._markdown())

        for _ in range(2):  # The excerpt knows only roughly what a passage takes, so the page is measured.
            excerpt.fill(room())
        while room() < 0 and excerpt.undo():
            pass

    def _shorten(self, section: Section, over: int) -> None:
        """Take so many bytes off the end of a section. An item goes whole or not at all."""
        lines, shown = self.lines[section], self._shown[section]
        wanted = size("\n".join(lines)) - over
        if not shown:
            self.lines[section] = [clip("\n".join(lines), wanted)] if wanted > 100 else []
            return
        listed = sum(item.section == section for item in self._items)
        while shown and size("\n".join(lines)) > wanted:
            shown.pop()
            lines[:] = [*(item.line for item in shown), f"({listed - len(shown)} more did not fit.)"]

    def handoff(self) -> Handoff | None:
        if not any(self.lines.values()):
            return None
        work, lead = self._work, self._work.lead
        is_elsewhere = lead and work.surroundings.branch and lead.branch != work.surroundings.branch
        return Handoff(
            self._title,
            tuple(self._parts()),
            self._headline or self._headline_without_goal(),
            self._warning,
            at=lead.end if lead else 0,
            session=lead.session if lead else "",
            other_branch=lead.branch if lead and is_elsewhere else "",
            sessions=0 if lead and lead.foreign else work.sessions,
            git_moved=sections.git_has_moved(work),
            items=tuple(self._items),
            dismissed=tuple(self._dismissed),
        )

    def _headline_without_goal(self) -> str:
        if self._work.lead:
            return "earlier work"
        counts = {
            "pinned note": len(self._work.notes),
            "to-do": len(self._shown[NEXT_STEPS]),
            "shared hand-off": len(self._work.surroundings.team),
        }
        return " and ".join(counted(number, noun) for noun, number in counts.items() if number) or "news from git"

    def _parts(self) -> list[Part]:
        filled = (section for section in SECTIONS if self.lines[section])
        return [Part(section, "\n".join(self.lines[section]), tuple(self._shown[section])) for section in filled]

    def _markdown(self) -> str:
        return markdown_of(self._title, self._warning, self._parts())


def _as_of(work: Work) -> str:
    if not (lead := work.lead):
        return ""
    branch = f", on `{one_line(lead.branch, 80)}`" if lead.branch else ""
    origin = " (a record of unknown origin)" if lead.foreign else ""
    return f", as of {day(lead.end)} {local_time(lead.end):%H:%M}{branch}{origin}"
