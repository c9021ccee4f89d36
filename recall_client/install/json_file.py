"""Edits a JSON file that belongs to an agent, changing nothing but the given values."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from recall_client.connection import RecallError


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
                raise self.refusal(f"must have {kind} under {'.'.join(keys[:depth])}")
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

    def refusal(self, fault: str) -> RecallError:
        return RecallError("settings", f"{self.path} {fault}. It was left as it is: correct it, then try again.")

    def _parsed(self) -> dict[str, Any]:
        try:
            values = json.loads(self._raw if self._raw.strip() else b"{}")
        except json.JSONDecodeError as error:
            raise self.refusal(f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
        except (ValueError, RecursionError):
            raise self.refusal("is not JSON in UTF-8") from None
        if not isinstance(values, dict):
            raise self.refusal("must hold an object")
        return values


def rewrite(path: Path, text: str) -> None:
    """Replace an agent's file atomically, keeping its mode and link. Raises RecallError if it is read-only."""
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise RecallError("settings", f"{path} is read-only: make it writable, then try again.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".recall-") as folder:
        new = Path(folder, target.name)
        with new.open("w", -1, "utf-8", "backslashreplace", "") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        new.chmod(0o600)
        if target.exists():
            shutil.copymode(target, new)
        new.replace(target)
