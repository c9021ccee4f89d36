"""Every session's digest in order of time, and which session leads."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from recalld.summary.book import Book, amended
from recalld.summary.digest import Asked, Digest, Header

_HEADER = msgspec.msgpack.Decoder(Header)
decode = msgspec.msgpack.Decoder(Digest).decode
decode_asked = msgspec.msgpack.Decoder(Asked).decode
_BOOKS_APART = 64  # Sessions. A change to an old one starts again from the last book before it.
_LATEST_BOOKS = 8
_WORKING_DAY = 12 * 3_600_000
_SLIGHT = 5  # The effort of one request with one edit.


class Timeline:
    """Digests stay encoded until they are needed. Sessions are ordered by their last event.

    A digest of no events, which names no branch, is ignored.
    """

    def __init__(self, digests: Iterable[bytes]) -> None:
        decoded = ((_HEADER.decode(digest), digest) for digest in digests)
        self._known = {header.session: (header, digest) for header, digest in decoded if header.branches}
        self._order = sorted((header for header, _ in self._known.values()), key=_position)
        self._books: list[tuple[int, Book]] = [(0, ())]  # What held after so many sessions.

    def __len__(self) -> int:
        return len(self._order)

    def header(self, session: str) -> Header | None:
        return self._known[session][0] if session in self._known else None

    def encoded(self, session: str) -> bytes:
        return self._known[session][1]

    def put(self, digest: Digest) -> None:
        self.remove(digest.session)
        encoded = msgspec.msgpack.encode(digest)
        header = _HEADER.decode(encoded)
        self._known[header.session] = header, encoded
        self._order.insert(self._changing(header), header)

    def remove(self, session: str) -> None:
        if session in self._known:
            del self._order[self._changing(self._known.pop(session)[0])]

    def book(self) -> Book:
        """The statements of all sessions that still hold."""
        done, book = self._books[-1]
        for count, header in enumerate(self._order[done:], done + 1):
            lasting = (said for said in decode(self.encoded(header.session)).statements if said.force != "remark")
            book = amended(book, lasting)
            if count % _BOOKS_APART == 0 or count > len(self._order) - _LATEST_BOOKS:
                self._books.append((count, book))
        return book

    def newest(self, before: Header | None = None) -> Iterator[Header]:
        """Sessions from the newest back, or from the one that ended before this one."""
        stop = bisect_left(self._order, _position(before), key=_position) if before else len(self._order)
        return map(self._order.__getitem__, range(stop - 1, -1, -1))

    def lead(self, branch: str) -> Header | None:
        """The latest real work on this branch; failing that, on any; failing that, the latest session.

        A slight piece of work gives way to a much larger one of the same day.
        """
        on_branch = (h for h in reversed(self._order) if branch in h.branches and not h.trivial) if branch else iter(())
        anywhere = (h for h in reversed(self._order) if not h.trivial)
        for candidates in (on_branch, anywhere, reversed(self._order)):
            if latest := next(candidates, None):
                same_day = (h for h in islice(candidates, 8) if latest.end - h.end < _WORKING_DAY)
                weightier = (h for h in same_day if h.effort >= 3 * latest.effort)
                return next(weightier, latest) if latest.effort <= _SLIGHT else latest
        return None

    def _changing(self, header: Header) -> int:
        """The session's place in the order. What was worked out from there on is dropped."""
        index = bisect_left(self._order, _position(header), key=_position)
        while self._books[-1][0] > index:
            self._books.pop()
        return index


def _position(header: Header) -> tuple[int, int, int, str]:
    """Of two that ended together, the later to start is the newer, and then the larger."""
    return header.end, header.start, header.effort, header.session
