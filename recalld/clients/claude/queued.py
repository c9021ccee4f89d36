"""Words typed while the model works. Many appear nowhere but in the records of the client's queue."""

from collections import deque
from typing import NamedTuple


class Queued(NamedTuple):
    key: str
    at: int
    text: str
    position: int


class Queue:
    """Follows the client's queue, and gives back what the model received without a record of its own."""

    def __init__(self) -> None:
        self._waiting: deque[Queued] = deque(maxlen=100)
        self._sent: deque[tuple[int, Queued]] = deque(maxlen=100)

    def apply(self, operation: str | None, item: Queued) -> None:
        if operation == "enqueue":
            self._waiting.append(item)
        elif operation == "popAll":  # Pulled back into the editor.
            self._waiting.clear()
        elif self._waiting:
            sent = next((waiting for waiting in self._waiting if waiting.text == item.text), self._waiting[0])
            self._waiting.remove(sent)
            self._sent.append((item.at, sent))

    def recorded(self, text: str) -> None:
        """Drop the queued copy of `text`, which has a record of its own."""
        for entry in [entry for entry in self._sent if entry[1].text in text]:
            self._sent.remove(entry)
        self._waiting = deque((w._replace(text="") if w.text == text.strip() else w for w in self._waiting), 100)

    def unrecorded(self, before: int) -> list[Queued]:
        """Remove and return what was sent up to a time and never got a record."""
        items = []
        while self._sent and self._sent[0][0] <= before:
            items.append(self._sent.popleft()[1])
        return items

    def waiting(self) -> list[Queued]:
        """Return what has not been sent yet."""
        return list(self._waiting)
