"""Finds a password that a sentence states. It need not look like one: it may be digits or ordinary words.

A sentence that says outright what the password is can give any word but one that describes it. After looser talk, only
a phrase in quotes counts, or a word that programmers seldom use.
"""

import re
from collections.abc import Iterator

from recalld.privacy import secret_talk
from recalld.privacy.secret_values import Cue, Mention, compiled, is_hex, is_mixed, is_placeholder, is_uncommon, wordset
from recalld.privacy.spans import Span
from recalld.text.words import STOP_WORDS

_COMPOUND = 9  # After a weak link, a plain word must have this many letters, as two words run together do.

# What follows the word "password" in such a sentence. Plain words must end their clause, which "the password is stored
# in the vault" does not.
_LINK = r"""
    (?: (?: ,?\ (?:for|to|on|of|I|you|we|they|which|got) (?:\ [\w.-]{1,20}){0,5}? )?
        (?: (?: 's | \ (?:is|are|was|(?:should|will)\ be):? | [,?.]\ it's | ,?(?:\ just)?\ (?:enter|type)
              | (?<=phrase): | (?<=key): | (?<=pw): )
            (?: \ (?:just|still|now|both|literally) )? [ ]
          | (?P<foreign> \ ?[^\0-~]{1,3}[ :]{0,2} | \ (?:ist|lautet|est|es):?[ ] )
          | (?P<colon> (?<!pass):[ ] )
          | (?P<to> \ (?:to|as)[ ] ) )
      | (?P<space> [ ] ) )
"""
_PLAIN = r"[A-Za-z]{2,30} (?:[ -][a-z]{2,20}){0,6}?"
_CLAUSE_END = r"[,;)\r\n] | \.(?!\S) | \Z | \ [(—-] | \ (?:and|or|if|but|so|for|btw|when|now|I|instead|though|then)\b"
_STATED = rf"""(?x) {_LINK}
    (?: ["'`“] (?P<quoted> [^"'`”\n]{{4,200}} ) ["'`”] | (?P<plain> {_PLAIN} ) (?={_CLAUSE_END})
      | (?P<odd> (?![(\["'`]|[a-z]+:) (?=[A-Za-z]*+[!-@\[-`]) [!-~]{{5,}} (?<![.,;:?)"'`*]) ) )
"""
# The words before "password" that make a space link enough, or "to", and those that state the password first.
_INTRODUCED = r"(?i)\b(?:with the|(?:user(?:name)?|login|as):? (?!the )[\w.@-]{1,40},?(?: and| with)?) \Z"
_OFFERED = r"(?i)\b(?:with|using|try) \Z"
_CHANGED = r"(?i)\b(?:set|reset|changed?)\b"
_STATED_FIRST = r"""(?x) (?: \A | [\n,.]\ ? | \b(?:[uU]se|type|enter|try)[ ] ) (?: ([a-z]{9,30}) | "([a-z -]{8,50})" )
    \ (?:is|as|when\ it\ asks\ for)\ (?:the|my)\ (?:\w+\ )? \Z
"""
_ONLY_ABOUT_PASSWORDS = wordset("sudo wpa protected secret creds credentials")
# A word that describes a password or names something about it, by its ending or from a list.
_DESCRIBES = r"\w*(?:[^e]ed|ing|[^f]ly|[ai]ble|ive|ful|less|[ea]nt|[ai]l|ic|ous|[aeo]ry|ment|[ae]nce|ion|ity|text)$"
_QUALITIES = wordset("""
    weak strong short long fine good bad okay right safe unsafe secure insecure blank gone lost known shown sent kept
    set unique random simple complex easy hard old new stale public private clear ready done broken stolen forgotten
    written given taken chosen below above elsewhere somewhere nowhere inside already always never case too enough one
    two three four five six eight twelve lowercase uppercase overkill mine yours next first last slow fast clean green
    complete open opt part whatever read-only write-only garbage field fields input reset hash hashes policy form
    prompt manager change check rules column page flow screen grant auth login length strength
""")

