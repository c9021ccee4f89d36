"""Works out which of the agent's memos still hold, since later ones replace or close earlier ones."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby

import msgspec
from msgspec.structs import replace

from recalld.events import Event
from recalld.handoff.layout import item_key
from recalld.history.memos import MemoKind, MemoLine
from recalld.history.speakers import speaker_of
from recalld.history.turns import Turn

_MOST_OF_A_KIND = 12  # In one turn.
_WORD = re.compile(r"[^\W_]+")
_ID = re.compile(r"(?<![^\W_])[a-z][0-9a-f]{3,8}(?![^\W_])")
_ONLY_IDS = re.compile(rf"(?:\W*{_ID.pattern}(?:\W+and\b)?)+")
_OPENING_WORDS = 4  # A closing that begins with so many of a memo's words means that memo, whatever follows them.
_LEAST_LETTERS = 6  # A shorter closing, such as "the", names nothing.


class Memo(msgspec.Struct, frozen=True, array_like=True):
    """A memo with its origin. `at` is the start of its turn, which all the memos of that turn share."""

    at: int
    kind: MemoKind
    text: str
    key: str
    agent: str
    session: str
    branch: str
    is_wrap: bool
    by_request_of_user: bool
    closed_at: int = 0  # Only a goal still holds once it is closed, so that the page can say so.


def memos_of(turn: Turn, written: Sequence[tuple[Event, list[MemoLine]]], *, is_wrap: bool) -> list[Memo]:
    """Return the memos that count, of those written in a turn's replies. A rule counts only if a person began it."""
    by_kind: dict[MemoKind, dict[str, Memo]] = defaultdict(dict)
    for reply, lines in written:
        for place, (kind, text) in enumerate(lines):
            same_kind = by_kind[kind]
            if reply.foreign or (kind == "rule" and not turn.is_users) or len(same_kind) == _MOST_OF_A_KIND:
                continue
            key = item_key(kind[0], f"{reply.session} {reply.at} memo {place}")
            agent = speaker_of(reply)
            memo = Memo(turn.start, kind, text, key, agent, reply.session, reply.branch, is_wrap, turn.is_users)
            same_kind.setdefault(text, memo)
    return [memo for same_kind in by_kind.values() for memo in same_kind.values()]


class Memos:
    """The memos that hold after all of these, which are in the order in which they were written."""

    def __init__(self, written: Iterable[Memo] = ()) -> None:
        self._holding: dict[tuple[MemoKind, str], Memo] = {}  # By kind and words.
        self._first_keys: dict[tuple[MemoKind, str], str] = {}
        self._closings: list[Memo] = []  # Those that named no memo, and so may name another item.
        self._wraps: dict[str, int] = {}  # By branch, the time of the latest.
        for _, group in groupby(written, lambda memo: (memo.session, memo.at)):
            self._take_turn(list(group))

    def of_kind(self, kind: MemoKind) -> list[Memo]:
        """Return the memos of a kind, the newest turn first."""
        return sorted((memo for memo in self._holding.values() if memo.kind == kind), key=lambda memo: -memo.at)

    def has_closed(self, key: str, words: str, at: int) -> bool:
        """Whether a memo that was written after the time `at` closes the item with this key and these words."""
        later = (closing for closing in self._closings if closing.at > at)
        return any(_names(closing.text, key, _words(words)) for closing in later)

    def wrapped_at(self, branch: str) -> int:
        """Return when the branch's memos were last written afresh; 0 if never."""
        return self._wraps.get(branch, 0)

    def _take_turn(self, memos: list[Memo]) -> None:
        first = memos[0]
        for closing in memos:
            if closing.kind == "closed":
                self._close(closing)
        new = [memo for memo in memos if memo.kind != "closed"]
        if first.is_wrap and new:
            self._wraps[first.branch] = first.at
            self._drop(lambda old: old.kind != "rule" and old.branch == first.branch)
        elif replaced := {memo.kind for memo in new} & {"goal", "state"}:
            self._drop(lambda old: old.kind in replaced and old.session == first.session)
        for memo in new:
            name = memo.kind, _words(memo.text)
            # A repeated memo keeps its key, and so stays dismissed.
            self._holding[name] = replace(memo, key=self._first_keys.setdefault(name, memo.key))

    def _drop(self, is_replaced: Callable[[Memo], bool]) -> None:
        self._holding = {name: memo for name, memo in self._holding.items() if not is_replaced(memo)}

    def _close(self, closing: Memo) -> None:
        named = [name for name, memo in self._holding.items() if _names(closing.text, memo.key, name[1])]
        for name in named:
            if name[0] == "goal":
                self._holding[name] = replace(self._holding[name], closed_at=closing.at)
            elif name[0] != "rule" or closing.by_request_of_user:
                del self._holding[name]
        if not named or _ONLY_IDS.match(closing.text.casefold()):
            self._closings.append(closing)


def _names(closing: str, key: str, words: str) -> bool:
    """Whether a closing begins with the id of the item that has this key, or with the first of its words."""
    ids, opening = _meaning(closing)
    return key.startswith(ids) or bool(opening and words.startswith(opening))


@lru_cache(maxsize=256)
def _meaning(closing: str) -> tuple[tuple[str, ...], str]:
    """Return the ids with which a closing begins, and its first words if they are enough to name something."""
    ids = _ONLY_IDS.match(closing.casefold())
    opening = " ".join(_words(closing).split()[:_OPENING_WORDS])
    return tuple(_ID.findall(ids[0])) if ids else (), opening if len(opening.encode()) >= _LEAST_LETTERS else ""


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
