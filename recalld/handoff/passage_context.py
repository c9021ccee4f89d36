"""Works out what must be quoted with a passage for it to be understood: its request, outcome and context."""

import re
from collections.abc import Collection

from recalld.handoff import cues
from recalld.handoff.passages import PassageKind
from recalld.handoff.vocabulary import Floats
from recalld.handoff.window import Window

Texts = dict[int, str]  # What is shown of passages, by their number in the window.

OUTCOME_BYTES = 200  # Bytes of a paragraph that stands for its reply.
REQUEST_BYTES = 260  # Bytes of a request that is shown only for the sake of what follows it.
OUTCOME_KINDS: tuple[PassageKind, ...] = ("reply", "commit")

_GOAL_AGAIN = 110  # Bytes of a request that the head has quoted as the goal.
_SHORT_REQUEST = 5  # Terms. With fewer, a request leans on the reply before it.
_PICKS_FROM_A_LIST = re.compile(r"(?<![\w#])(?:\d|[A-D])\b|(?i:\b(?:all|both|these|those|them)\b)")


class PassageContext:
    """Gives the texts to add for a passage or turn, leaving out what is among the passages `shown`.

    `chances` are the ranker's, and `goal` is the number of the request that the head quotes, if any.
    """

    def __init__(self, window: Window, chances: Floats, goal: int | None, shown: Collection[int]) -> None:
        self._window, self._chances, self._goal, self._shown = window, chances, goal, shown

    def of_passage(self, number: int) -> Texts:
        """A passage with its turn's request and outcome.

        A proposal, a turn that was cut short and one that the user objected to each bring the next turn too.
        """
        window = self._window
        turn, passage = int(window.turn_of[number]), window.passages[number]
        if passage.stands_alone:
            return {number: passage.text}
        wanted = self.context(turn) | self.request(turn, whole=passage.kind == "request")
        if passage.kind not in OUTCOME_KINDS:
            wanted |= self._outcome(turn)
        proposes = passage.kind in ("reply", "plan") and cues.asks(passage.text[-200:])
        is_cut_short = not (window.turns[turn].reply or window.turns[turn].commits)
        if window.is_objected_to(turn) or ((proposes or is_cut_short) and window.goes_on(turn)):
            wanted |= self.of_turn(turn + 1)
        return wanted if passage.kind == "request" else wanted | {number: passage.text}

    def of_turn(self, turn: int, whole: bool = False) -> Texts:
        """A turn's request, `whole` or in short, and its outcome."""
        return self.request(turn, whole) | self._outcome(turn)

    def request(self, turn: int, whole: bool = False) -> Texts:
        """The start of a turn's request, and its last paragraph if that is short: people type there after a paste."""
        window, first = self._window, self._window.first[turn]
        if first == self._goal:
            wanted = {first: window.shortened(first, _GOAL_AGAIN)}
        elif whole:
            wanted = {first: window.passages[first].text}
        elif first in self._shown:
            return {}
        else:
            wanted = {first: window.shortened(first, REQUEST_BYTES)}
        for number in window.numbers(turn, "detail"):
            passage = window.passages[number]
            if (
                passage.place == passage.blocks - 1 > 0
                and passage.block.shape == "prose"
                and len(passage.text) <= REQUEST_BYTES
            ):
                wanted[number] = passage.text
        return wanted

    def context(self, turn: int) -> Texts:
        """For a request such as "yes" or "1. no, 2. later": what it replies to, and the request that it serves."""
        window = self._window
        request = window.passages[window.first[turn]].text
        if not ((self._is_short(turn) or request.startswith("1")) and window.goes_on(turn - 1)):
            return {}
        before = window.numbers(turn - 1, "reply", "plan")
        replied_to = [number for number in before[-1:] if cues.asks(window.passages[number].text)]
        if _PICKS_FROM_A_LIST.search(request):
            replied_to += [n for n in before[-4:] if window.passages[n].block.shape in ("list", "table")][-1:]
        served = turn - 1
        while self._is_short(served) and window.goes_on(served - 1):
            served -= 1
        wanted = {} if replied_to and served == turn - 1 else self.of_turn(served)
        if replied_to:
            wanted |= self.request(turn - 1) | {number: window.passages[number].text for number in replied_to}
        return wanted

    def _outcome(self, turn: int) -> Texts:
        """The best of a turn's commits and reply, unless one is shown. Of a paragraph, the first sentences will do."""
        window = self._window
        outcomes = window.numbers(turn, *OUTCOME_KINDS)
        if not outcomes or any(number in self._shown for number in outcomes):
            return {}
        best = max(outcomes, key=self._worth_as_outcome)
        limit = OUTCOME_BYTES if window.passages[best].block.shape == "prose" else 2 * OUTCOME_BYTES
        return {best: window.shortened(best, limit)}

    def _worth_as_outcome(self, number: int) -> float:
        """Score a passage as its turn's outcome: higher for a commit or a reply's opening, lower for a long list."""
        passage = self._window.passages[number]
        length = OUTCOME_BYTES if passage.block.shape == "prose" else max(self._window.sizes[number], OUTCOME_BYTES)
        return float(
            self._chances[number] * (2 if passage.place == 0 and not passage.only_introduces else 1) / length**2
        )

    def _is_short(self, turn: int) -> bool:
        terms = self._window.vectors.terms_of(self._window.first[turn])
        return bool(terms.stop - terms.start < _SHORT_REQUEST)
