"""`context.md` on disk: written by Recall, and added to by people.

Its last line holds a short hash of each line above. That tells which lines a person added, even if the editor had an
older version open or the daemon's state is gone.
"""

import re
from base64 import urlsafe_b64encode
from collections.abc import Callable
from functools import cached_property
from zlib import crc32

from recalld.history import legacy
from recalld.storage.folder import Folder

CONTEXT = "context.md"
KEPT = "context.edited-"
MAX_ADDED = 50  # Lines. More is a pasted document, which stays in the kept file.

_REMEMBERED = 1000  # Lines.
_MAX_BYTES = 8 << 20
_TRAILER = "<!-- Lines that you add to this file become pinned notes. recall/1 {} -->\n"
_HASHES = re.compile(r"<!-- Lines that you add[^>]{0,99} recall/1 ([\w-]*) -->")
_BULLET = re.compile(r"^(?:[-*+]|\d+[.)])\s+")


def without_trailer(text: str) -> str:
    return _HASHES.sub("", text)


def text_of(markdown: str) -> str:
    markdown = markdown.replace(
        "<!-- Lines", "<!-\u2010 Lines"
    )  # A forged last line would make quoted lines the user's.
    hashes = "".join(dict.fromkeys(map(_hash, filter(str.strip, markdown.split("\n")))))
    return f"{markdown.rstrip()}\n\n{_TRAILER.format(hashes)}"


class ContextFile:
    """The file as it is at one moment. `written` holds the hashes of the lines that Recall has lately put in it."""

    def __init__(self, folder: Folder, *, written: str) -> None:
        self._folder = folder
        self.stamp = folder.stamp(CONTEXT)
        self._text = folder.read(CONTEXT, _MAX_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
        self._trailer = _HASHES.search(self._text)
        self.written = written
        self._body = without_trailer(self._text)

    @cached_property
    def touched(self) -> bool:
        """Whether it holds anything that Recall did not write."""
        return bool(self._text.strip()) and text_of(self._body) != self._text

    def added(self) -> list[str]:
        """What a person wrote, but for headings and quotes, which is how teammates' words stand.

        If the last line is gone, that is whatever Recall has not lately written.
        """
        known = set(_split(self._trailer[1] if self._trailer else self.written))
        if not (known and self.touched) or self._text.startswith(legacy.CONTEXT_TITLE):
            return []
        lines = [line.strip() for line in self._body.split("\n") if _hash(line) not in known]
        lines = [_BULLET.sub("", line) for line in lines if re.search(r"\w", line) and not re.match(r"#+ |>", line)]
        return lines if len(lines) <= MAX_ADDED else []

    def replace(self, markdown: str, clean: Callable[[str], str]) -> bool:
        """Keeps a touched file beside the new one. False if someone has saved it meanwhile."""
        text = text_of(markdown) if markdown else ""
        if self._folder.stamp(CONTEXT) != self.stamp:
            return False
        if self.touched:
            kept = clean(self._text).encode()
            self._folder.replace(f"{KEPT}{crc32(kept):08x}.md", [kept])
        lines = dict.fromkeys([*map(_hash, markdown.split("\n")), *_split(self.written)])
        self.written = "".join(list(lines)[:_REMEMBERED])
        if not text:
            self._folder.remove(CONTEXT)
        elif text != self._text:
            self._folder.replace(CONTEXT, [text.encode(errors="replace")], sync=False)
        return True


def _split(hashes: str) -> list[str]:
    return [hashes[i : i + 4] for i in range(0, len(hashes), 4)]


def _hash(line: str) -> str:
    """Of the words alone, so that a formatter's changes to bullets, emphasis and spacing add nothing."""
    words = line.encode(errors="replace").translate(None, b" \t\r*_\\+-")
    return urlsafe_b64encode(crc32(words).to_bytes(4)[:3]).decode()
