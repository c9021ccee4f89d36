"""Finds a word that looks like a password or a token, near talk of passwords, tokens or logging in.

A word earns points in three ways, and is a secret if they add up to four:

- Its look gives 1 (`Harbour31`, `otter.canyon.lamp`, a UUID), 2 (`harbour2031`), 3 (`tr0mbone`) or 4 (`Winter2026!x`).
- Talk before or after it gives 2 if it is of that kind of secret, and otherwise 1.
- Its place gives 2 after an account, 1 where a value stands, and -1 where a product does. A name's place rules it out.
"""

import re
import string
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from recalld.privacy.secret_talk import stretches_around
from recalld.privacy.secret_values import (
    JUDGED,
    Cue,
    Mention,
    compiled,
    is_code,
    is_hex,
    is_location,
    is_mixed,
    is_noise,
    is_random,
    is_secret,
    is_uncommon,
    names_a_hash,
    roughness,
    wordset,
)
from recalld.privacy.spans import Span


class _Look(NamedTuple):
    points: int
    cue: Cue = Cue.PASSWORD


_ENOUGH = 4
_REACH = 100  # Characters on each side of a word that count as near.
_LONGEST_PASSWORD = 40
_LONGEST_GENERATED = 24  # A longer random word is a token or an id.

_CHARACTER = r"[A-Za-z0-9À-ɏ_!@#$%^&*?+~.-]"
_WORD = rf"(?<!{_CHARACTER})(?:(?<!/)[A-Za-z0-9+/]{{24,}}+={{0,2}}(?![\w@-]|\.\w)|{_CHARACTER}{{6,}}+)"
# For quick scans, a letter becomes "a", a digit "0", a symbol "!", a sign that joins words "-", and all else a space.
_CLASS_OF = {string.ascii_letters + "?": "a", string.digits: "0", "!@#$%^&*": "!", "_+~./=-": "-"}
_CLASSES = "".join(next((v for k, v in _CLASS_OF.items() if chr(code) in k), " ") for code in range(256)).encode()
_MIXED = re.compile(rb"0(?:(?<=a0)|a|(?<=aaa-0))|!(?<=a!)a(?!a*+-aaa? )")  # But not an email address.
_LONG = re.compile(b"a" * 16)  # A token can happen to have no digit.
_JOINED = re.compile(rb"-(?<=aaa-)a{3,}+-aaa")
_WITH_SYMBOL = re.compile(rb"!(?:(?<=[a0]!)(?!!(?:a|-? |\Z))|a{3,20}+0)")  # Not Markdown's emphasis.

