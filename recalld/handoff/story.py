"""Formats an excerpt as the sections "Summary" and "Where we left off"."""

from collections.abc import Iterator, Mapping

from recalld.handoff import sections
from recalld.handoff.window import Window
from recalld.handoff.work import Work
from recalld.text.display import CUT, local_time, one_line
from recalld.text.speakers import USER

_OTHER_SESSIONS = 2  # Named of the parallel ones, and again of the newer ones.


class Story:
    """Formats the chosen passages as lines of the page.

    Its methods take `texts`: what is shown of each chosen passage, by its number in the window.
    """

    def __init__(self, work: Work, window: Window) -> None:
        self._work, self._window = work, window
        parallel = [other for other in work.older if work.is_parallel(other)][:_OTHER_SESSIONS]
        newer = sorted(work.newer, key=lambda other: (other.headless, not other.is_work))[:_OTHER_SESSIONS]
        self._previous = next((other for other in work.older if other.is_work and other not in parallel), None)
        others = [sections.session_line(work, other) for other in sorted([*parallel, *newer], key=lambda one: one.end)]
        self._ending = [*sections.last_state(work), *(["", *others] if others else [])]

    def summary(self, texts: Mapping[int, str]) -> list[str]:
        """Format the turns before the last, oldest first. The previous session gets a line if none of it is quoted."""
        work, window = self._work, self._window
        shown = sorted(set(window.turn_of[list(texts)].tolist()))
        by_session: dict[str, list[int]] = {}
        for turn in shown[:-1]:
            by_session.setdefault(window.turns[turn].events[0].session, []).append(turn)
        habits = ", ".join(f"«{text}» ({count})" for text, count in work.habits)
        lines = ["", f"Said in several sessions: {habits}"] if habits and work.situation.sentences is None else []
        for session in [*reversed(work.older), *filter(None, [work.lead])]:
            if turns := by_session.get(session.session):
                which = "the last session" if session is work.lead else "an earlier session"
                which = "a parallel session" if session is not work.lead and work.is_parallel(session) else which
                start = window.turns[turns[0]].start
                origin = " (of unknown origin)" if session.foreign else ""
                lines += ["", f"{work.day(start)} {local_time(start):%H:%M}, {which}{origin}"]
                for turn in turns:
                    lines += self._turn(turn, texts)
                    if turn + 1 not in shown and window.back[turn + 1] == window.back[turn]:
                        lines.append(CUT)
            elif session is self._previous:
                lines += ["", sections.session_line(work, session)]
        return lines[1:]

    def left_off(self, texts: Mapping[int, str]) -> list[str]:
        """The last turn, what was seen at its end, and the sessions beside or after it."""
        return [*self._turn(len(self._window.turns) - 1, texts), *self._ending]

    def _turn(self, turn: int, texts: Mapping[int, str]) -> Iterator[str]:
        """A turn's chosen passages, with a speaker at each change and a mark at each cut."""
        window, before = self._window, None
        numbers = [number for number in window.numbers(turn) if number in texts]
        for number, following in zip(numbers, [*numbers[1:], None], strict=True):
            passage = window.passages[number]
            goes_on = bool(before and before.speaker == passage.speaker and before.kind not in ("request", "commit"))
            text = passage.quoted(texts[number], before if goes_on else None)
            cut_before = (passage.place or goes_on) and number - 1 not in texts and f": {CUT}" not in text[:140]
            continued = following is not None and window.passages[following].place > passage.place
            cut_after = passage.place + 1 < passage.of and not continued and not text.rstrip("»").endswith(CUT)
            speaker = "" if goes_on else f"{passage.speaker}:"
            yield " ".join(filter(None, [speaker, CUT if cut_before else "", text, CUT if cut_after else ""]))
            before = passage
        own = window.turns[turn]
        if before and window.first[turn] in texts and not (own.reply or own.commits):
            stopped = any(event.kind == "interrupt" for event in own.events)
            changed = f"; changed {one_line(', '.join(own.edited), 160)}" if own.edited else ""
            if stopped or changed or before.speaker == USER or own is window.turns[-1]:
                yield f"({'interrupted' if stopped else 'no closing reply'}{changed})"
