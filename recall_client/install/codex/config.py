"""Codex's `config.toml`, which an edit leaves with all its comments and its layout."""

import codecs
import difflib
import tomllib
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit.exceptions

from recall_client.install.settings_file import BrokenFile, SettingsFile


class Config(SettingsFile):
    """Codex's settings. tomllib reads them, and tomlkit makes the changes."""

    _SERVER = "mcp_servers", "recall"

    def _parsed(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._raw.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise BrokenFile(self.path, f"is not valid TOML in UTF-8 ({error})") from None

    def _rendered(self) -> str:
        old = self._raw.decode("utf-8-sig").replace("\r\n", "\n")
        mark = "\ufeff" if self._raw.startswith(codecs.BOM_UTF8) else ""
        for convert in (deepcopy, _inline):  # Under a dotted key, tomlkit can add a table only in its inline form.
            with suppress(ValueError, LookupError, tomlkit.exceptions.TOMLKitError):
                document = tomlkit.parse(old)
                _update(document, (), self._parsed(), self.values, convert)
                new = _with_comments_of(old, document.as_string())
                new = new.rstrip("\n") + "\n"  # A table that was last leaves behind the blank line above it.
                if tomllib.loads(new) == self.values:
                    return mark + (new.replace("\n", "\r\n") if b"\r\n" in self._raw else new)
        raise ValueError("its layout does not allow the change")

    def _shown(self, values: dict[str, Any]) -> str:
        return tomlkit.dumps(values)


def _update(document: Any, path: tuple[str, ...], old: Any, new: Any, convert: Callable[[Any], Any]) -> None:
    """Change the table at `path` from the `old` values to the `new`, touching only what differs."""

    def table() -> Any:
        return reduce(getitem, path, document)  # A table that is spread over the file is stale after each change.

    for key in old.keys() - new.keys():
        del table()[key]
    for key, value in new.items():
        before = old.get(key)
        if isinstance(before, dict) and isinstance(value, dict):
            _update(document, (*path, key), before, value, convert)
        elif isinstance(before, list) and isinstance(value, list):
            _update_list(table()[key], before, value)
        elif before != value:
            table()[key] = convert(value)


def _inline(value: Any) -> Any:
    holder = tomlkit.inline_table()
    holder["value"] = value
    return holder["value"]


def _update_list(items: Any, old: list[Any], new: list[Any]) -> None:
    changes = difflib.SequenceMatcher(a=list(map(repr, old)), b=list(map(repr, new))).get_opcodes()
    for kind, start, end, new_start, new_end in reversed(changes):
        if kind != "equal":
            del items[start:end]
            for index, value in enumerate(new[new_start:new_end], start):
                items.insert(index, value)


def _with_comments_of(old: str, new: str) -> str:
    """Put back removed comment lines. When tomlkit removes a table, it also removes the comments above the next one."""
    lines = difflib.ndiff(old.splitlines(keepends=True), new.splitlines(keepends=True))
    return "".join(line[2:] for line in lines if line[0] in " +" or line.startswith("- #"))
