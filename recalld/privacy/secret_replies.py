"""Finds a secret that the user sends alone, because the model has just asked for it."""

from collections.abc import Callable

from recalld.privacy.secret_values import MARK, SHORT_COMMIT, compiled, is_mixed
from recalld.text.sentences import sentences

_REQUEST = 400  # Characters at the end of the model's message.
_LONGEST = 300


def is_requested_secret(request: str, reply: str, clean: Callable[[str], str]) -> bool:
    """Whether `reply` is one word that `clean` would remove if it followed a clause of the last question."""
    word = reply.strip().strip("`'\"") if len(reply) <= _LONGEST else ""
    if len(word.split()) != 1 or not is_mixed(word) or compiled(SHORT_COMMIT).match(word):
        return False
    said = [sentence.strip(" *") for sentence in sentences(request[-_REQUEST:])]
    asking = [sentence for sentence in said if sentence.endswith(("?", "？", ":"))] or said
    clauses = asking[-1].rstrip("?？.:").split(", ") if asking else ()
    return any(clean(f"{clause}: {word}").endswith(MARK) for clause in clauses)
