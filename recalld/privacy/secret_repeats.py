"""Removes a secret that comes back later in its session, where nothing around it shows what it is."""

import re
from collections.abc import Callable

from recalld.privacy.redact import secrets_in
from recalld.privacy.secret_values import MARK, is_mixed, is_random

_REMEMBERED = 64  # The latest secrets. Every text is searched for each.
_LENGTHS = range(8, 301)  # A shorter value is too often part of something else.
_RANDOM = 10  # Characters from which a value can be told to be random.


class KnownSecrets:
    """Cleans one session's texts, and remembers the secrets that were removed from them. They stay in memory."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._secrets: list[str] = []  # Oldest first.

    def add(self, secret: str) -> None:
        if len(secret) in _LENGTHS and secret not in self._secrets and is_mixed(secret):
            self._secrets = [*self._secrets, secret][-_REMEMBERED:]

    def clean(self, text: str) -> str:
        """Return the text as the session's `clean` does, and without the secrets that were seen before or in it."""
        cleaned = self._clean(text)
        if cleaned != text and cleaned.count(MARK) > text.count(MARK):  # Never so if redaction is off.
            for secret in secrets_in(text)[-_REMEMBERED:]:
                self.add(secret)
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
