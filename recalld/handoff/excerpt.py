"""Chooses the passages to quote, each with what it needs to be understood."""

import re
from collections.abc import Collection

import numpy as np

from recalld.handoff import cues, ranker
from recalld.handoff.goal import Goal
from recalld.handoff.passages import Passage
from recalld.handoff.window import Window
from recalld.text.display import size
from recalld.text.sentences import sentences

_LAST_REPLY = 1400  # Bytes of it that are kept whatever the ranker says.
_OUTCOME = 200  # Bytes of a reply that stand for it where none of it is chosen.
_REQUEST = 260  # Bytes of a request that is shown only for the sake of what follows it.
_LABEL = 10  # Bytes that a speaker, a cut's mark and a line break add to a passage.
_LATEST_TURNS = 4  # Before the last. They are always shown, since they may overturn what was said earlier.
_GOAL_AGAIN = 110  # Bytes of a request that the head has quoted as the goal.
_LAST_REMARKS = 4  # Shown of a last turn that has no reply.
_LEAST_ROOM = 60
_SIZE_POWER = 0.7  # Below 1, so that a long passage is not charged in full for its length.
_HEADER = 30  # Bytes of the line that opens a session.
_SAID = 0.3  # What is left of a term's weight each time that the page uses it.
_LEAST_NOVELTY = 0.35  # The share of a passage's weight that must be left.
_MISSES = 4  # Passages that do not fit, after which filling stops.
_LEAST_CHANCE = 0.01
_SHORT_REQUEST = 5  # Terms. With fewer, a request leans on the reply before it.
_MOVED = "[… see Next steps]"
_REPEATED = 260  # Bytes of a next step up to which it stands in the last reply as well.
_PICKS_FROM_A_LIST = re.compile(r"\d|\b[A-D]\b|(?i:\b(?:all|both|these|those|them)\b)")


