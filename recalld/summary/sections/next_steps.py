"""Next steps: what is still open. Anything that later work may have settled is left out."""

from recalld.summary.page import Page, Section
from recalld.summary.threads import carried, hanging, put_off, questions, tracked
from recalld.summary.work import Work


def write(work: Work, page: Page) -> None:
    page.fill(Section.NEXT, questions.lines(work), 2200, may_repeat=True)
    page.fill(Section.NEXT, hanging.lines(work), 1200)
    write_tracked(work, page)
    page.fill(Section.NEXT, carried.lines(work), 400)
    page.fill(Section.NEXT, put_off.lines(work), 500)


def write_tracked(work: Work, page: Page) -> None:
    page.fill(Section.NEXT, tracked.failures(work), 600)
    page.fill(Section.NEXT, tracked.tasks(work), 1700)
