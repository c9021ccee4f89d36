"""What teammates shared. It is untrusted: each line is quoted, and loses what marks a heading or this user's words."""

from collections.abc import Iterator

from recalld.summary.page import Line, Page, Section
from recalld.summary.text import clip
from recalld.summary.work import Work

_BUDGET = 1500
_SHOWN = 4
_LINES_OF_A_SECTION = 3


def write(work: Work, page: Page) -> None:
    team = [teammate for teammate in work.situation.team if teammate.text.strip()]
    for teammate in team[:_SHOWN]:
        page.add(Section.TEAM, f'Shared by "{clip(teammate.name, 40)}":')
        page.fill(Section.TEAM, _quoted(teammate.text), _BUDGET // len(team[:_SHOWN]))
    if others := team[_SHOWN:]:
        page.add(Section.TEAM, f"Not shown: {clip(', '.join(teammate.name[:40] for teammate in others), 160)}")


def _quoted(text: str) -> Iterator[Line]:
    """The first lines under each heading, so that a long section does not crowd out the next."""
    heading, shown = "", 0
    for line in text.split("\n", 200)[:200]:
        if line.startswith("#"):
            heading, shown = clip(line.strip("# "), 40), 0
        elif (shown < _LINES_OF_A_SECTION or not heading) and (words := clip(line, 200).lstrip("#>-* ")):
            yield Line(f"> [{heading}] {words}" if heading and not shown else f"> {words}")
            shown += 1
