"""Finds the tags of `<private>…</private>`. One that stands in backticks is only mentioned, and does not count."""

import re

TAG = re.compile(r"(?i)<(?<!`<)(/?)private\s{0,9}>|<(/?)private\s{0,9}>(?!`)")


def is_closing(tag: re.Match[str]) -> bool:
    return bool(tag[1] or tag[2])


def depth_after(text: str, depth: int) -> int:
    """Return how many spans are open at the end of a text, given how many were at its start."""
    for tag in TAG.finditer(text):
        depth = max(depth - 1, 0) if is_closing(tag) else depth + 1
    return depth
