"""Keeps `<private>…</private>` out, and with it the words that the model repeats from there."""

import re
import unicodedata

from recalld.text.private_tags import TAG, is_closing
from recalld.text.stems import stem
from recalld.text.words import HIRAGANA, INDIC, STOP_WORDS, UNSPACED, fold

MARK = "[private]"

_ACCENTS = "\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u3099\u309a"  # Combining marks are not letters to `re`.
_WORD = re.compile(rf"(?:[{UNSPACED}][{_ACCENTS}]?)++|(?:[^\W_{UNSPACED}]|[{INDIC}{_ACCENTS}])++")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_GRAMMAR = re.compile(f"[{HIRAGANA}]+")
_FILLERS = STOP_WORDS - {"don", "may", "will"}  # These three are also names.
_COMMON_LENGTH = 8  # Shorter plain words are too ordinary to hide for the rest of a session.
_NAME_LENGTHS = range(5, 31)  # A name this long is recognised at either end of a word, with no capital to mark it.
_PART = re.compile(r"[A-Z]+(?![^\W\dA-Z])|[A-Z]?[^\W\dA-Z]+|\d+")  # Of an identifier, as in getHTTPName2.
_MAX_PARTS = 4  # In a private word that is found within a longer identifier.
_UNACCENTED = str.maketrans("øØłŁđĐı", "oOlLdDi") | dict.fromkeys(range(0x300, 0x370))
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Private:
    """Removes one session's private spans, and remembers their words to hide them where they recur.

    In the turn that they were typed, every word but a stop word is hidden wherever it returns. Later turns hide only
    what stands out: names, numbers and long words. Words that the user also said in the open are not hidden.
    """

    def __init__(self) -> None:
        self.used = False
        self._turn: set[str] = set()
        self._session: set[str] = set()
        self._names: set[str] = set()

    def next_turn(self) -> None:
        self._turn = set(self._session)

    def strip(self, text: str, *, typed: bool = True) -> str:
        """Replace each span with MARK. Spans nest.

        One that is never closed runs to the end if the user `typed` it, and is else no span: macOS logs print the tag.
        """
        if not typed:
            last = max((tag.end() for tag in TAG.finditer(text) if is_closing(tag)), default=0) if "<" in text else 0
            return (self.strip(text[:last]) if last else "") + self.hide_words(text[last:])
        public: list[str] = []
        hidden: list[str] = []
        position = depth = 0
        for tag in TAG.finditer(text) if "<" in text else ():
            closing = is_closing(tag)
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
        return self.hide_words(text)

    def hide_words(self, text: str) -> str:
        """Replace the words that were said in private."""
        if not self._turn:
            return text
        hidden = set(filter(self._is_private, set(_WORD.findall(text))))
        return _WORD.sub(lambda word: MARK if word[0] in hidden else word[0], text) if hidden else text

    def _learn(self, hidden: str, public: str) -> None:
        self.used = True
        spoken = {term for word in _WORD.findall(f"private {public}") for term in _forms_within(word)}
        words = _WORD.findall(hidden)
        for word in [word for word in words if fold(word) not in _FILLERS] or words:
            for_turn, for_session = _forms_to_hide(word, first=word == words[0])
            self._turn |= for_turn - spoken
            if not for_turn <= spoken:
                self._session |= for_session - spoken
                if not word.islower():
                    self._names |= {fold(_unaccented(word))} - spoken

    def _is_private(self, word: str) -> bool:
        plain = fold(_unaccented(word)) if self._names else ""
        ends = {end for length in _NAME_LENGTHS if length < len(plain) for end in (plain[:length], plain[-length:])}
        return not self._turn.isdisjoint(_forms_within(word) | (ends & self._names))


def _forms_within(word: str) -> set[str]:
    """Return the word's forms and, if it is an identifier, those of its parts and of runs of them."""
    parts = _PART.findall(plain := _unaccented(word))
    if parts == [plain] or _UNSPACED.match(word):
        return _forms(word)
    runs = {"".join(parts[start : start + count]) for start in range(len(parts)) for count in range(1, _MAX_PARTS + 1)}
    return _forms(word).union(*(_forms(run) for run in runs if len(run) > 2))


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).translate(_UNACCENTED))


def _forms(word: str) -> set[str]:
    """Return the forms by which a word is recognised as a private one."""
    folded = fold(word)
    if _UNSPACED.match(folded):
        return _pieces(folded, 1, 2, 3, 4)
    forms = {word, folded, stem(folded)}
    if not word.isascii():
        forms |= {_unaccented(word), _unaccented(folded), _unaccented(folded.translate(_UMLAUTS))} - _FILLERS
    return forms | (_pieces(folded, 4) if _is_caseless(folded) else set())


def _forms_to_hide(word: str, *, first: bool) -> tuple[set[str], set[str]]:
    """Return the forms of a private word to hide in this turn, and those to hide in later ones.

    Where a script has no capitals, any word may be a name, and often takes endings: its pieces are hidden.
    """
    folded = fold(word)
    if _UNSPACED.match(folded):
        is_alphabetic = folded < "\u3000"  # As Thai is: it takes more characters to make a name.
        lasting = _pieces(folded, 4 if is_alphabetic else 3) or _pieces(folded, 2)
        return _pieces(folded, 2, 3, 4) or {folded}, {piece for piece in lasting if not _GRAMMAR.fullmatch(piece)}
    forms = _forms(word)
    if len(word) < 3 or folded in _FILLERS:
        return forms, set()
    if first and word.istitle() and word.isalpha() and len(word) < _COMMON_LENGTH:
        return forms, {word, _unaccented(word)}  # A name, or only the start of a sentence.
    is_plain = word.isalpha() and word.islower() and len(word) < _COMMON_LENGTH
    return forms, set() if is_plain else forms


def _is_caseless(word: str) -> bool:
    return not word.isascii() and word == word.upper()


def _pieces(word: str, *sizes: int) -> set[str]:
    return {word[start : start + size] for size in sizes for start in range(len(word) - size + 1)}
