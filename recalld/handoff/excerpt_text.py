"""Formats an excerpt as the sections "Summary" and "Where we left off"."""

from collections.abc import Iterator, Mapping

from recalld.handoff import sections
from recalld.handoff.digest import Digest
from recalld.handoff.excerpt import MOVED
from recalld.handoff.passages import Passage
from recalld.handoff.window import Window
from recalld.handoff.work import Work
from recalld.history.speakers import USER
from recalld.text.display import CUT, local_time, one_line

_OTHER_SESSIONS = 2  # Named of the parallel ones, and again of the newer ones.


class ExcerptText:
    """Formats the chosen passages as lines of the page.

    Its methods take `texts`: what is shown of each chosen passage, by its number in the window.
    """

    def __init__(self, work: Work, window: Window) -> None:
        self._work, self._window = work, window
        self._parallel = [other for other in work.older if work.is_parallel(other)]
        self._newer = sorted(work.newer, key=lambda other: (other.headless, not other.is_work))[:_OTHER_SESSIONS]
        self._previous = next((other for other in work.older if other.is_work and not work.is_parallel(other)), None)
        self._last_state = [*sections.last_state(work), *sections.pull_request(work)]

    def summary(self, texts: Mapping[int, str]) -> list[str]:
        """Format the turns before the last, oldest first. The previous session gets a line if none of it is quoted."""
        work, window = self._work, self._window
        shown = sorted(set(window.turn_of[list(texts)].tolist()))
        by_session: dict[str, list[int]] = {}
        for turn in shown[:-1]:
            by_session.setdefault(window.turns[turn].events[0].session, []).append(turn)
        lines: list[str] = []
        for session in [*reversed(work.older), *filter(None, [work.lead])]:
            if turns := by_session.get(session.session):
                lines += ["", self._heading(session, window.turns[turns[0]].start)]
                for turn in turns:
                    lines.append(self._turn(turn, texts))
                    if turn + 1 not in shown and (turn != turns[-1] or session is work.lead):
                        lines.append(CUT)
            elif session is self._previous:
                lines += ["", sections.session_line(work, session)]
        return lines[1:]

    def left_off(self, texts: Mapping[int, str]) -> list[str]:
        """The last turn, what was seen at its end, and the sessions beside or after it that are not quoted."""
        quoted = {self._window.turns[turn].events[0].session for turn in self._window.turn_of[list(texts)]}
        parallel = [other for other in self._parallel if other.session not in quoted][:_OTHER_SESSIONS]
        beside = sorted([*parallel, *self._newer], key=lambda other: other.end)
        others = [sections.session_line(self._work, other) for other in beside]
        return [self._turn(len(self._window.turns) - 1, texts), *self._last_state, *(["", *others] if others else [])]

    def _heading(self, session: Digest, start: int) -> str:
        work = self._work
        which = "the last" if session is work.lead else "a parallel" if work.is_parallel(session) else "an earlier"
        origin = " (of unknown origin)" if session.foreign else ""
        return f"{work.day(start)} {local_time(start):%H:%M}, from {which} session{origin}"

    def _turn(self, turn: int, texts: Mapping[int, str]) -> str:
        """A turn's lines. Paragraphs that the user typed in a row stand in one quotation."""
        return "\n".join(self._lines(turn, texts)).replace("»\n  «", "\n  ")

    def _lines(self, turn: int, texts: Mapping[int, str]) -> Iterator[str]:
        """A turn's chosen passages, with a speaker for each message and a mark at each cut.

        A message's further lines are indented, so that none can pass for a line of the page.
        """
        window, before = self._window, None
        numbers = [number for number in window.numbers(turn) if number in texts]
        for number, following in zip(numbers, [*numbers[1:], None], strict=True):
            passage, text = window.passages[number], texts[number]
            above = before if before and _in_one_message(before, passage) else None
            if text != MOVED:
                text = passage.quoted(text, above)
                if passage.place > (above.place + 1 if above else 0) and f": {CUT}" not in text[:180]:
                    text = f"{CUT} {text}"
                continued = following is not None and _in_one_message(passage, window.passages[following])
                if passage.place + 1 < passage.blocks and not continued and not text.rstrip("»").endswith(CUT):
                    text = f"{text} {CUT}"
            if text != MOVED or texts.get(number - 1) != MOVED:
                yield (f"\n{text}" if above else f"{passage.speaker}: {text}").replace("\n", "\n  ").lstrip("\n")
            before = passage
        own = window.turns[turn]
        if before and window.first[turn] in texts and not (own.reply or own.commits):
            stopped = "interrupt" in own.kinds
            changed = f"; changed {one_line(', '.join(own.edited), 160)}" if own.edited else ""
            if stopped or changed or before.speaker == USER or own is window.turns[-1]:
                yield f"({'interrupted' if stopped else 'no closing reply'}{changed})"


def _in_one_message(first: Passage, second: Passage) -> bool:
    return (first.speaker, first.blocks) == (second.speaker, second.blocks) and first.place < second.place
