"""Finds secrets by what surrounds them, in any syntax: a line about logging in, or a list after another secret."""

import re
import string
from collections.abc import Iterator

from recalld.privacy.secret_prose import PASSWORD_WORDS
from recalld.privacy.secret_values import JUDGED, Span, compiled, is_mixed, is_random

_REACH = 80
_CLASSES = bytes(97 if chr(c) in string.ascii_letters else 48 if chr(c) in string.digits else 32 for c in range(256))
# A password as people choose it: a word, a number, perhaps symbols. It is no part of a path, a call or a longer name,
# and the number is no width in bits.
_NUMBER = r"(?!(?:16|32|64|128|256|512)(?![\d!]))\d{2,6}+[!@#$%^&]{0,3}+(?![\w/(=-]|[.:]\w)"
_WORD = r"(?<![\w./#$@-])[A-Za-z]{4,24}\Z"
# The patterns about chosen passwords are for text in lower case.
_PASSWORD = rf"passw|passph|pwd|pw\b|credential|\bcreds|protected|{PASSWORD_WORDS}"
_LOGIN = (
    rf"{_PASSWORD}|secret|auth(?!or)|log(?:ged|ging)?[ _-]?[io]n|sign[ _-]?in|lock|bind|"
    r"connect|crypt|wi-?fi|psk|key(?!word)|smtp|community|sudo|root|admin|\buser | -u "
)
_ACCOUNT = r"""(?:user|name|account|host|database|db|branch|\b(?:as|for|of|in)|-[uhd]|connect\()["':= ]{1,5}\Z"""
_AFTER_ACCOUNT = r"(?:@[\w.-]+(?:,? |:)|(?:user:\w+|admin and|root and) )\Z"
# Where a password stands and the name of a product does not: after an argument, an account, an option or a label.
_PASSWORD_PLACE = (
    r"""(?:[(, =] ?b?['"]| / |\w:|>| -[pwa] ['"]?|-value |login \w+ |(?:secret|community|psk|key)\W{1,6})\Z"""
)
_PRODUCT = r"\b(?:on|field to|uses?|using|via|by|from|and|or|the|a|see) \Z"
_SECRET = r"(?i)secret|token|passw|credential|api.?key|o?auth(?:orization|handler|entic)|cookie|crypt|cipher"
_VALUE_PLACE = r"""(?:[(,] ?b?['"]|(?:echo|printf|value|body) ['"]?| \w+=|(?i:authorization)['"]?: ['"]?[\w-]+ )\Z"""
_LAST_ARGUMENT = r"""\w(?<![iI][dD])\((?:["'][\w.-]{1,60}["'], ?)?["']\Z"""  # As a client is given its key.
_ID = r"(?i)(?:id|sha|hash|digest|sum|commit|rev|ref|user|name|key|public)s?\d*(?![a-z])"
_SEPARATOR = r"""[\s,;"'`|*-]{1,40}+(?:\d\d?[.)] )?"""


def find_chosen_passwords(text: str, narrow: bytes) -> Iterator[Span]:
    """Find words like `Winter2024!` on lines about logging in. `narrow` is the text with a byte for each character."""
    classes, at = narrow.translate(_CLASSES), 0
    while (at := classes.find(b"aaaa00", at) + 4) >= 4:
        if not (number := compiled(_NUMBER).match(text, at)):
            continue
        if not (word := compiled(_WORD).search(text, max(0, at - 24), at)):
            continue
        start, end = word.start(), number.end()
        before, after = _line_around(text, start, end)
        if _is_password(before.lower(), text[start:end], after.lower()):
            yield start, end


def _is_password(before: str, word: str, after: str) -> bool:
    if compiled(_ACCOUNT).search(before[-16:]) or not is_mixed(word):
        return False
    has_symbol, line = not word[-1].isdigit(), f"{before} {after}"
    if (has_symbol and before.endswith(("'", '"'))) or compiled(_AFTER_ACCOUNT).search(before):
        return True
    if compiled(_PASSWORD).search(line) and not compiled(_PRODUCT).search(before):
        return True
    return bool((has_symbol or compiled(_PASSWORD_PLACE).search(before[-16:])) and compiled(_LOGIN).search(line))


def is_announced(text: str, start: int, end: int) -> bool:
    """Whether a random word is a client's argument, or a value on a line that speaks of a secret and not of an id."""
    before, after = _line_around(text, start, end)
    if end - start == 32 and after[1:2] == ")" and compiled(_LAST_ARGUMENT).search(before):
        return True
    return bool(
        compiled(_VALUE_PLACE).search(before)
        and after[:1] in ("", " ", "\r", "'", '"')
        and compiled(_SECRET).search(f"{before} {after}")
        and not compiled(_ID).search(before[-30:])
    )


def _line_around(text: str, start: int, end: int) -> tuple[str, str]:
    """Return what stands within reach before and after a word, on its line."""
    return text[max(0, start - _REACH) : start].rpartition("\n")[2], text[end : end + _REACH].partition("\n")[0]


def find_siblings(text: str, spans: list[Span]) -> Iterator[Span]:
    """Find the values that follow a secret in a list and have its length and punctuation, as recovery codes do."""
    done = 0
    for start, end in sorted(spans):
        if end <= done or not 8 <= end - start <= JUDGED:
            continue
        shape, done = _shape(text[start:end]), end
        while gap := compiled(_SEPARATOR).match(text, done):
            value = compiled(r"[\w+/=-]*").match(text, gap.end(), gap.end() + JUDGED + 1)
            if not value or _shape(value[0]) != shape or not _is_code(value[0]):
                break
            done = value.end()
            yield value.span()


def _is_code(value: str) -> bool:
    return value.isdigit() or is_random(value.replace("-", ""), 8)


def _shape(value: str) -> str:
    return re.sub(r"[\w+/]", "x", value)
