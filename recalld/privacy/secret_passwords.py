"""Finds passwords that people chose, by one test: a word that looks like one, near talk of logging in.

The more a word looks like a password, the less its surroundings have to say. `_Look` has the grades.
"""

import re
import string
from collections.abc import Iterator
from enum import IntEnum

from recalld.privacy.secret_prose import LATIN_PASSWORD_WORDS, PASSWORD_WORDS
from recalld.privacy.secret_values import compiled, is_location, is_mixed, is_placeholder, is_random, roughness
from recalld.privacy.spans import Span


class _Look(IntEnum):
    """How much a word looks like a password, and what else it takes to count as one."""

    NONE = 0
    FAINT = 1  # `Harbour31` or `wonderland1`, like a product or a name: it must follow an account.
    LIKELY = 2  # `harbour2031` or `otter-canyon-7`: it must stand where a value does, near talk of logging in.
    CLEAR = 3  # `tr0mbone` or `Lantern_Bay_07`: talk of logging in is enough.
    CERTAIN = 4  # `Winter2026!x`, which would satisfy a sign-up form: it needs nothing else.


_REACH = 100  # Characters on each side of a word that count as near.
_LONGEST_CUE = 30  # Characters of a phrase that speaks of logging in.
_LONGEST_GENERATED = 24  # A longer random word is a token or an id, which `secret_tokens` tells apart.

_CHARACTER = r"[A-Za-z0-9À-ɏ_!@#$%^&*?+~.-]"
_WORD = rf"(?<!{_CHARACTER}){_CHARACTER}{{6,40}}+(?!{_CHARACTER})"
# For a quick first scan, each digit or symbol becomes "0", the rest of a word "a", and all else a space.
_CLASS_OF = dict.fromkeys(string.ascii_letters + "_?+~.-", "a") | dict.fromkeys(string.digits + "!@#$%^&*", "0")
_CLASSES = "".join(_CLASS_OF.get(chr(code), " ") for code in range(256)).encode()
_MIXED = re.compile(rb"0(?:(?<=aaa0)|(?=aaa)|(?<=a0)(?=[a0]{4}))")

# What a word looks like.
_NAME = r"""(?x)
    [#$@&!%+.~-] | HEAD | .*(?: %[2-7][0-9A-F] | %\w% | \*\* | && | \.\. | __ | a-z | \.\* | \*[a-z]+\. )  # Code.
  | .*\$\d$  # A name that a bundler has numbered.
  | .*(?: @[\^~v]?\d\d?(?:\.|$|[a-z]{4}) | \d\.\d | (?:[a-z]V|[-_.]v)\d+$ | [a-z]{3}V\d[A-Z][a-z] )  # A version.
  | (?i: pr|mr|gh|issue|bug|ticket|order|build|run )\#\d | [a-z-]+\#\d{1,5}$  # A reference to an issue,
  | .*(?: \#L\d | -\# ) | \w+\#[a-z_]+\d?[?!]?$ | \w+!\$?[A-Z]{1,2}\$?\d{1,3}$  # a line, a method or a cell.
  | [a-z][a-z.-]*\d*@[\w-]+-\w+$ | .*@[\w-]+\.[a-z]  # An account on a host.
  | [A-Z\d_&-]+$ | [\da-f-]+$ | .*\.[a-z]{1,4}$  # A constant, a hash or a file.
  | [a-z]+[-_](?:[a-z]+[-_])*(?=[a-z]{0,9}\d)(?:[\da-f]{6,}\b|\w{0,9}[A-Z]\w*$) | GHSA-  # An id with a prefix.
  | (?: .*[-_.] | .*[a-z](?=[A-Z]) )?  # A technical term, alone or as a part.
    (?i: u?int|float|utf|sha|md|base|aes|rsa|ed|x|o?auth|web|https?|ipv|argon|pbkdf|s|ec|py|python|win|arm )
    \d+(?:sum)?(?![a-z\d])
  | .*(?: \b(?i:e2e|i18n|a11y|l10n|k[38]s|p2p|b2b|2fa|log4j|neo4j|web3|secp\d) | [a-z](?:32|64|128|256|512)$ )
  | [A-Za-z][a-z]{2,}2(?:[A-Z]?[a-z]{3,}|[A-Z]{3,})$  # A converter, such as `json2yaml`.
"""
_SYMBOL = "[!@#$%^&*]"
_LOOKS = {
    _Look.CERTAIN: r"(?=.{8})(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?![A-Za-z]+\d+!$|\d+\$).*[!@#$%&]",
    _Look.CLEAR: rf"""(?x)
        .*(?: [A-Za-z][013457]{{1,2}}[a-z]{{2}} | [A-Za-z]00[a-z] )  # Digits in the place of letters.
      | .*(?: [A-Za-z]{{2}}[!$%^*][A-Za-z\d] | [A-Za-z]{{2}}[@#&]\d{{3}} | \d{_SYMBOL} )
      | [A-Za-z]{{3,}}[-_.][A-Z][a-z]{{2,}}(?:[-_.][A-Za-z]+)*[-_.]?\d+$  # Words with capitals, then a number.
    """,
    _Look.LIKELY: rf"""(?x)
        [A-Za-zÀ-ɏ]{{4,}}(?!365)\d{{3,6}}$ | [a-zÀ-ɏ][A-Za-zÀ-ɏ]{{3,}}\d\d$ | (?:[A-Z][a-z]{{2,}}){{2,}}\d\d$
      | .*(?: [A-Za-z]\d{{1,2}}[a-z]{{2}} | [A-Za-z]{_SYMBOL}[A-Za-z\d] | [A-Z][a-z]{{2,}}[-_.]\d\d )
      | .*[A-Za-z]{{3}}[-_.][A-Za-z]{{3,}}[-_.]\d
    """,
    _Look.FAINT: r"[A-Za-zÀ-ɏ]{4,}\d{2,3}$|[a-z]{7,}\d$",
}

