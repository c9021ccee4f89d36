"""Takes a text out of the Markdown of `history.md`, and leaves every other byte."""

import re

from recalld.history import legacy
from recalld.history.escape import NEWLINE, escape
from recalld.history.parse import COMMENT
from recalld.privacy.forgotten import MARK

_GAP = rf"(?:\s|{NEWLINE}|(?<=\s)>)++"  # Between words: also a line break, with the next line's quote mark.
_MARKUP = re.compile(f"{COMMENT.pattern}|{legacy.HEADING}|{legacy.ENTRY}")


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
        markdown = "\n" + markdown  # The original plugin's markup is known by the line break before it.
        parts, position = [], 0
        for comment in _MARKUP.finditer(markdown):
            fixed, name, branch = comment[0].partition(" branch=")
            branch = branch and self._sub(branch.removesuffix(" -->")) + " -->"
            parts += [self._sub(markdown[position : comment.start()]), fixed, name, branch]
            position = comment.end()
        return "".join([*parts, self._sub(markdown[position:])])[1:]

    def _sub(self, text: str) -> str:
        text, count = self.pattern.subn(MARK, text)
        self.count += count
        return text
