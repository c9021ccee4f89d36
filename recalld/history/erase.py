"""Takes a text out of the Markdown of `history.md`, and leaves every other byte."""

import re

from recalld.capture.forgotten import MARK
from recalld.history.escape import NEWLINE, escape
from recalld.history.parse import COMMENT

_GAP = rf"(?:\s|{NEWLINE}|(?<=\s)>)++"  # Between words: also a line break, with the next line's quote mark.


class Eraser:
    """Finds the text in any case, however it is spaced or wrapped. It counts what it has erased."""

    def __init__(self, text: str) -> None:
        words = [word for word in text.split() if word.strip(">")]
        forms = (
            f"(?:{re.escape(word)}|{re.escape(escape(word))})" if escape(word) != word else re.escape(word)
            for word in words
        )
        self.pattern = re.compile(_GAP.join(forms), re.IGNORECASE)
        self.count = 0

    def erase(self, markdown: str) -> str:
        if not self.pattern.search(markdown):
            return markdown
        parts, position = [], 0
        for comment in COMMENT.finditer(markdown):
            fixed, name, branch = comment[0].removesuffix(" -->").partition(" branch=")
            parts += [self._sub(markdown[position : comment.start()]), fixed, name, self._sub(branch), " -->"]
            position = comment.end()
        return "".join([*parts, self._sub(markdown[position:])])

    def _sub(self, text: str) -> str:
        text, count = self.pattern.subn(MARK, text)
        self.count += count
        return text