# What stands around it. These patterns are for text in lower case.
_PASSWORD = (
    r"pass(?:w|ph|code)|pwd|\bpw\b|credential|\bcreds|protected|\bpsk|shared (?:key|secret)|\bsudo\b|\bwpa|"
    rf"\b(?:{'|'.join(LATIN_PASSWORD_WORDS)})\b|mot de passe|{PASSWORD_WORDS}"
)
_LOGIN = (
    r"log(?:ged|ging|s)?[ _-]?[io]n|sign(?:ed|ing|s)?[ _-]?in|\bpass\b|secret|auth(?!or)|unlock|crypt|wi-?fi|ssid|"
    r"connect|account|key(?:store|chain|ring)|(?:api|access|private) key|user|\broot|admin|bind|community|vault|"
    r"\b(?:ssh|s?ftp|smtp|imap|vpn|rdp|vnc)\b|\w@[\w-]+\.[a-z]| -u |\bu: |"
    r"anmeld|einlogg|sesión|логин|войти|зайди|登录|账号|ログイン|로그인"
)
_QUOTE = """['"`*]{0,2}"""
_BEFORE_IN_CODE = r"(?:[\w.~/]/|\\|::|\$\{|<|\barn:\S*)\Z"
_AFTER_IN_CODE = r"/[\w.]|[(=\[]|:[\w:/~]"
_AFTER_ACCOUNT = rf"""(?x)
    (?: \w@[\w.-]+ | \b(?:admin|root|administrator)
      | \b(?:as|with|user(?:name)?|login|creds|credentials)(?::|\ is|\ are)?\ (?!is\ ){_QUOTE}[\w.@\\-]+
    ) {_QUOTE} (?: ,?\s{{1,4}} | \ ?[:/|+]\ ? | \ (?:and|with|using)[ ] ) {_QUOTE} \Z
"""
_PASSWORD_PLACE = rf"""(?x)
    (?: \w{_QUOTE}\ /[ ] | [a-z]: | ['"],\ ?b?(?=['"]) | \ -[pwa][ ] | -value[ ] | \bp\ ?[:=]\ ?
      | \b(?:secret|community|key|auth|wpa\d?|root)(?:\ is|\ to|:)?[ ]
      | \b(?:(?:log|sign)\ ?in|unlocks?|(?:en|de)crypt)\ (?:\w+\ ){{0,3}}with[ ]
    ) {_QUOTE} \Z
"""
_VALUE_PLACE = (
    rf"(?:(?:\b(?:is|its|was|be|to|now|with|by|use|try|type|enter|still|takes)|'s) |[:=>,|→—-] ?|\(|\A){_QUOTE}\Z"
)
_NAME_PLACE = r"""(?x)
    (?: user | name | host | server | database | db | branch | namespace | ssid | table | file | version | id | pod
      | bucket | cluster | image | tag | repo | project | account | plan | called | named | commit | the\ wi-?fi
      | \b(?:as|for|of|in|on|at|into|under|from|via|see) | \b(?:ssh|connect|go|switch|moved?|deploy|push)\ to
      | \s-[uhd] | connect\(
    ) (?:\ is)? ['"`:=\ ]{1,5} \Z
"""
_PRODUCT_PLACE = rf"\b(?:field to|uses|using|and|or|the|an?) {_QUOTE}\Z"


class _Talk:
    """Tells where a text speaks of a subject. Each block is searched once, however many words ask about it."""

    def __init__(self, pattern: str, text: str) -> None:
        self._pattern, self._text = pattern, text
        self._places: dict[int, list[int]] = {}

    def is_within(self, start: int, end: int) -> bool:
        blocks = range(start - start % _REACH, end, _REACH)
        return any(start <= place < end for block in blocks for place in self._in_block(block))

    def _in_block(self, block: int) -> list[int]:
        if block not in self._places:
            start = max(0, block - 1)  # One character before the block shows whether a word begins there.
            stretch = self._text[start : block + _REACH + _LONGEST_CUE].lower()
            matches = compiled(self._pattern).finditer(stretch, block - start)
            self._places[block] = [start + match.start() for match in matches if match.start() <= _REACH]
        return self._places[block]


