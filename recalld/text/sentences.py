"""Splits prose in any script into sentences."""

import re

_ABBREVIATIONS = ("e.g", "i.e", "vs", "etc", "cf", "Mr", "Ms", "Dr", "т.е", "т.к", "т.д", "напр")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
_CLOSERS = r"""["'”’»)*_]{0,3}+"""
# Inline code is matched only to be stepped over: a full stop inside it ends nothing.
_CODE_OR_END = re.compile(
    rf"`[^`]{{1,200}}+`|(\.{_NOT_ABBREVIATED}(?<!\.\.)(?<!^\d\.){_CLOSERS} "
    rf"|[!?؟۔।]{_CLOSERS} |[。！？][。！？」』）”*]*+)"
)


def sentences(text: str) -> list[str]:
    """The sentences of the text, stripped, with their closing marks. A line break ends one too."""
    found = []
    for line in text.splitlines():
        start = 0
        for match in _CODE_OR_END.finditer(line):
            if match[1]:
                found.append(line[start : match.end()].strip())
                start = match.end()
        found.append(line[start:].strip())
    return [sentence for sentence in found if sentence]