# What a word looks like.
_NAME = r"""(?x)
    [#$@&!%+.~-] | HEAD | .*(?: %[2-7][0-9A-F] | %\w% | \*\* | && | __ | a-z | \.\* | \*[a-z]+\. )  # Code.
  | .*\$\d$  # A name that a bundler has numbered.
  | .*(?: @[\^~v]?\d\d?(?:\.|$|[a-z]{4}) | \d\.\d | (?:[a-z]V|[-_.]v)\d+$ | [a-z]{3}V\d[A-Z][a-z] )  # A version.
  | (?i: pr|mr|gh|issue|bug|ticket|order|build|run )\#\d | [a-z-]+\#\d{1,5}$  # A reference to an issue,
  | .*(?: \#L\d | -\# ) | \w+\#[a-z_]+\d?[?!]?$ | \w+!\$?[A-Z]{1,2}\$?\d{1,3}$  # a line, a method or a cell.
  | [a-z][a-z.-]*\d*@[\w-]+-\w+$ | .*@[\w-]+\.[a-z]  # An account on a host.
  | [A-Z\d_&-]+$ | [\da-f-]+$  # A constant or a hash.
  | [a-z]+[-_](?:[a-z]+[-_])*(?=[a-z]{0,9}\d)(?:[\da-f]{6,}\b|\w{0,9}[A-Z]\w*$) | GHSA-  # An id with a prefix.
  | (?: .*[-_.] | .*[a-z](?=[A-Z]) )?  # A technical term, alone or as a part.
    (?i: u?int|float|utf|sha|md|base|aes|rsa|ed|x|o?auth|web|https?|ipv|argon|pbkdf|s|ec|py|python|win|arm )
    \d+(?:sum)?(?![a-z\d])
  | .*(?: \b(?i:e2e|i18n|a11y|l10n|k[38]s|p2p|b2b|2fa|log4j|neo4j|web3|secp\d) | [a-z](?:32|64|128|25[56]|365|512)$ )
  | (?: [a-z]{3,}2[a-z] | [A-Za-z][a-z]{2,}2[A-Z] ) (?:[a-z]{2,}|[A-Z]{2,})$  # A converter, such as `json2yaml`.
"""
_PLAIN_WORDS = r"[a-z]{16,40}|[a-z]{3,12}([-_.])[a-z]{3,12}(?:\1[a-z]{3,12}){1,4}"  # Run together, or joined.
_SYMBOL = "[!@#$%^&*]"
_ALL_KINDS = r"(?=.{8})(?=\D*+\d)(?=[^A-Z]*+[A-Z])(?=[^a-z]*+[a-z])"
# Words, numbers, ranges and files need no closer look.
_NOT_MIXED = r"[A-Za-z]{0,15}(?:[-_.][A-Za-z]{0,23})*$|[^A-Za-z]*$|.*\.(?:\.|[a-z]{1,4}$)"
_STRONG = rf"(?=.*\d)(?!%|.*%[2-7][0-9A-F])(?=.{{10,40}}$)[A-Za-z\d]*+(?:{_SYMBOL}++[A-Za-z\d]*+)+$"  # No URL escape.
_PASSWORD_LOOKS = {
    4: rf"{_ALL_KINDS}(?![A-Za-z]+\d+!$|\d+\$).*[!@#$%&]",
    3: rf"""(?x)
        .*(?: [A-Za-z][013457]{{1,2}}[a-z]{{2}} | [A-Za-z]00[a-z] )  # Digits in the place of letters.
      | .*(?: [A-Za-z]{{2}}[!$%^*][A-Za-z\d] | [A-Za-z]{{2}}[@#&]\d{{3}} | \d{_SYMBOL} )
      | [A-Za-z]{{3,}}[-_.][A-Z][a-z]{{2,}}(?:[-_.][A-Za-z]+)*[-_.]?\d+$  # Words with capitals, then a number.
    """,
    2: rf"""(?x)
        [A-Za-zÀ-ɏ]{{4,}}\d{{3,6}}$ | [a-zÀ-ɏ][A-Za-zÀ-ɏ]{{3,}}\d\d$ | (?:[A-Z][a-z]{{2,}}){{2,}}\d\d$
      | .*(?: [A-Za-z]\d{{1,2}}[A-Za-z][a-z] | [A-Za-z]{_SYMBOL}[A-Za-z\d] | [A-Z][a-z]{{2,}}[-_.]\d\d )
      | .*[A-Za-z]{{3}}[-_.][A-Za-z]{{3,}}[-_.]\d\d+$
    """,
    1: r"(?![a-z]+(?:[-_.][a-z]+)+\d$|.*password\d$)(?=.{7}).*\d",  # Any other with a digit, but no numbered name.
}

# What stands around it. These patterns are for text in lower case.
_QUOTE = """['"`*]{0,2}"""
_BEFORE_IN_CODE = r"(?:[\w.~/]/|\\|::|\$\{|<|\barn:\S*)\Z"
_AFTER_IN_CODE = r"/[\w.]|[(=\[]|:[\w:/~]"
_AFTER_ACCOUNT = rf"""(?x)
    (?: (?: \w@[\w.-]+ | \b(?:admin|root|administrator)
          | \b(?:as|with|user(?:name)?|login|creds|credentials|are)(?::|\ is)?\ (?!is\ ){_QUOTE}[\w.@\\-]+
        ) {_QUOTE} (?: ,?\s{{1,4}} | \ ?[:/|+]\ ? | \ \( | \ (?:and|with|using)[ ] )
      | \b(?:(?:log|sign)\ ?in|unlocks?|(?:en|de)crypt)\ (?:\w+\ ){{0,3}}with[ ]
    ) {_QUOTE} \Z
"""
_VALUE_SIGN = r"""(?:[:=>|→：—]|\w['"`]? /|[(,] ?b?['"]| -[pwa]|[^\0-ɏ]) ?b?['"`*“«]{0,2}\Z"""
_CALLED_SO = (
    r"""['"`*]{0,2},? \(?(?:is|as|<-|=|(?:that|which|it)(?:'s| is)) (?:[\w-]+ ){1,3}(?:pass|pw|token|key|secret)"""
)
_LINKS = wordset("is was be are both to now by still ist lautet est c'est es é è là är er")  # Talk must come first.
_HANDS_OVER = wordset("""
    it it's its use try type typed enter paste pasted put take takes me this go value body echo printf
""")
_BEFORE_PRODUCT = wordset("uses using and or the a an")
_BEFORE_NAME = wordset("""
    user username name host hostname server database db branch namespace ssid table file version id pod bucket cluster
    image tag repo project account plan called named commit as for of in on at into under from via see since -u -h -d
""")
_NAME_PLACE = r"""(?x)
    (?: \b(?:ssh|connect|go|in|field|(?:switch|move|deploy|push|revert)\w*(?:\ \w+){0,3})\ to[ ]
      | the\ wi-?fi\ is[ ] | connect\(['"] | \w-\w+= ) \Z
"""
# Between the talk and a word, one of these says that the word is something else.
_SOMETHING_ELSE = (
    r"(?i)(?<![a-z])(?:commit|sha\d*|hash\w*|digest|checksum|fingerprint|id|uuid|request|trace|session|branch|file|"
    r"version|rev|issue|ticket|address|public|policy|format|pattern|algorithm|lib|library|field|column|whose|"
    r"manager|коммит\w*|хеш\w*)\b"
)


