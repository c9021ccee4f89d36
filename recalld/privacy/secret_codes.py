"""Finds the secrets that are made for people to copy: wallet phrases, 2FA seeds, recovery codes, PINs and cards.

Codes often come in lists, so this also finds the rest of a list whose first value is any kind of secret.
"""

import re
from collections.abc import Iterator

from recalld.privacy.secret_talk import places_of, stretches_around
from recalld.privacy.secret_values import JUDGED, compiled, is_placeholder, is_random, roughness, wordset
from recalld.privacy.spans import Span

_WALLET = wordset("wallet seed mnemonic phrase recovery metamask phantom ledger trezor keplr restore words testnet")
_CODES = wordset("fa mfa otp totp authenticator seed recovery backup bitlocker licence license activation password")
_PINS = wordset("pin passcode door alarm unlock gate")
_CARDS = wordset("card creditcard visa mastercard amex cvc cvv exp")
WORDS = _WALLET | _CODES | _PINS | _CARDS

_REACH = 100  # Characters before a value in which something must say what it is.
_LONGEST_PHRASE = 320  # Characters in 24 numbered words.
# No wallet's list of words has these, and few sentences of twelve words lack them all.
_GRAMMAR = (
    "the|and|for|with|from|are|was|were|not|but|has|had|its|our|your|their|which|would|should|could|been|being|does|"
    "than|these|those|them|here|how|why|who|phrase|words|mnemonic"
)
_WALLET_WORD = rf"(?!(?:{_GRAMMAR})\b)[a-z]{{3,8}}+(?![\w-])"
_WORD_GAP = r",?\s{1,4}(?:\d\d?[.):]? {1,3})?"
_PHRASE = rf"(?<![\w-]){_WALLET_WORD}(?:{_WORD_GAP}{_WALLET_WORD}){{11,}}+"
_END_OF_PHRASE = rf"\s[a-z]{{3,8}}+(?:{_WORD_GAP}[a-z]{{3,8}}+){{10}}"  # Far quicker to find than the whole.
_INFLECTED = r"(?:[^sua]s|[^e]ed|[a-z]{3}ing)\b"
_CODE_LABEL = (
    r"(?i)\b(?:2fa|mfa|t?otp|authenticator|seed|bitlocker|(?:recovery|backup|licen[cs]e|activation)[ _](?:code|key)s?|"
    r"app[ _]password)(?![a-z])"
)
_EQUAL_GROUPS = "|".join(rf"[A-Za-z0-9]{{{size}}}(?:[ -][A-Za-z0-9]{{{size}}}(?![\w/]))++" for size in (4, 5, 6))
_GROUPS = rf"(?<![\w/.-])(?:{_EQUAL_GROUPS})(?!-)"
_YEARS = r"(?:(?:19|20)\d\d[ -]?)+"
_PIN = (
    r"(?i)\b(?:pin|passcode|(?:door|alarm|unlock|gate) code)(?: (?:code|number))?"
    r"(?: (?:for|on|of|to)(?: [\w-]{1,20}){1,4}?)?(?: is:?|:|,? (?:that|it)'s) [`'\"]?(\d{4,10})(?![\w-]|\.\d)"
)
_CARD = (
    r"[3-6](?<![\w.-].)(?<!\d .)\d{3}(?<!4242|4111|4000|5555)"  # These four begin the numbers of test cards.
    r"(?:(?:[ -]?\d{4}){3}|[ -]?\d{6}[ -]?\d{5})(?![\w-]| \d{4})"
)
_SEPARATOR = r"""[\s,;"'`|*-]{1,40}+(?:\d\d?[.)] )?"""


def find(text: str, letters: str, words: frozenset[str]) -> Iterator[Span]:
    """Search around the trigger words. `words` are those that are known to be in the text."""
    if any(_matches_near(words & _WALLET, _END_OF_PHRASE, text, letters, _REACH + _LONGEST_PHRASE)):
        phrases = _matches_near(words & _WALLET, _PHRASE, text, letters, _REACH + _LONGEST_PHRASE)
        yield from (phrase.span() for phrase in phrases if _is_wallet_phrase(phrase))
    if any(_matches_near(words & _CODES, _CODE_LABEL, text, letters, 5)):
        yield from _grouped_codes(text)
    for start, _ in places_of(words & _PINS, letters):
        if pin := compiled(_PIN).match(text, start):
            yield pin.span(1)
    yield from (card.span() for card in _matches_near(words & _CARDS, _CARD, text, letters, _REACH))


def _matches_near(words: frozenset[str], pattern: str, text: str, letters: str, reach: int) -> Iterator[re.Match[str]]:
    for stretch in stretches_around(text, sorted(places_of(words, letters)), reach) if words else ():
        yield from compiled(pattern).finditer(text, *stretch)


def _is_wallet_phrase(phrase: re.Match[str]) -> bool:
    """Whether a run of short words has few plurals and verb forms, and stands near a word that wallets use."""
    around = phrase.string[max(0, phrase.start() - _REACH) : phrase.end() + _REACH]
    words, inflected = compiled("[a-z]+").findall(phrase[0]), compiled(_INFLECTED).findall(phrase[0])
    return len(inflected) * 4 < len(words) and not _WALLET.isdisjoint(compiled("[a-z]+").findall(around.lower()))


def _grouped_codes(text: str) -> Iterator[Span]:
    """Yield the codes, written in groups such as `JBSW Y3DP EHPK 3PXQ`, that follow a label or another such code."""
    announced_until = -1
    for run in compiled(_GROUPS).finditer(text):
        if compiled(_CODE_LABEL).search(text, max(0, run.start() - _REACH), run.end()):
            announced_until = run.end()
        if run.start() <= announced_until and _is_grouped_code(run):
            yield run.span()
            announced_until = run.end() + 10  # Room for a comma, or for a line end and a number.


def _is_grouped_code(run: re.Match[str]) -> bool:
    """Whether two or more of the groups are no words. Fewer than four groups must be called a code and have a digit."""
    groups = re.split("[ -]", run[0])
    odd = [group for group in groups if not group.isalpha() or roughness(group) > 0.3]
    if len(odd) < 2 or compiled(_YEARS).fullmatch(run[0]) or is_placeholder(run[0]):
        return False
    is_called_a_code = "code" in run.string[max(0, run.start() - _REACH) : run.start()].lower()
    return len(groups) >= 4 or (is_called_a_code and any(map(str.isdigit, run[0])))


def find_siblings(text: str, spans: list[Span]) -> Iterator[Span]:
    """Find the values that follow a secret in a list and have its length and punctuation, as recovery codes do."""
    done = 0
    for start, end in sorted(spans):
        if end <= done or not 8 <= end - start <= JUDGED:
            continue
        shape, done = _shape(text[start:end]), end
        while gap := compiled(_SEPARATOR).match(text, done):
            value = compiled(r"[\w+/=-]*").match(text, gap.end(), gap.end() + JUDGED + 1)
            if not value or _shape(value[0]) != shape or not _is_listed_code(value[0]):
                break
            done = value.end()
            yield value.span()


def _is_listed_code(value: str) -> bool:
    return value.isdigit() or is_random(value.replace("-", ""), 8)


def _shape(value: str) -> str:
    return re.sub(r"[\w+/]", "x", value)
