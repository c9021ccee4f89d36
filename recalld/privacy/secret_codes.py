"""Finds the secrets that are made for people to copy: wallet phrases, 2FA seeds, recovery codes, PINs and cards."""

import re
from collections.abc import Iterator

from recalld.privacy.secret_talk import places_of, stretches_around
from recalld.privacy.secret_values import compiled, is_placeholder, roughness, wordset
from recalld.privacy.spans import Span

_WALLET = wordset("wallet seed mnemonic phrase recovery metamask phantom ledger trezor keplr restore words testnet")
_CODES = wordset("fa mfa otp totp authenticator seed recovery backup bitlocker licence license activation password")
_PINS = wordset("pin passcode door alarm unlock gate")
_CARDS = wordset("card creditcard visa mastercard amex cvc cvv exp")
WORDS = _WALLET | _CODES | _PINS | _CARDS

_REACH = 100  # Characters before a value in which something must say what it is.
_PHRASE = r"[a-z](?<![\w-].)[a-z]{2,7}+(?:,?\s{1,4}(?:\d\d?[.):]? {1,3})?[a-z]{3,8}+(?![\w-])){11,}+"
_PHRASE_WORDS = 12
_LONGEST_PHRASE = 320  # Characters in 24 numbered words.
# No wallet's list of words has these, and few sentences of twelve words lack them all.
_GRAMMAR = wordset("""
    the and for with from are was were not but has had its our your their which would should could been being does
    than these those them here how why who phrase words mnemonic
""")
_CODE_LABEL = (
    r"(?i)\b(?:2fa|mfa|t?otp|authenticator|seed|bitlocker|(?:recovery|backup|licen[cs]e|activation)[ _](?:code|key)s?|"
    r"app[ _]password)(?![a-z])"
)
_GROUPS = r"(?<![\w/.-])[A-Za-z0-9]{4,6}+(?:[ -][A-Za-z0-9]{4,6}+(?![\w/]))++(?!-)"
_PIN = (
    r"(?i)\b(?:pin|passcode|(?:door|alarm|unlock|gate) code)(?: (?:code|number))?"
    r"(?: (?:for|on|of|to)(?: [\w-]{1,20}){1,4}?)?(?: is:?|:|,? (?:that|it)'s) [`'\"]?(\d{4,10})(?![\w-]|\.\d)"
)
_CARD = (
    r"[3-6](?<![\w.-].)(?<!\d .)\d{3}(?<!4242|4111|4000|5555)"  # These four begin the numbers of test cards.
    r"(?:(?:[ -]?\d{4}){3}|[ -]?\d{6}[ -]?\d{5})(?![\w-]| \d{4})"
)


def find(text: str, letters: str, words: frozenset[str]) -> Iterator[Span]:
    """Search around the trigger words. `words` are those that are known to be in the text."""
    for run in _matches_near(words & _WALLET, _PHRASE, text, letters, _REACH + _LONGEST_PHRASE):
        yield from _wallet_phrases(text, run)
    if any(_matches_near(words & _CODES, _CODE_LABEL, text, letters, 5)):
        yield from _grouped_codes(text)
    for start, _ in places_of(words & _PINS, letters):
        if pin := compiled(_PIN).match(text, start):
            yield pin.span(1)
    yield from (card.span() for card in _matches_near(words & _CARDS, _CARD, text, letters, _REACH))


def _matches_near(words: frozenset[str], pattern: str, text: str, letters: str, reach: int) -> Iterator[re.Match[str]]:
    for stretch in stretches_around(text, sorted(places_of(words, letters)), reach) if words else ():
        yield from compiled(pattern).finditer(text, *stretch)


def _wallet_phrases(text: str, run: re.Match[str]) -> Iterator[Span]:
    """Yield the stretches of a run of short words that have twelve of them without any grammar."""
    around = text[max(0, run.start() - _REACH) : run.end() + _REACH]
    if _WALLET.isdisjoint(compiled("[a-z]+").findall(around.lower())):
        return
    stretches: list[list[re.Match[str]]] = [[]]
    for word in compiled("[a-z]+").finditer(text, *run.span()):
        if word[0] in _GRAMMAR:
            stretches.append([])
        else:
            stretches[-1].append(word)
    for stretch in stretches:
        plurals_and_verbs = sum(bool(compiled(r"[^sua]s$|[^e]ed$|...ing$").search(word[0])) for word in stretch)
        if len(stretch) >= _PHRASE_WORDS and plurals_and_verbs * 4 < len(stretch):
            yield stretch[0].start(), stretch[-1].end()


def _grouped_codes(text: str) -> Iterator[Span]:
    """Yield the codes, written in groups such as `JBSW Y3DP EHPK 3PXQ`, that follow a label or another such code."""
    announced_until = -1
    for run in compiled(_GROUPS).finditer(text):
        if compiled(_CODE_LABEL).search(text, max(0, run.start() - _REACH), run.end()):
            announced_until = run.end()
        if run.start() <= announced_until and (code := _code_in(text, run)):
            yield code
            announced_until = run.end() + 10  # Room for a comma, or for a line end and a number.


def _code_in(text: str, run: re.Match[str]) -> Span | None:
    """Return the groups of a run from the first to the last that is no word, if they are all of one length."""
    groups = list(compiled(r"\w+").finditer(text, *run.span()))
    odd = [place for place, group in enumerate(groups) if not group[0].isalpha() or roughness(group[0]) > 0.3]
    if len(odd) < 2:
        return None
    first, last, length = odd[0], odd[-1], len(groups[odd[0]][0])

    def fits(place: int) -> bool:
        return 0 <= place < len(groups) and len(groups[place][0]) == length

    while fits(first - 1):  # A random group can look like a word.
        first -= 1
    while fits(last + 1):
        last += 1
    start, end = groups[first].start(), groups[last].end()
    is_short_code = any(map(str.isdigit, text[start:end])) and "code" in text[max(0, start - _REACH) : start].lower()
    is_years = bool(compiled(r"(?:(?:19|20)\d\d[ -]?)+").fullmatch(text, start, end))
    is_code = (last - first >= 3 or is_short_code) and not is_years
    is_even = all(map(fits, range(first, last + 1)))
    return (start, end) if is_code and is_even and not is_placeholder(text[start:end]) else None
