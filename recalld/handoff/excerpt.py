"""Chooses the passages to quote: the last turn, then the best of the rest while there is room."""

from collections.abc import Collection

import numpy as np

from recalld.handoff import ranker
from recalld.handoff.goal import Goal
from recalld.handoff.needs import OUTCOME, OUTCOME_KINDS, REQUEST, Needs, Texts
from recalld.handoff.passages import Passage
from recalld.handoff.window import Window
from recalld.text.blocks import shortened
from recalld.text.display import size
from recalld.text.sentences import sentences

MOVED = "[… see Next steps]"

_LAST_REPLY = 2400  # Bytes of it that are kept whatever the ranker says.
_LAST_REMARKS = 3  # Shown of a last turn that has no reply.
_LATEST_TURNS = 5  # Before the last. They are always shown, since they may overturn what was said earlier.
_RECAP_TURNS = 2  # The last ones, whose latest recap is shown. An older recap has been overtaken.
_LABEL = 10  # Bytes that a speaker, a cut's mark and a line break add to a passage.
_HEADING = 45  # Bytes of the line that opens a session.
_LEAST_ROOM = 60
_SIZE_POWER = 0.7  # Below 1, so that a long passage is not charged in full for its length.
_CLUTTER = 100  # Bytes added to each passage's cost, so that a few long ones go before many scraps.
_TURN_BYTES = 2000  # Once so much of a turn is shown, the rest of it is worth half.
_EARLIER_SESSION = 0.4  # Scales the chances of its passages, which need more context and are more often stale.
_SAID = 0.3  # What is left of a term's weight each time that the page uses it.
_LEAST_NOVELTY = 0.35  # The share of a passage's weight that must be left.
_LEAST_CHANCE = 0.005
_MISSES = 4  # Passages that do not fit, after which filling stops.


