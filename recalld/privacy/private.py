"""Keeps `<private>…</private>` out, and with it the words that the model repeats from there."""

import re

MARK = "[private]"

_TAG = re.compile(r"(?i)(?<!`)<(/?)private\s{0,9}>|<(/?)private\s{0,9}>(?!`)")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W{_UNSPACED}]+")
_COMMON_LENGTH = 8  # Shorter plain words are too ordinary to hide for the rest of a session.


class Private:
    """The private words of one session.

    In the turn that they were typed, every word of four letters or more is hidden wherever it returns. Later turns
    hide only what stands out: names, numbers and long words.
    """

    def __init__(self) -> None:
        self.used = False
        self._turn: set[str] = set()
        self._session: set[str] = set()

    def next_turn(self) -> None:
        self._turn = set(self._session)

    def strip(self, text: str, *, typed: bool = True) -> str:
        """Replace each span with MARK. Spans nest.

        One that is never closed runs to the end if the user `typed` it, and is else no span: macOS logs print the tag.
        """
        if not typed:
            last = max((tag.end() for tag in _TAG.finditer(text) if tag[1] or tag[2]), default=0) if "<" in text else 0
            return self.strip(text[:last]) + self._hidden(text[last:]) if last else self._hidden(text)
        public: list[str] = []
        hidden: list[str] = []
        position = depth = 0
        for tag in _TAG.finditer(text) if "<" in text else ():
            closing = bool(tag[1] or tag[2])
            if closing and not depth:
                continue
            (hidden if depth else public).append(text[position : tag.start()])
            position = tag.end()
            depth += -1 if closing else 1
        if position:
            public.append("" if depth else text[position:])
            hidden.append(text[position:] if depth else "")
            self._learn(" ".join(hidden), " ".join(public))
            text = MARK.join(public)
        return self._hidden(text)

    def _hidden(self, text: str) -> str:
        return _WORD.sub(self._hide, text) if self._turn else text

    def _learn(self, hidden: str, public: str) -> None:
        self.used = True
        spoken = {"private", *(term for word in _WORD.findall(public) for term in _terms(word))}
        for position, word in enumerate(_WORD.findall(hidden)):
            named = word != word.lower() and (position > 0 or not word.istitle())
            stands_out = len(word) >= _COMMON_LENGTH or (len(word) > 2 and (named or not word.isalpha()))
            terms = _terms(word) - spoken
            if stands_out or len(word) > 3 or _unspaced(word):
                self._turn |= terms
            if stands_out and not _unspaced(word):
                self._session |= terms

    def _hide(self, word: re.Match[str]) -> str:
        return word[0] if self._turn.isdisjoint(_terms(word[0])) else MARK


def _unspaced(word: str) -> bool:
    return "\u3040" <= word[0] <= "\ud7af"


def _terms(word: str) -> set[str]:
    return {word[i : i + 2] for i in range(len(word) - 1)} if _unspaced(word) else {word.casefold()}
