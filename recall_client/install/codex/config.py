"""Edits whole tables in Codex's `config.toml`, leaving every other line as it is."""

import json
import re
import tomllib
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from recall_client.install.agent_files import refusal, rewrite

Key = tuple[str, ...]


class Config:
    """The file's content, as `values`; empty if there is none. Raises RecallError if it is not TOML."""

    def __init__(self, path: Path) -> None:
        self.path, self._saved = path, ""
        try:
            with suppress(FileNotFoundError):
                self._saved = path.read_bytes().decode()
            self.values = _parsed(self._saved)
        except (ValueError, RecursionError) as error:
            raise refusal(path, f"is not valid TOML in UTF-8 ({error})") from None
        self._text = self._saved

    def table(self, *key: str) -> dict[str, Any]:
        value: Any = self.values
        for name in key:
            value = value.get(name) if isinstance(value, dict) else None
        return value if isinstance(value, dict) else {}

    def set(self, *key: str, to: dict[str, Any]) -> bool:
        """Replace a table, or remove it for an empty one. Returns False if the file's layout does not allow it."""
        if self.table(*key) == to:
            return True
        text, newline = _without(self._text, key), "\r\n" if "\r\n" in self._text else "\n"
        if to:
            lines = [f"[{'.'.join(map(_name, key))}]", *(f"{_name(name)} = {_value(to[name])}" for name in to), ""]
            text += newline * bool(text) + newline.join(lines)
        with suppress(ValueError):
            if _split_off(values := _parsed(text), key) == (_split_off(self.values, key)[0], to):
                self._text, self.values = text, values
                return True
        return False

    def save(self) -> None:
        if self._text == self._saved:
            return
        if self._text or self.path.is_symlink():
            rewrite(self.path, self._text)
        else:
            self.path.unlink()
        self._saved = self._text


def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix("\ufeff"))


def _split_off(values: dict[str, Any], key: Key) -> tuple[dict[str, Any], Any]:
    """Return the values without one table and the tables that this leaves empty, and that table."""
    values = deepcopy(values)
    taken = values.pop(key[0], {})
    if key[1:] and isinstance(taken, dict):
        rest, taken = _split_off(taken, key[1:])
        values |= {key[0]: rest} if rest else {}
    return values, taken


def _without(text: str, key: Key) -> str:
    """Remove a table, the tables inside it, and the blank line before each. Comment lines stay."""
    kept: list[str] = []
    blanks: list[str] = []  # Since the last removed line.
    inside = False
    for line in text.splitlines(keepends=True):
        if line.lstrip("\ufeff \t").startswith("[") and (named := _key_of(line)):
            if not inside and named[: len(key)] == key and kept and not kept[-1].strip():
                kept.pop()
            inside = named[: len(key)] == key
        if not inside or line.lstrip().startswith("#"):
            kept += [*blanks, line]
        blanks = [*blanks, line] if inside and not line.strip() else []
    return "".join(kept)


def _key_of(header: str) -> Key:
    """Return the key that a header line names; nothing if the line is part of a value."""
    key: Key = ()
    with suppress(ValueError):
        value: Any = _parsed(header)
        while isinstance(value, dict) and value:
            [(name, value)] = value.items()
            key += (name,)
    return key


def _name(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_name(name)} = {_value(each)}" for name, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, default=str)
