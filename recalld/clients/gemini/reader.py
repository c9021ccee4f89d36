"""Follows a Gemini CLI session in either format: a log of JSON lines, or the older single document."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from recall_shim.shared import stamp
from recalld.clients.adapter import Batch, Cursor, SessionRef, SwitchingReader, Unreadable
from recalld.clients.gemini.store import head
from recalld.clients.gemini.transcript import Parser
from recalld.clients.jsonl import MAX_LINE, JsonlReader


class Reader(SwitchingReader):
    """Looks at the format on every read, since resuming turns a document into a log."""

    def __init__(self, new_parser: Callable[[], Parser], after: Cursor | None) -> None:
        log, document = JsonlReader(new_parser, after), _DocumentReader(new_parser, after)
        super().__init__(log, lambda ref: document if _is_document(ref.path) else log)


def _is_document(path: str) -> bool:
    with suppress(OSError):  # The reader will meet it too, and report it.
        return head(path).lstrip(b"\xef\xbb\xbf \r\n").startswith((b"{\n", b"{\r\n"))
    return False


class _DocumentReader:
    """Reads the whole document whenever it has changed, since the client writes it anew each time."""

    def __init__(self, new_parser: Callable[[], Parser], after: Cursor | None) -> None:
        self.position = 0
        self.skipped: Counter[str] = Counter()
        self._new_parser, self._known = new_parser, after or {}

    def read(self, ref: SessionRef, finish_before: int) -> Batch | None:
        file = list(stamp(ref.path))
        self.position = file[1] if file else 0
        if not file or (self._known.get("file") == file and (self._known.get("finished") or not finish_before)):
            return None
        if self.position > MAX_LINE:
            raise Unreadable(f"{ref.path} is one JSON document of more than {MAX_LINE >> 20} MiB")
        try:
            document = head(ref.path, self.position)
        except OSError as error:
            raise Unreadable.because(error) from None
        parser = self._new_parser()
        entries, self.skipped = parser.feed(document), parser.skipped
        if parser.skipped and not parser.at:  # The client may be writing it now.
            if finish_before:
                raise Unreadable(f"{ref.path} is cut short, or is not valid JSON")
            return None
        finished = parser.at < finish_before
        self._known = {"file": file, "finished": finished}
        return Batch(entries + parser.finish() if finished else entries, self._known, False, True, parser.at)