class Excerpt:
    """The passages chosen for the page. It starts with the last turn, and grows by `fill`.

    `above` are passages that the head of the page quotes, as it does a `goal` that is clear.
    `most` limits the sentences quoted from before the last turn.
    """

    def __init__(self, window: Window, goal: Goal | None, above: Collection[Passage], most: int | None) -> None:
        self._window, self._most, self._last = window, most, len(window.turns) - 1
        self._goal = goal.turn if goal and goal.is_clear else None
        self.texts: dict[int, str] = {}  # What is shown of each chosen passage.
        self._before: list[dict[int, str]] = []  # The same before each addition.
        self._unsaid = np.ones(window.vectors.width)  # Falls for each term as the page uses it.
        self._chances = ranker.PASSAGES.chances(window.passage_features())
        self._chances[self._chances < _LEAST_CHANCE] = 0
        self._take(self._last_turn(above))
        self._before.clear()
        self._take_if_allowed(self._context(self._last))
        own = np.flatnonzero(window.back == window.back[-1]).tolist()
        for turn in [*own[-1 - _LATEST_TURNS : -1][::-1], *([goal.turn] if goal else []), *window.parallel_ends]:
            self._take_if_allowed(self._request_and_outcome(turn, whole=goal is not None and turn == goal.turn))

    def fill(self, room: int) -> None:
        """Add about `room` bytes of passages, the best first.

        A passage's worth is the ranker's score times its novelty (the weight of its terms not yet shown), for its size.
        """
        window, vectors = self._window, self._window.vectors
        opening = (np.minimum(window.sizes[window.first[:-1]], _REQUEST) + _OUTCOME // 2)[window.turn_of]
        opening *= np.array([not passage.stands_alone for passage in window.passages])
        misses = 0
        while room > _LEAST_ROOM:
            unshown = np.array([first not in self.texts for first in window.first[:-1]])
            cost = window.sizes + _LABEL + opening * unshown[window.turn_of]
            novelty = vectors.per_passage(vectors.squares * self._unsaid[vectors.columns])
            worth = (
                self._chances
                * novelty
                / cost**_SIZE_POWER
                * ((cost <= room + _LEAST_ROOM) & (novelty > _LEAST_NOVELTY))
            )
            while worth[best := int(worth.argmax())] and misses < _MISSES:
                worth[best] = self._chances[best] = 0
                wanted = self._with_needs(best)
                if (needed := self._cost(wanted)) <= room and self._allowed(wanted):
                    break
                misses += 1
            else:
                return
            self._take(wanted)
            room -= needed

    def undo(self) -> bool:
        """Take back the latest addition. False if only the last turn is left."""
        if not self._before:
            return False
        self.texts = self._before.pop()
        return True

    def _last_turn(self, above: Collection[Passage]) -> dict[int, str]:
        """The last request, and its reply whole, or else from both ends. Without a reply, the last things said."""
        window = self._window
        numbers = window.numbers(self._last)
        reply = [number for number in numbers if window.passages[number].kind == "reply"]
        wanted = {numbers[0]: self._request(numbers[0], whole=True)}
        from_both_ends = [number for pair in zip(reversed(reply), reply, strict=True) for number in pair]
        order = from_both_ends or numbers[:0:-1][:_LAST_REMARKS]
        room = _LAST_REPLY
        for number in dict.fromkeys(order):
            passage = window.passages[number]
            text = window.shortened(number, max(room, 300)) if len(reply) == 1 else passage.text
            text = _MOVED if passage in above and size(text) > _REPEATED else text
            if size(text) <= room or len(wanted) < 3:
                wanted[number], room = text, room - size(text)
            elif not reply:
                break
        said = [number for number in numbers[1:] if window.passages[number].kind in ("answer", "commit")]
        return {number: window.shortened(number, _REQUEST) for number in said[-3:]} | wanted

    def _with_needs(self, number: int) -> dict[int, str]:
        """A passage, with its request, that request's outcome, and what became of it if it is a proposal."""
        window = self._window
        turn, passage = int(window.turn_of[number]), window.passages[number]
        if passage.stands_alone:
            return {number: passage.text}
        wanted = self._request_and_outcome(turn, passage) | self._context(turn)
        if passage.kind in ("reply", "plan") and cues.asks(passage.text[-200:]) and self._same_session(turn, turn + 1):
            wanted = self._request_and_outcome(turn + 1) | wanted
        return wanted | {number: self._request(number, whole=True) if passage.kind == "request" else passage.text}

    def _request_and_outcome(self, turn: int, chosen: Passage | None = None, whole: bool = False) -> dict[int, str]:
        """The turn's request and outcome, as far as they are not shown yet."""
        window, numbers = self._window, self._window.numbers(turn)
        wanted = {numbers[0]: self._request(numbers[0], whole)}
        outcomes = [number for number in numbers if window.passages[number].kind in ("reply", "commit")]
        if outcomes and not (chosen and chosen.kind in ("reply", "commit")) and self.texts.keys().isdisjoint(outcomes):
            best = max(outcomes, key=self._worth_as_outcome)
            wanted[best] = window.shortened(best, _OUTCOME)
        return {number: text for number, text in wanted.items() if number not in self.texts}

    def _worth_as_outcome(self, number: int) -> float:
        """Score a passage as its turn's outcome: higher for a reply's opening, lower for a long list or table."""
        passage = self._window.passages[number]
        too_long = passage.block.shape != "prose" and self._window.sizes[number] > 2 * _OUTCOME
        return float(self._chances[number] * (2 if passage.place == 0 else 1) / (4 if too_long else 1))

    def _context(self, turn: int) -> dict[int, str]:
        """Return the context of a short request such as "yes": what it replies to, and the request that it serves."""
        window, wanted = self._window, {}
        if not (self._is_short(turn) and self._same_session(turn, turn - 1)):
            return {}
        before = [n for n in window.numbers(turn - 1) if window.passages[n].kind in ("reply", "plan")]
        lists = [n for n in before[-4:] if window.passages[n].block.shape in ("list", "table")]
        for number in before[-1:]:
            if cues.asks(window.passages[number].text):
                wanted[number] = window.shortened(number, 2 * _OUTCOME)
        if lists and _PICKS_FROM_A_LIST.search(window.passages[window.first[turn]].text):
            wanted[lists[-1]] = window.shortened(lists[-1], 2 * _OUTCOME)
        served = turn - 1
        if wanted:
            wanted = self._request_and_outcome(served, window.passages[before[-1]]) | wanted
        while self._is_short(served) and self._same_session(served, served - 1):
            served -= 1
        wanted = ({} if wanted and served == turn - 1 else self._request_and_outcome(served)) | wanted
        return {number: text for number, text in wanted.items() if number not in self.texts}

    def _is_short(self, turn: int) -> bool:
        terms = self._window.vectors.terms_of(self._window.first[turn])
        return bool(terms.stop - terms.start < _SHORT_REQUEST)

    def _same_session(self, turn: int, other: int) -> bool:
        return 0 <= other <= self._last and bool(self._window.back[turn] == self._window.back[other])

    def _request(self, number: int, whole: bool) -> str:
        if self._goal is not None and number == self._window.first[self._goal]:
            return self._window.shortened(number, _GOAL_AGAIN)
        return self._window.passages[number].text if whole else self._window.shortened(number, _REQUEST)

    def _cost(self, wanted: dict[int, str]) -> int:
        window = self._window
        sessions = {window.back[window.turn_of[number]] for number in wanted}
        sessions.difference_update(window.back[window.turn_of[list(self.texts)]].tolist())
        sizes = (
            size(text) - size(self.texts[number])
            if number in self.texts
            else size(window.passages[number].quoted(text)) + _LABEL
            for number, text in wanted.items()
        )
        return sum(sizes) + _HEADER * len(sessions)

    def _allowed(self, wanted: dict[int, str]) -> bool:
        """Whether adding these passages keeps within the limit on sentences."""
        texts = (text for number, text in (self.texts | wanted).items() if number < self._window.first[self._last])
        return self._most is None or sum(len(sentences(text)) for text in texts) <= self._most

    def _take_if_allowed(self, wanted: dict[int, str]) -> None:
        if self._allowed(wanted):
            self._take(wanted)

    def _take(self, wanted: dict[int, str]) -> None:
        window, vectors = self._window, self._window.vectors
        self._before.append(self.texts)
        self.texts = self.texts | wanted
        for number, text in wanted.items():
            quoted_above = text == _MOVED or (self._goal is not None and number == window.first[self._goal])
            if quoted_above or len(text) >= len(window.passages[number].text):
                self._chances[number] = 0
                self._unsaid[vectors.columns[vectors.terms_of(number)]] *= _SAID
