"""Chooses the passages to quote: the last turn, then the best of the rest while there is room."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from recalld.handoff import ranker
from recalld.handoff.goal import GOAL_BYTES, Goal
from recalld.handoff.passage_context import OUTCOME_BYTES, OUTCOME_KINDS, REQUEST_BYTES, PassageContext, Texts
from recalld.handoff.passages import Passage, says_little
from recalld.handoff.steps import remaining
from recalld.handoff.vocabulary import Indexes
from recalld.handoff.window import Window
from recalld.history.speakers import USER
from recalld.text.blocks import shortened
from recalld.text.display import both_ends, size
from recalld.text.sentences import sentences

MOVED = "[… see Next steps]"

_LAST_REQUEST, _LAST_REPLY = 1000, 2400  # Bytes of them that are kept whatever the ranker says.
_LEAST_BLOCK = 300  # Bytes below which the first or last block of those is not cut.
_LAST_REMARKS = 3  # Shown of a last turn whose reply is missing or only signs off.
_LATEST_TURNS = 5  # Before the last. They go before the ranker's choices, since they may overturn those.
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

    The passages `in_head` stand in the head of the page instead, which also quotes a `goal` that is clear.
    `room` is the most bytes that the last turn may take, and `sentence_limit` the most that are quoted from before it.
    """

    def __init__(
        self, window: Window, goal: Goal | None, in_head: Collection[Passage], room: int, sentence_limit: int | None
    ) -> None:
        self._window, self._sentence_limit, self._last = window, sentence_limit, len(window.turns) - 1
        self._goal = window.first[goal.turn] if goal and goal.is_clear else None
        self.texts: Texts = {}
        self._before: list[Texts] = []  # The texts before each addition.
        self._unsaid = np.ones(window.vectors.width)  # Falls for each term as the page uses it.
        self._spent = np.zeros(len(window.turns))  # Bytes that are shown of each turn.
        self._chances = ranker.PASSAGES.chances(window.passage_features())
        self._chances *= np.where(window.back[window.turn_of] > 0, _EARLIER_SESSION, 1)
        self._takeable = np.array([one.kind != "recap" and not one.only_introduces for one in window.passages])
        self._takeable &= self._chances >= _LEAST_CHANCE
        self._takeable &= ~_overtaken(window)
        self._opening = _opening_costs(window)
        self._context = PassageContext(window, self._chances, self._goal, self.texts)
        self._take(self._last_turn(in_head, room))
        self._before.clear()
        self._take_if_allowed(self._context.context(self._last))
        own = np.flatnonzero(window.back == window.back[-1]).tolist()
        for number in [number for turn in own[-_RECAP_TURNS:] for number in window.numbers(turn, "recap")][-1:]:
            self._take_if_allowed(self._context.of_passage(number))
        latest = own[-1 - _LATEST_TURNS : -1][::-1]
        for turn in [*latest[:1], *([goal.turn] if goal else []), *latest[1:], *window.parallel_ends]:
            self._take_if_allowed(self._context.of_turn(turn, whole=goal is not None and turn == goal.turn))

    def fill(self, room: int) -> None:
        """Add about `room` bytes of passages, the best first.

        A passage's worth is the ranker's score times its novelty (the weight of its terms not yet shown), for its size.
        """
        window, vectors = self._window, self._window.vectors
        misses = 0
        while room > _LEAST_ROOM:
            unshown = np.array([first not in self.texts for first in window.first[:-1]])
            cost = window.sizes + _LABEL + np.where(unshown[window.turn_of], self._opening, 0)
            novelty = vectors.per_passage(vectors.squares * self._unsaid[vectors.columns])
            fits = self._takeable & (cost <= room + _LEAST_ROOM) & (novelty > _LEAST_NOVELTY)
            worth = np.where(fits, self._chances * novelty / (cost + _CLUTTER) ** _SIZE_POWER, 0)
            worth /= 1 + self._spent[window.turn_of] / _TURN_BYTES
            while worth[best := int(worth.argmax())] and misses < _MISSES:
                worth[best], self._takeable[best] = 0, False
                wanted = self._context.of_passage(best)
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
        self.texts.clear()
        self.texts.update(self._before.pop())
        return True

    def _last_turn(self, in_head: Collection[Passage], room: int) -> Texts:
        """The last request and its reply, each whole or else from both ends. Without a reply, the last things said."""
        window = self._window
        numbers, opening = window.numbers(self._last), window.passages[window.first[self._last]]
        wanted = self._context.request(self._last, whole=True)
        if opening.speaker == USER and (opening.blocks > 1 or size(opening.block.text) > GOAL_BYTES):
            typed = [numbers[0], *(n for n in window.numbers(self._last, "detail") if window.passages[n].place)]
            wanted = self._from_both_ends(typed, (), min(room // 3, _LAST_REQUEST))
        wanted |= {n: window.shortened(n, REQUEST_BYTES) for n in window.numbers(self._last, "answer", "commit")[-3:]}
        if says_little(window.turns[-1].reply):
            wanted = {number: window.passages[number].text for number in numbers[1:][-_LAST_REMARKS:]} | wanted
        room -= sum(map(size, wanted.values()))
        return wanted | self._from_both_ends(window.numbers(self._last, "reply"), in_head, min(room, _LAST_REPLY))

    def _from_both_ends(self, numbers: list[int], in_head: Collection[Passage], room: int) -> Texts:
        """A message's passages from the outside in, as far as they fit. The first and the last are cut to fit."""
        wanted: Texts = {}
        for number in dict.fromkeys(n for pair in zip(reversed(numbers), numbers, strict=True) for n in pair):
            passage = self._window.passages[number]
            block, share = passage.block, max(room // 2 if len(numbers) > 1 else room, _LEAST_BLOCK)
            text = MOVED if passage in in_head else block.text
            if size(text) > room and len(wanted) < 2:
                text = both_ends(text, share) if block.shape == "prose" else shortened(block, share)
            elif size(text) > room:
                text = passage.text
            if size(text) <= room or len(wanted) < 2:
                wanted[number], room = text, room - size(text)
        return wanted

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
        if self._sentence_limit is None:
            return True
        texts = (text for number, text in (self.texts | wanted).items() if number < self._window.first[self._last])
        return sum(len(sentences(text)) for text in texts) <= self._sentence_limit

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


def _overtaken(window: Window) -> NDArray[np.bool_]:
    """For each passage, whether later work has probably made it untrue.

    That goes for what a turn left to do, and for what the model thought on the way to its reply. It also goes for the
    details of the reply if the user objected to it, or if the very next turn changed all the same files again.
    """
    overtaken = np.zeros(len(window.passages), np.bool_)
    last_change = max((number for number, turn in enumerate(window.turns) if turn.changed_something), default=0)
    for number, turn in enumerate(window.turns[:last_change]):
        for passage in remaining(turn):
            overtaken[window.first[number] + turn.passages.items.index(passage)] = True
        overtaken[window.numbers(number, "remark")] = True
        is_reworked = turn.edited and not turn.commits and set(turn.edited) <= set(window.turns[number + 1].edited)
        if is_reworked or window.is_objected_to(number):
            overtaken[window.numbers(number, "reply")[1:]] = True
    return overtaken


def _opening_costs(window: Window) -> Indexes:
    """For each passage, about the bytes of request and outcome that it brings along if its turn is not shown yet."""
    costs: Indexes = np.minimum(window.sizes[window.first[:-1]], REQUEST_BYTES)[window.turn_of]
    costs[[passage.kind not in OUTCOME_KINDS for passage in window.passages]] += OUTCOME_BYTES // 2
    costs[[passage.stands_alone for passage in window.passages]] = 0
    return costs