def find(text: str, narrow: bytes, mentions: list[Mention]) -> Iterator[Span]:
    """Judge the words with a digit or a symbol that are near a mention, and elsewhere those that may need no talk.

    `narrow` is the text with a byte for each character.
    """
    classes = narrow.translate(_CLASSES)
    runs = []
    if _WITH_SYMBOL.search(classes):
        runs += [run for run in _runs(classes, _WITH_SYMBOL, 0, len(text)) if compiled(_ALL_KINDS).match(text, *run)]
    if mentions:
        signs = (_MIXED, _LONG) if _LONG.pattern in classes else (_MIXED,)
        for stretch in stretches_around(text, mentions, _REACH):
            for sign in signs:
                runs += _runs(classes, sign, *stretch)
        if of_passwords := [mention for mention in mentions if mention.cue is Cue.PASSWORD]:
            for stretch in stretches_around(text, of_passwords, _REACH):
                runs += _runs(classes, _JOINED, *stretch)
    for run in dict.fromkeys(runs):
        for match in compiled(_WORD).finditer(text, *run):
            word = match[0].rstrip(".?")
            word = word.strip("*").rstrip(".") if word.startswith("*") else word.removesuffix("**")  # Markdown.
            if look := _look_of(word[:JUDGED]):
                start = match.start() + match[0].index(word)
                if _is_confirmed(look, text, start, start + len(word), mentions):
                    yield start, start + len(word)


def _runs(classes: bytes, sign: re.Pattern[bytes], done: int, limit: int) -> Iterator[Span]:
    """Yield the runs without a space in which `sign` is found."""
    while found := sign.search(classes, done, limit):
        start = max(done, classes.rfind(b" ", done, found.start()) + 1)
        space = classes.find(b" ", found.start(), limit)
        done = space if space >= 0 else limit
        yield start, done


@lru_cache(maxsize=1024)
def _look_of(word: str) -> _Look | None:
    if compiled(_PLAIN_WORDS).fullmatch(word) and roughness(word) < 0.4:
        return _Look(1) if _is_made_of_rare_words(word) else None
    if compiled(_NOT_MIXED).match(word):
        return None
    if compiled(_STRONG).match(word) and is_noise(word):
        return _Look(4)
    if _is_generated(word):
        return _Look(3)
    if is_hex(word):  # Commits, checksums and ids look the same, but seldom have just 32 digits.
        return _Look(2 if len(word) == 32 else 1, Cue.TOKEN) if len(word) >= 32 and not is_location(word) else None
    if not compiled(_SYMBOL).search(word) and is_random(word, 18 if word.isupper() else 16) and roughness(word) >= 0.4:
        return _Look(2, Cue.TOKEN) if is_secret(word, Cue.TOKEN) and not is_code(word) else None
    points = next((points for points, pattern in _PASSWORD_LOOKS.items() if compiled(pattern).match(word)), 0)
    if not points or len(word) > _LONGEST_PASSWORD or sum(map(str.isalpha, word)) < 3 or compiled(_NAME).match(word):
        return None
    # With `_` or `.` it would pass for code.
    return _Look(points) if is_mixed(re.sub("[_.]", "-", word)) and is_secret(word, Cue.PASSWORD) else None


def _is_made_of_rare_words(word: str) -> bool:
    """Whether it is one long uncommon word, or joins two such words. A name in source code seldom has more than one."""
    parts = re.split("[-_.]", word)
    if is_location(word) or compiled("pass|secret|token").search(word):
        return False
    return sum(map(is_uncommon, parts)) >= min(len(parts), 2)


