"""Removes secrets from text before it is stored.

Ordinary text must be cheap, so no pattern is tried on all of it. Fast scans (for long unbroken runs, for a few
stems and signs, and for whole words) say where a closer look can pay, and the `secret_*` modules look only there.
"""

import string

from recalld.privacy import (
    secret_codes,
    secret_keys,
    secret_names,
    secret_nearby,
    secret_rules,
    secret_statements,
    secret_tables,
    secret_talk,
    secret_tokens,
)
from recalld.privacy.secret_values import MARK
from recalld.privacy.spans import Span, replace_spans

# A removal brings words closer together, which can expose one more secret to the next pass.
_MAX_PASSES = 5
_LETTERS = bytes(ord(chr(code).lower()) if chr(code) in string.ascii_letters else 32 for code in range(256))
_TRIGGERED = (secret_codes, secret_keys, secret_names, secret_rules, secret_talk)
_WORDS = frozenset(word for module in _TRIGGERED for word in module.WORDS)


def redact(text: str) -> str:
    """Return the text with each secret value replaced by `[redacted]`, and all else unchanged."""
    for _ in range(_MAX_PASSES):
        spans = _find(text)
        if not spans:
            break
        text = replace_spans(text, spans, MARK)
    return text


def secrets_in(text: str) -> list[str]:
    """Return the values that `redact` finds at first sight."""
    return [text[start:end] for start, end in sorted(_find(text))]


def _find(text: str) -> list[Span]:
    narrow = text.encode("ascii", "replace")  # One byte for each character, so offsets carry over.
    if "\\" in text:
        narrow = narrow.replace(b"\\n", b"  ")  # An escaped line end parts words like a real one.
    letters = narrow.translate(_LETTERS).decode()
    words = _WORDS.intersection(letters.split())
    spans = secret_tokens.find(text, narrow)
    spans += secret_rules.find(text, words)
    if not words.isdisjoint(secret_keys.WORDS) and ("BEGIN " in text or "END " in text or "-Lines" in text):
        spans += secret_keys.find(text)
    if names := list(secret_names.find_names(text, letters, words)):
        spans += secret_names.find_values(text, names)
        spans += secret_tables.find_columns(text, names)
    may_talk = names or "@" in text or not text.isascii() or not words.isdisjoint(secret_talk.WORDS)
    mentions = secret_talk.find(text, letters, words, names) if may_talk else []
    spans += secret_nearby.find(text, narrow, mentions)
    if mentions:
        spans += secret_statements.find(text, mentions)
    if not words.isdisjoint(secret_codes.WORDS):
        spans += secret_codes.find(text, letters, words)
    return [*spans, *secret_codes.find_siblings(text, spans)] if spans else spans
