"""Finds a password of ordinary words, which only a sentence that states it can give away."""

import re
from collections.abc import Iterator

from recalld.privacy.secret_values import compiled, is_placeholder, wordset
from recalld.privacy.spans import Span
from recalld.text.words import STOP_WORDS

WORDS = wordset("password passphrase passcode pass pw pwd security")

# The password ends its clause, which "the password is stored in the vault" does not.
_STATED = r"""(?x)
    (?: (?i: \bpass(?:word|phrase|code)? | \bpwd? | security\ answer )
        (?: \ (?:for|to|on|of) (?:\ [\w.-]{1,20}){1,4}? )?
        (?: \ is:?\ (?:just\ |still\ |now\ |literally\ )? | ,?\ (?:enter|type)[ ] | (?<=phrase):[ ] | (?<=key):[ ] )
      | \b(?: with\ the | (?:user(?:name)?|login|as)\ [\w.@-]{1,40},?(?:\ and|\ with)? )\ (?:pass(?:word)?|pwd?)[ ]
    )
    ( [A-Za-z]{2,20} (?:[ -][a-z]{2,20}){0,6}? )
    (?= [,;)\r\n] | \.(?!\S) | \Z | \ (?:and|if|but|so|for|btw)\b | \ [(—-] )
"""
# A word that describes a password or names something about it, by its ending or from a list.
_DESCRIBES = r"\w*(?:[^e]ed|ing|ly|[ai]ble|ive|ful|less|[ea]nt|[ai]l|ic|ous|ory|ary|ion|ity|text)$"
_QUALITIES = wordset("""
    weak strong short long fine good bad okay right safe unsafe secure insecure blank gone lost known shown sent kept
    set unique random simple complex easy hard old new stale public private clear ready done broken stolen forgotten
    written given taken chosen below above elsewhere somewhere nowhere inside already always never case too enough one
    two three four five six eight twelve lowercase uppercase overkill mine yours next first last slow fast clean green
    complete open opt part whatever read-only write-only garbage field fields input reset hash hashes policy form
    prompt manager change check rules column page flow screen grant auth login length strength
""")


def find(text: str) -> Iterator[Span]:
    for stated in compiled(_STATED).finditer(text):
        if _is_chosen(stated[1]):
            yield stated.span(1)


def _is_chosen(value: str) -> bool:
    """Tell "the password is sunshine" from "the password is wrong" and "the password is not set"."""
    words = re.split("[ -]", value.lower().removeprefix("my "))
    if len(value) < 4 or is_placeholder(words[0]) or value.lower() in _QUALITIES or not STOP_WORDS.isdisjoint(words):
        return False
    if len(words) >= 4 and "-" in value:
        return True
    return not any(word in _QUALITIES or compiled(_DESCRIBES).match(word) for word in (words[0], words[-1]))
