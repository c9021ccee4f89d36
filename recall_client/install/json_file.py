"""Edits a JSON file that belongs to an agent, changing nothing but the given values."""

import json
import re
from pathlib import Path
from typing import Any

from recall_client.install.agent_files import refusal, rewrite


class JsonFile:
    """One JSON object, as `values`; empty if there is no file. Raises RecallError if it cannot be understood."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._raw = path.read_bytes()
        except FileNotFoundError:
            self._raw = b""
        self.values = self._parsed()

    def get(self, *keys: str, empty: Any) -> Any:
        """Return the value under these nested keys, else `empty`. Raises RecallError if it is of another type."""
        value: Any = self.values
        for depth, key in enumerate(keys, 1):
            default = empty if depth == len(keys) else {}
            value = value.get(key, default)
            if not isinstance(value, type(default)):
                kind = "a list" if isinstance(default, list) else "an object"
                raise refusal(self.path, f"must have {kind} under {'.'.join(keys[:depth])}")
        return value

    def set(self, *keys: str, to: Any) -> None:
        """Set the value under these nested keys. An empty one is removed, with the objects that this leaves empty."""
        *outer, key = keys
        parent = self.get(*outer, empty={})
        if to:
            parent[key] = to
        elif parent.pop(key, None) is None:
            return
        if outer:
            self.set(*outer, to=parent)

    def save(self) -> bool:
        """Write any changes, and return whether there were some. Keeps the mode, indentation, line ends and link."""
        if self.values == self._parsed():
            return False
        indent = re.search(rb'\n([ \t]{1,16})"', self._raw)
        text = json.dumps(self.values, ensure_ascii=False, indent=indent[1].decode() if indent else 2) + "\n"
        rewrite(self.path, text.replace("\n", "\r\n") if b"\r\n" in self._raw else text)
        return True

    def _json(self) -> str | bytes:
        """Return the file's content as plain JSON."""
        return self._raw

    def _parsed(self) -> dict[str, Any]:
        try:
            values = json.loads(text if (text := self._json()).strip() else "{}")
        except json.JSONDecodeError as error:
            raise refusal(
                self.path, f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})"
            ) from None
        except (ValueError, RecursionError):
            raise refusal(self.path, "is not JSON in UTF-8") from None
        if not isinstance(values, dict):
            raise refusal(self.path, "must hold an object")
        return values
