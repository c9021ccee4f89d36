"""Splits a stream of bytes into complete lines, in bounded memory."""

from collections.abc import Iterator

Line = bytes | bytearray


class Lines:
    """Splits on `\\n` alone. A line longer than `limit` is dropped as it arrives, and comes out as None."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.rest = bytearray()  # What has come of the unfinished line.
        self.unfinished = 0  # Bytes fed since the last newline.

    def feed(self, chunk: bytes) -> Iterator[Line | None]:
        """Yield the lines that a chunk completes. The caller must exhaust them before feeding again."""
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            too_long = self.unfinished + len(end) > self._limit
            if self.rest and not too_long:
                self.rest += end  # In place: a copy would double the memory that a huge line takes.
            line = None if too_long else self.rest or end
            self.rest, self.unfinished = bytearray(), 0
            yield line
        self.unfinished += len(rest)
        if self.unfinished > self._limit:
            self.rest = bytearray()
        else:
            self.rest += rest