# The looser talk. It must be in English or in a script other than Latin: in German, say, every word is uncommon.
_PASSWORD_WORD = r"pass(?:word|phrase|code)|pw|[^\0-ɏ]+"
_NOUN = r" ([a-z]{3,20})(?: [a-z]{2,20})? (?:is|was|should|will)\b"  # "The password manager is …" names no password.
_REACH = 100  # Characters after the talk.
_QUOTED_PHRASE = r""".{0,60}?\b(?i:use|try|type|enter|it's) ["'`“]((?:[a-z]{2,20}[ -]){2,7}[a-z]{2,20})["'`”]"""
_VALUE = r"""(?= ["'`(]? (?P<word> (?:(?<=is\ )[A-Z]|[a-z]) [a-z]{5,29}+ ) (?! [\w(\[=/:@*-] | \.\w | '\w ) )"""
_LONG = rf"(?=[a-z]{{{_COMPOUND}}})"
_AFTER_ACCOUNT = rf"(?x) (?: \b(?:as|use|with|is|are) | : ) \ [\w.@-]+ \ /[ ] {_LONG} {_VALUE}"
# For the text after the talk. The first line has the strong links, and the second the weak ones.
_AFTER_TALK = rf"""(?x)
    (?: (?: \A\ (?:=|->|=>|to) | \b(?:is|was|be|it's|(?:set|reset|changed)\ to) | \A's ) (?:\ (?:just|still|now))? [ ]
      | (?: \A[:?]? | \A,?(?:\ just)?\ (?:use|type|enter|try) | [^\0-ɏ]:? ) [ ] (?= ["'`(] | {_LONG} ) )
    {_VALUE}
"""


def find(text: str, mentions: list[Mention]) -> Iterator[Span]:
    for start, end, cue in mentions:
        if cue is Cue.TOKEN:
            continue
        word = text[start:end].lower()
        if word in ("pass", "answer") or (cue is Cue.PASSWORD and word not in _ONLY_ABOUT_PASSWORDS):
            if (stated := compiled(_STATED).match(text, end)) and _is_password(stated, start):
                yield stated.span(stated.lastindex or 0)
            elif compiled(f"(?x){_CLAUSE_END}").match(text, end):
                first = compiled(_STATED_FIRST).search(text, max(0, start - 80), start)
                if first and _is_chosen(first[1] or first[2]):
                    yield first.span(first.lastindex or 0)
        if cue is Cue.PASSWORD and compiled(_PASSWORD_WORD).fullmatch(word):
            following = compiled(_NOUN).match(text, end)
            if not following or following[1] in STOP_WORDS:
                yield from _uncommon_words(_AFTER_TALK, text, end)
                if (phrase := compiled(_QUOTED_PHRASE).match(text, end)) and _is_chosen(phrase[1]):
                    yield phrase.span(1)
        elif " / " in text[end : end + 50]:
            yield from _uncommon_words(_AFTER_ACCOUNT, text, max(0, start - 6))


def _uncommon_words(place: str, text: str, start: int) -> Iterator[Span]:
    """Yield the uncommon words that stand in such a `place`, from `start` to the end of its sentence."""
    sentence = text[start : start + _REACH].partition("\n")[0].partition(". ")[0]
    for value in compiled(place).finditer(sentence):
        word = value["word"].lower()
        if is_uncommon(word) and word not in secret_talk.WORDS and _is_chosen(word) and value.end("word") < _REACH:
            yield start + value.start("word"), start + value.end("word")


def _is_password(stated: re.Match[str], start: int) -> bool:
    text, value = stated.string, stated[stated.lastindex or 0]
    before = text[max(0, start - 60) : start]
    if stated["to"] and not compiled(_CHANGED).search(before[-30:] + text[start : stated.start("to")]):
        return False
    is_unlinked = bool(stated["space"]) and not compiled(_INTRODUCED).search(before)
    if stated["odd"]:
        if value.isdigit():
            return len(value) >= 6 and not (is_unlinked and text[start : stated.start()] == "pass")
        return is_mixed(value) and not (is_unlinked and is_hex(value))
    if stated["foreign"] or (is_unlinked and not compiled(_OFFERED).search(before)):
        return False
    if stated["quoted"] and text.endswith("phrase", 0, stated.start()):
        return not is_placeholder(value)
    if stated["colon"] and not (value.islower() and before.endswith(" ") and text.startswith(" ", stated.end())):
        return False  # As in source code, where it is a variable or a type.
    if (is_unlinked or stated["to"] or stated["colon"]) and not (value.isalpha() and len(value) >= _COMPOUND):
        return False
    return _is_chosen(value)


def _is_chosen(value: str) -> bool:
    """Tell "the password is sunshine" from "the password is wrong" and "the password is not set"."""
    words = re.split("[ -]", value.lower().removeprefix("my "))
    if len(value) < 4 or value.lower() in _QUALITIES or not STOP_WORDS.isdisjoint(words):
        return False
    may_have_verb = any(word.endswith(("s", "ed")) for word in words[1:])
    if is_placeholder(words[0]) and (len(words) < 4 or may_have_verb):
        return False
    if len(words) >= 4 and "-" in value:
        return True
    return not any(word in _QUALITIES or compiled(_DESCRIBES).match(word) for word in (words[0], words[-1]))