def find(text: str, narrow: bytes) -> Iterator[Span]:
    """`narrow` is the text with a byte for each character."""
    of_password, of_login = _Talk(_PASSWORD, text), _Talk(_LOGIN, text)
    for match in _words_with_digit_or_symbol(text, narrow):
        word = match[0].rstrip(".?")
        word = word.strip("*").rstrip(".") if word.startswith("*") else word.removesuffix("**")  # Markdown's emphasis.
        start = match.start() + match[0].index(word)
        if (look := _look_of(word)) and _is_confirmed(look, text, start, word, of_password, of_login):
            yield start, start + len(word)


def _words_with_digit_or_symbol(text: str, narrow: bytes) -> Iterator[re.Match[str]]:
    classes, end = narrow.translate(_CLASSES) + b" ", 0
    while mixed := _MIXED.search(classes, end):
        start, end = classes.rfind(b" ", 0, mixed.start()) + 1, classes.index(b" ", mixed.end())
        yield from compiled(_WORD).finditer(text, start, end)


def _look_of(word: str) -> _Look:
    if word.isalpha():
        return _Look.NONE
    if _is_generated(word):
        return _Look.CLEAR
    look = next((look for look, pattern in _LOOKS.items() if compiled(pattern).match(word)), _Look.NONE)
    if not look or compiled(_NAME).match(word) or len(compiled(r"[^\W\d_]").findall(word)) < 3:
        return _Look.NONE
    # With `_` or `.` it would pass for code.
    is_literal = is_mixed(re.sub("[_.]", "-", word)) and not (is_placeholder(word) or is_location(word))
    return look if is_literal else _Look.NONE


def _is_generated(word: str) -> bool:
    """Whether it is random letters of both cases and digits, perhaps in groups, as a password manager makes them."""
    plain = word.replace("-", "") if compiled(r"(?!GHSA)(?:\w{4,6}-){2,}\w{4,6}$").match(word) else word
    has_both_cases = not (plain.islower() or plain.isupper())
    if not (plain.isalnum() and has_both_cases and len(plain) < _LONGEST_GENERATED):
        return False
    return is_random(plain, 8) and is_mixed(plain) and (roughness(plain) >= 0.6 or not compiled(_NAME).match(word))


def _is_confirmed(look: _Look, text: str, start: int, word: str, of_password: _Talk, of_login: _Talk) -> bool:
    """Whether the surroundings of the word at `start` say enough for one of its look."""
    end = start + len(word)
    before, after = text[max(0, start - _REACH) : start].lower(), text[end : end + _REACH].lower()
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    if compiled(_AFTER_IN_CODE).match(after):
        return False
    if _ends_with(_BEFORE_IN_CODE, before) and not _ends_with(_AFTER_ACCOUNT, before):
        return False
    if look is _Look.CERTAIN:
        return True
    stands_alone = not (line_before + line_after).strip(" \t\r>*`'\"-")
    reach_before, reach_after = (before, after) if stands_alone else (line_before, line_after)
    sides = (max(0, start - len(reach_before)), start), (end, end + len(reach_after))
    speaks_of_password = any(of_password.is_within(*side) for side in sides)
    if not (speaks_of_password or any(of_login.is_within(*side) for side in sides)):
        return False
    return stands_alone or _is_in_place(look, word, before, speaks_of_password=speaks_of_password)


def _is_in_place(look: _Look, word: str, before: str, *, speaks_of_password: bool) -> bool:
    """Whether a word near talk of logging in stands where a password does, and not where a name does."""
    if _ends_with(_NAME_PLACE, before) and not _ends_with(f"(?:{_PASSWORD}).* is {_QUOTE}\\Z", before):
        return False
    if _ends_with(_AFTER_ACCOUNT, before) or (look is _Look.CLEAR and not _ends_with(_PRODUCT_PLACE, before)):
        return True
    if look is _Look.FAINT:
        return speaks_of_password and _ends_with(_PASSWORD_PLACE, before)
    if _ends_with(_PASSWORD_PLACE, before):
        return True
    if not speaks_of_password:  # Names and products have capitals or dashes more often than passwords do.
        return word.isalnum() and word.islower() and _ends_with(_VALUE_PLACE, before)
    return _ends_with(_VALUE_PLACE, before) or (word.isalnum() and not _ends_with(_PRODUCT_PLACE, before))


def _ends_with(pattern: str, before: str) -> bool:
    return bool(compiled(pattern).search(before, max(0, len(before) - 60)))
