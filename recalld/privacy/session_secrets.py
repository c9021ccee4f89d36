"""Finds the secrets that only their session shows to be secrets.

One is a word that the user sends alone, because the model has just asked for it. The other is a secret that comes back
later, where nothing around it shows what it is.
"""

import re
from collections.abc import Callable, Iterator

from recalld.privacy.redact import secrets_in
from recalld.privacy.secret_values import MARK, SHORT_COMMIT, compiled, is_mixed, is_random
from recalld.text.sentences import sentences

_REMEMBERED = 64  # The latest secrets. Every text is searched for each.
_LENGTHS = range(8, 301)  # A shorter value is too often part of something else.
_RANDOM = 10  # Characters from which a value can be told to be random.
_REQUEST = 400  # Characters at the end of the model's message.
_LONGEST = 300
_ENDS = ("?", "？", ":")
_LABEL_WORDS = 4  # A question this short, such as "Password?", names what it asks for.
_VERB = r"(?i)\b(?:what is|what's|needs?|paste|provide|send(?: me)?|share|give me|tell me|enter) "
_ASKS_FOR_IT = _VERB + r"it\b"
_ASKED_FOR = _VERB + r"(.+?)(?=[,;(]| (?:for|of|in|on|to|from|with|that|and|so|here|you|I)\b|$)"
_ASKED_FOR += r"|\b(?:which|what) (\w+(?: key)?)"


class KnownSecrets:
    """Cleans one session's texts, and remembers the secrets that were removed from them. They stay in memory."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._secrets: list[str] = []  # Oldest first.

    def add_if_requested(self, request: str, reply: str) -> bool:
        """Add `reply` if it is one word that would be removed after the name of what is asked for, and say if so."""
        word = reply.strip().strip("`'\"") if len(reply) <= _LONGEST else ""
        if len(word.split()) != 1 or not is_mixed(word) or compiled(SHORT_COMMIT).match(word):
            return False
        if is_secret := any(self._clean(f"{name}: {word}").endswith(MARK) for name in _asked_for(request)):
            self._add(word)
        return is_secret

    def _add(self, secret: str) -> None:
        if len(secret) in _LENGTHS and secret not in self._secrets and is_mixed(secret):
            self._secrets = [*self._secrets, secret][-_REMEMBERED:]

    def clean(self, text: str) -> str:
        """Return the text as the session's `clean` does, and without the secrets that were seen before or in it."""
        cleaned = self._clean(text)
        if cleaned != text and cleaned.count(MARK) > text.count(MARK):  # Never so if redaction is off.
            for secret in secrets_in(text)[-_REMEMBERED:]:
                self._add(secret)
        return self.without_known(cleaned)

    def without_known(self, text: str) -> str:
        if self._secrets:
            for secret in sorted(filter(text.__contains__, self._secrets), key=len, reverse=True):
                text = _without(secret, text)
        return text


def _without(secret: str, text: str) -> str:
    """Remove the secret. One that a person chose, such as `shop2024`, stays as part of a longer name or a path."""
    if is_random(secret, _RANDOM):
        return text.replace(secret, MARK)
    return re.sub(rf"(?<![A-Za-z0-9_/-]){re.escape(secret)}(?![A-Za-z0-9_/-]|\.[A-Za-z])", MARK, text)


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