class Excerpt:
    """The passages chosen for the page. It starts with the last turn, and grows by `fill`.

    `above` are passages that stand in the head of the page instead. The head also quotes a `goal` that is clear.
    `most` limits the sentences quoted from before the last turn.
    """

    def __init__(self, window: Window, goal: Goal | None, above: Collection[Passage], most: int | None) -> None:
        self._window, self._most, self._last = window, most, len(window.turns) - 1
        self._goal = window.first[goal.turn] if goal and goal.is_clear else None
        self.texts: Texts = {}
        self._before: list[Texts] = []  # The texts before each addition.
        self._unsaid = np.ones(window.vectors.width)  # Falls for each term as the page uses it.
        self._spent = np.zeros(len(window.turns))  # Bytes that are shown of each turn.
        self._chances = ranker.PASSAGES.chances(window.passage_features())
        self._chances *= np.where(window.back[window.turn_of] > 0, _EARLIER_SESSION, 1)
        self._takeable = np.array([one.kind != "recap" and not one.only_introduces for one in window.passages])
        self._takeable &= self._chances >= _LEAST_CHANCE
        self._needs = Needs(window, self._chances, self._goal, self.texts)
        self._take(self._last_turn(above))
        self._before.clear()
        self._take_if_allowed(self._needs.context(self._last))
        own = np.flatnonzero(window.back == window.back[-1]).tolist()
        for number in [number for turn in own[-_RECAP_TURNS:] for number in window.numbers(turn, "recap")][-1:]:
            self._take_if_allowed(self._needs.of_passage(number))
        latest = own[-1 - _LATEST_TURNS : -1][::-1]
        for turn in [*latest[:1], *([goal.turn] if goal else []), *latest[1:], *window.parallel_ends]:
            self._take_if_allowed(self._needs.of_turn(turn, whole=goal is not None and turn == goal.turn))

    def fill(self, room: int) -> None:
        """Add about `room` bytes of passages, the best first.

        A passage's worth is the ranker's score times its novelty (the weight of its terms not yet shown), for its size.
        """
        window, vectors = self._window, self._window.vectors
        opening = np.minimum(window.sizes[window.first[:-1]], REQUEST)[window.turn_of]
        opening += np.array([OUTCOME // 2 * (passage.kind not in OUTCOME_KINDS) for passage in window.passages])
        opening *= np.array([not passage.stands_alone for passage in window.passages])
        misses = 0
        while room > _LEAST_ROOM:
            unshown = np.array([first not in self.texts for first in window.first[:-1]])
            cost = window.sizes + _LABEL + opening * unshown[window.turn_of]
            novelty = vectors.per_passage(vectors.squares * self._unsaid[vectors.columns])
            fits = self._takeable & (cost <= room + _LEAST_ROOM) & (novelty > _LEAST_NOVELTY)
            worth = self._chances * novelty / (cost + _CLUTTER) ** _SIZE_POWER * fits
            worth /= 1 + self._spent[window.turn_of] / _TURN_BYTES
            while worth[best := int(worth.argmax())] and misses < _MISSES:
                worth[best] = self._takeable[best] = False
                wanted = self._needs.of_passage(best)
                if (needed := self._cost(wanted)) <= room and self._allowed(wanted):
                    break
                misses += 1
            else:
                return
            self._take(wanted)
            room -= needed

    def undo(self) -> bool:
        """Take back the latest addition, once filling is over. False if only the last turn is left."""
        if not self._before:
            return False
        self.texts = self._before.pop()
        return True

    def _last_turn(self, above: Collection[Passage]) -> Texts:
        """The last request, and its reply whole, or else from both ends. Without a reply, the last things said."""
        window = self._window
        reply = window.numbers(self._last, "reply")
        from_both_ends = [number for pair in zip(reversed(reply), reply, strict=True) for number in pair]
        wanted: Texts = {}
        room = _LAST_REPLY
        for number in dict.fromkeys(from_both_ends or window.numbers(self._last)[:0:-1][:_LAST_REMARKS]):
            passage = window.passages[number]
            text = MOVED if passage in above else passage.block.text
            if size(text) > room:
                text = shortened(passage.block, room) if len(reply) == 1 else passage.text
            if size(text) <= room or len(wanted) < 2:
                wanted[number], room = text, room - size(text)
            elif not reply:
                break
        said = {n: window.shortened(n, REQUEST) for n in window.numbers(self._last, "answer", "commit")[-3:]}
        return said | self._needs.request(self._last, whole=True) | wanted

    def _cost(self, wanted: Texts) -> int:
        window = self._window
        sessions = {window.back[window.turn_of[number]] for number in wanted}
        sessions.difference_update(window.back[window.turn_of[list(self.texts)]].tolist())
        sizes = (
            max(size(text) - size(self.texts[number]), 0)
            if number in self.texts
            else size(window.passages[number].quoted(text)) + _LABEL
            for number, text in wanted.items()
        )
        return sum(sizes) + _HEADING * len(sessions)

    def _allowed(self, wanted: Texts) -> bool:
        """Whether adding these passages keeps within the limit on sentences."""
        texts = (text for number, text in (self.texts | wanted).items() if number < self._window.first[self._last])
        return self._most is None or sum(len(sentences(text)) for text in texts) <= self._most

    def _take_if_allowed(self, wanted: Texts) -> None:
        if self._allowed(wanted):
            self._take(wanted)

    def _take(self, wanted: Texts) -> None:
        """Add texts. One that is shown already can only grow."""
        window, vectors = self._window, self._window.vectors
        self._before.append(self.texts.copy())
        for number, text in wanted.items():
            if self.texts.get(number) == MOVED or len(text) <= len(self.texts.get(number, "")):
                continue
            self.texts[number] = text
            self._spent[window.turn_of[number]] += size(text)
            if text == MOVED or number == self._goal or len(text) >= len(window.passages[number].text):
                self._takeable[number] = False
                self._unsaid[vectors.columns[vectors.terms_of(number)]] *= _SAID
