"""Takes forgotten texts and sessions out of Markdown, and leaves every other byte."""

import re
from collections.abc import Iterable, Iterator

from recalld.history import entries, legacy
from recalld.history.escape import NEWLINE, escape, unescape
from recalld.history.ledger import Forget, ForgetSession
from recalld.history.parse import COMMENT
from recalld.privacy import forgotten
from recalld.privacy.forgotten import MARK
from recalld.privacy.spans import replace_spans
from recalld.privacy.word_edges import stands_alone

# Between words: also escaped white space, and a line break with the next line's quote mark.
_GAP = rf"(?:\s|{NEWLINE}|&#x(?:1?[0-9A-F]|85|202[89]);|(?<=\s)>)++"
_MARKUP = re.compile(f"{COMMENT.pattern}|{legacy.HEADING}|{legacy.ENTRY}")
_QUOTE_MARK = re.compile(r"\n {0,3}>")


class Eraser:
    """Finds one text where it stands alone, in any case, however it is spaced or wrapped."""

    def __init__(self, text: str) -> None:
        words = [word for word in text.split() if word.strip(">")]
        forms = (
            f"(?:{re.escape(word)}|{re.escape(escape(word))})" if escape(word) != word else re.escape(word)
            for word in words
        )
        self.pattern = re.compile(_GAP.join(forms) or "(?!)", re.IGNORECASE)

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """Yield each place that would be erased. Those inside a longer word or inside a MARK are passed over."""
        position = 0
        while match := self.pattern.search(text, position):
            start, end = match.span()
            if stands_alone(text, start, end) and MARK not in text[max(end - len(MARK), 0) : start + len(MARK)]:
                yield match
                position = end
            else:
                position = start + 1

    def erase(self, markdown: str) -> str:
        """Replace the text with MARK, except in the comments that carry the structure. Repeating it changes nothing."""
        if not self.pattern.search(markdown):
            return markdown
        markdown = "\n" + markdown  # The original plugin's markup is known by the line break before it.
        parts, position = [], 0
        for comment in _MARKUP.finditer(markdown):
            fixed, name, branch = comment[0].partition(" branch=")
            branch = branch and self._marked(branch.removesuffix(" -->")) + " -->"
            parts += [self._marked(markdown[position : comment.start()]), fixed, name, branch]
            position = comment.end()
        return "".join([*parts, self._marked(markdown[position:])])[1:]

    def _marked(self, text: str) -> str:
        return replace_spans(text, (match.span() for match in self.matches(text)), MARK)


class Erasure:
    """Erases what the ledger's `lines` name, and a `text` that is still known in the clear."""

    def __init__(self, lines: Iterable[Forget | ForgetSession] = (), text: str = "") -> None:
        lines = list(lines)
        self.sessions = {line.session: line for line in lines if isinstance(line, ForgetSession)}
        self._fingerprints = [line.text for line in lines if isinstance(line, Forget)]
        self._text = text

    def apply(self, session: str, data: bytes) -> bytes:
        """Return what remains of whole blocks of one session; with the session "", of any other text."""
        if line := self.sessions.get(session):
            before = entries.split(data)
            after = [entry for entry in before if not line.covers(entry.at)]
            data = data if 0 < len(after) == len(before) else entries.join(after)
        if not (self._text or self._fingerprints):
            return data
        markdown = data.decode(errors="surrogateescape")
        for eraser in self.erasers(markdown):
            markdown = eraser.erase(markdown)
        return markdown.encode(errors="surrogateescape")

    def erasers(self, markdown: str) -> list[Eraser]:
        """Return an eraser for the text, and for each form in which it or a fingerprinted one stands in `markdown`."""
        plain = unescape(_QUOTE_MARK.sub("\n", markdown).replace(NEWLINE, "\n"))
        texts = [*forgotten.spellings(self._text, plain), self._text] if self._text else []
        return [Eraser(text) for text in dict.fromkeys([*texts, *forgotten.find(plain, self._fingerprints)])]
