"""The privacy filter through which all text passes before it is stored or given to a model."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from zlib import crc32

from recalld.privacy import forgotten, private, secret_values
from recalld.privacy.redact import redact
from recalld.privacy.session_filter import SessionFilter

MARKS = re.compile("|".join(re.escape(module.MARK) for module in (forgotten, private, secret_values)))


@dataclass
class TextFilter:
    """One project's privacy filter. Its fields are functions, so that it always sees the project's present state.

    Give it each text whole, before any cut or split: a secret or a private span can have several lines.
    """

    forgotten: Callable[[], Sequence[forgotten.Fingerprint]]
    redacts: Callable[[], bool]  # False if the user has turned redaction off.
    open_sessions: Callable[[], Iterable[SessionFilter]]
    _without_secrets: frozenset[str] = frozenset()

    def clean(self, text: str, *, typed: bool = False) -> str:
        """Remove private spans, forgotten texts and secrets.

        Unless the user `typed` the text, also hide what is private or secret in an open session, since a model or
        git may be repeating it. A user who types such a word in the open means it to be kept.
        """
        text = private.Private().strip(text, typed=typed)
        if not typed:
            for session in self.open_sessions():
                text = session.without_repeats(text)
        return self.remove_secrets(text)

    def remove_secrets(self, text: str) -> str:
        """Remove forgotten texts and secrets. A `SessionFilter` calls this, and looks after private spans itself."""
        text = forgotten.remove(text, self.forgotten())
        return redact(text) if self.redacts() and text not in self._without_secrets else text

    @contextmanager
    def skipping(self, without_secrets: frozenset[str]) -> Iterator[None]:
        """Within the block, do not search these texts for secrets again: `redact` has found none in them."""
        self._without_secrets = without_secrets
        try:
            yield
        finally:
            self._without_secrets = frozenset()


def private_branch(name: str) -> str:
    """Return what stands for a branch whose name is withheld. It differs by branch, so that their work stays apart."""
    return f"{private.MARK}-{crc32(name.encode(errors='replace')) % 0x10000:04x}"