def _is_generated(word: str) -> bool:
    """Whether it is random letters of both cases and digits, perhaps in groups, as a password manager makes them."""
    plain = word.replace("-", "") if compiled(r"(?!GHSA)(?:\w{4,6}-){2,}\w{4,6}$").match(word) else word
    has_both_cases = not (plain.islower() or plain.isupper())
    if not (plain.isalnum() and has_both_cases and len(plain) < _LONGEST_GENERATED):
        return False
    return is_random(plain, 8) and is_mixed(plain) and (roughness(plain) >= 0.6 or not compiled(_NAME).match(word))


def _is_confirmed(look: _Look, text: str, start: int, end: int, mentions: list[Mention]) -> bool:
    """Whether the talk around a word and its place add enough to its look."""
    before, after = text[max(0, start - _REACH) : start].lower(), text[end : end + _REACH].lower()
    if compiled(_AFTER_IN_CODE).match(after):
        return False
    is_in_code = before[-1:] not in " \n" and _ends_with(_BEFORE_IN_CODE, before)
    if is_in_code and not _ends_with(_AFTER_ACCOUNT, before):
        return False
    if look.points >= _ENOUGH:
        return True
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    stands_alone = not (line_before + line_after).strip(" \t\r>*`'\"-")
    if not stands_alone:  # Only a word with a line to itself takes its meaning from the lines around it.
        before, after = line_before, line_after
    earlier = mentions[bisect_left(mentions, (start - len(before),)) : bisect_left(mentions, (start,))]
    later = mentions[bisect_left(mentions, (end,)) : bisect_left(mentions, (end + len(after),))]
    if not (earlier or later):
        return False
    talk = 1
    if telling := [mention for mention in (*reversed(earlier), *later) if mention.cue >= look.cue]:
        between = text[telling[0].end : start] or text[end : telling[0].start]
        talk = 1 if compiled(_SOMETHING_ELSE).search(between) else 2
    if look.cue is Cue.TOKEN and (talk == 1 or names_a_hash(text, start)):
        return False
    if stands_alone:
        is_line_of_base64 = compiled("[a-z0-9+/]{60}").search(f"{before[-70:]} {after[:70]}")
        return look.points + talk + 1 >= _ENOUGH and not (is_line_of_base64 or _may_be_commit(text[start:end]))
    place = _points_for_place(before, after, text[earlier[-1].end : start] if earlier else None, talk)
    if not place:
        place = _points_for_weak_place(look, text[start:end], before, talk_comes_first=bool(earlier))
    return look.points + talk + place >= _ENOUGH


def _points_for_place(before: str, after: str, since_talk: str | None, talk: int) -> int:
    """`since_talk` is the text from the last mention to the word, if there is one before it."""
    *_, noun, last = "", "", *compiled(r"[\w'-]+").findall(before[-40:].rstrip("'"))
    if not before.rstrip("'\"`*:= ").endswith(last):
        last = ""
    if _ends_with(_NAME_PLACE, before) or last.removeprefix("--") in _BEFORE_NAME:
        return -_ENOUGH
    if last == "is" and noun in _BEFORE_NAME and (talk == 1 or since_talk is None):
        return -_ENOUGH  # "The host is …", but not "the password for the host is …".
    if _ends_with(_AFTER_ACCOUNT, before):
        return 2
    if last in _HANDS_OVER or noun == "one" or _ends_with(_VALUE_SIGN, before) or compiled(_CALLED_SO).match(after):
        return 1
    if since_talk is not None and (last in _LINKS or not since_talk.strip(" \t'\"`")):
        return 1
    return -1 if last in _BEFORE_PRODUCT else 0


def _points_for_weak_place(look: _Look, word: str, before: str, *, talk_comes_first: bool) -> int:
    """After a comma, a bracket or "with", only a word that is unlike a product and a commit earns a point."""
    is_set_off = before.rstrip("'\"`").endswith((", ", "(", "- "))
    if look.cue is Cue.PASSWORD:
        return 1 if is_set_off and look.points > 1 and word.isalnum() and word.islower() else 0
    if (is_set_off or before.endswith((" with ", " using "))) and not _may_be_commit(word):
        return 1
    return 0 if talk_comes_first else -1  # The noun before it says what it is the id of.


def _may_be_commit(word: str) -> bool:
    return len(word) == 40 and is_hex(word)


def _ends_with(pattern: str, before: str) -> bool:
    return bool(compiled(pattern).search(before, max(0, len(before) - 60)))
