"""Finds a secret that the user sends alone, because the model has just asked for it."""

from collections.abc import Callable

from recalld.privacy.secret_values import MARK, SHORT_COMMIT, compiled, is_mixed
from recalld.text.sentences import sentences

_REQUEST = 400  # Characters at the end of the model's message.
_LONGEST = 300
_ASKS_FOR_IT = r"(?i)\b(?:what is|what's|paste|provide|send|send me|share|give me|enter) it\b"


def requested_secret(request: str, reply: str, clean: Callable[[str], str]) -> str:
    """Return `reply` if it is one word that `clean` would remove after a clause of the last question; else nothing."""
    word = reply.strip().strip("`'\"") if len(reply) <= _LONGEST else ""
    if len(word.split()) != 1 or not is_mixed(word) or compiled(SHORT_COMMIT).match(word):
        return ""
    said = [sentence.strip(" *") for sentence in sentences(request[-_REQUEST:])]
    last = max((n for n, sentence in enumerate(said) if sentence.endswith(("?", "？", ":"))), default=len(said) - 1)
    first = last - 1 if last > 0 and compiled(_ASKS_FOR_IT).search(said[last]) else last  # The one before names it.
    clauses = (clause for sentence in said[first : last + 1] for clause in sentence.rstrip("?？.:").split(", "))
    return word if any(clean(f"{clause}: {word}").endswith(MARK) for clause in clauses) else ""
