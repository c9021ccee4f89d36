"""Finds a secret that the user sends alone, because the model has just asked for it."""

from collections.abc import Callable, Iterator

from recalld.privacy.secret_values import MARK, SHORT_COMMIT, compiled, is_mixed
from recalld.text.sentences import sentences

_REQUEST = 400  # Characters at the end of the model's message.
_LONGEST = 300
_ENDS = ("?", "？", ":")
_LABEL_WORDS = 4  # A question this short, such as "Password?", names what it asks for.
_VERB = r"(?i)\b(?:what is|what's|needs?|paste|provide|send(?: me)?|share|give me|tell me|enter) "
_ASKS_FOR_IT = _VERB + r"it\b"
_ASKED_FOR = _VERB + r"(.+?)(?=[,;(]| (?:for|of|in|on|to|from|with|that|and|so|here|you|I)\b|$)"
_ASKED_FOR += r"|\b(?:which|what) (\w+(?: key)?)"


def requested_secret(request: str, reply: str, clean: Callable[[str], str]) -> str:
    """Return `reply` if it is one word that `clean` would remove after the name of what was asked for; else nothing."""
    word = reply.strip().strip("`'\"") if len(reply) <= _LONGEST else ""
    if len(word.split()) != 1 or not is_mixed(word) or compiled(SHORT_COMMIT).match(word):
        return ""
    return word if any(clean(f"{name}: {word}").endswith(MARK) for name in _asked_for(request)) else ""


def _asked_for(request: str) -> Iterator[str]:
    """Yield the things that a message's last question, or else its last sentence, asks to be given."""
    said = [sentence.strip(" *") for sentence in sentences(request[-_REQUEST:])]
    last = max((n for n, sentence in enumerate(said) if sentence.endswith(_ENDS)), default=len(said) - 1)
    first = last - 1 if last > 0 and compiled(_ASKS_FOR_IT).search(said[last]) else last  # The one before names it.
    for sentence in said[first : last + 1]:
        words = sentence.rstrip("?？.:")
        if sentence.endswith(_ENDS) and len(words.split()) <= _LABEL_WORDS:
            yield words
        yield from map("".join, compiled(_ASKED_FOR).findall(words))
