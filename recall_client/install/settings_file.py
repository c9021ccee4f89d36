"""Reads and edits the files in an agent's configuration folder, changing nothing but Recall's own entries."""

import json
import os
import re
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from recall_client.connection import RecallError
from recall_shim.settings import is_ours

MCP_ARGUMENTS = ["-P", "-m", "recall_client", "mcp"]  # -P: import nothing from the project.


class BrokenFile(RecallError):
    """A file that cannot be understood, and that was therefore left as it is."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__("settings", f"{path} {fault}. It was left as it is: correct it, then try again.")
        self.path = path


class SettingsFile:
    """One JSON object, as `values`; empty if there is no file. Any method may raise BrokenFile.

    Every agent keeps its hooks as `{"hooks": {EVENT: [{"hooks": [HOOK]}]}}`, and calls the inner object a group.
    A subclass handles another syntax by replacing `_parsed`, `_rendered` and `_shown`.
    """

    _SERVER = "mcpServers", "recall"  # The keys of our MCP server's entry.

    def __init__(self, path: Path, *, keep_empty: bool = False) -> None:
        """Unless `keep_empty`, a save that leaves nothing in the file deletes it, if it is not a link."""
        self.path, self._keep_empty = path, keep_empty
        try:
            self._raw = path.read_bytes()
        except FileNotFoundError:
            self._raw = b""
        self.values = self._parsed()

    def get(self, *keys: str, empty: Any) -> Any:
        """Return the value under these nested keys, or `empty` if there is none. It must be of the type of `empty`."""
        value: Any = self.values
        for depth, key in enumerate(keys, 1):
            default = empty if depth == len(keys) else {}
            value = value.get(key, default)
            if not isinstance(value, type(default)):
                kind = "a list" if isinstance(default, list) else "an object"
                raise BrokenFile(self.path, f"must have {kind} under {'.'.join(keys[:depth])}")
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

    def groups(self, event: str) -> list[dict[str, Any]]:
        groups: list[Any] = self.get("hooks", event, empty=[])
        if not all(isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups):
            raise BrokenFile(self.path, f'must have a list of {{"hooks": […]}} objects under hooks.{event}')
        return groups

    def ours(self, event: str) -> list[dict[str, Any]]:
        """Return Recall's hooks for an event."""
        return [hook for group in self.groups(event) for hook in group.get("hooks", []) if is_ours(hook)]

    def set_group(self, event: str, group: dict[str, Any]) -> None:
        """Make `group` the only one with a hook of ours for this event."""
        if group not in self.groups(event) or len(self.ours(event)) > 1:
            self.set("hooks", event, to=[*self.others(event), group])

    def remove_ours(self, events: Iterable[str]) -> None:
        for event in filter(self.ours, events):
            self.set("hooks", event, to=self.others(event))

    def others(self, event: str) -> list[dict[str, Any]]:
        """Return an event's groups as they would be without Recall's hooks."""
        kept = []
        for group in self.groups(event):
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not is_ours(hook)]
            if others == hooks:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        return kept

    def add_server(self, **fields: Any) -> bool:
        """Register Recall's MCP server, with these further fields. Returns False if another server has its name."""
        entry = self.get(*self._SERVER, empty={})
        if entry and entry.get("args") != MCP_ARGUMENTS:
            return False
        self.set(*self._SERVER, to=entry | {"command": sys.executable, "args": MCP_ARGUMENTS} | fields)
        return True

    def remove_server(self) -> bool:
        """Remove Recall's MCP server, if it is registered. Returns False if another server has its name."""
        entry = self.get(*self._SERVER, empty={})
        if entry.get("args") != MCP_ARGUMENTS:
            return not entry
        self.set(*self._SERVER, to=None)
        return True

    def can_start_server(self) -> bool:
        """Whether Recall's MCP server is registered, and its interpreter still exists."""
        entry = self.get(*self._SERVER, empty={})
        return entry.get("args") == MCP_ARGUMENTS and os.path.exists(str(entry.get("command")))

    def save(self) -> bool:
        """Write any changes, and return whether there were some.

        Raises RecallError, with the lines that the user can add or remove by hand, if the file cannot be written.
        """
        before = self._parsed()
        if self.values == before:
            return False
        try:
            data = self._rendered().encode("utf-8", "backslashreplace")
            rewrite(self.path, data)
            if data.strip() in (b"", b"{}") and not (self._keep_empty or self.path.is_symlink()):
                self.path.unlink()
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            remedy = "Make it writable and try again, or change it wherever you manage it."
            message = [f"{self.path} cannot be written ({reason}). {remedy}"]
            for verb, values in (("Remove", _only_in(before, self.values)), ("Add", _only_in(self.values, before))):
                if values:
                    message += [f"{verb} these entries:", textwrap.indent(self._shown(values).strip(), "    ")]
            raise RecallError("settings", "\n".join(message)) from None
        self._raw = data
        return True

    def _parsed(self) -> dict[str, Any]:
        """Return the values that the file had when it was last read or saved."""
        try:
            values = json.loads(text if (text := self._json()).strip() else "{}")
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise BrokenFile(self.path, f"is not valid JSON ({place}: {error.msg})") from None
        except (ValueError, RecursionError):
            raise BrokenFile(self.path, "is not JSON in UTF-8") from None
        if not isinstance(values, dict):
            raise BrokenFile(self.path, "must hold an object")
        return values

    def _json(self) -> str | bytes:
        """Return the file's content as plain JSON."""
        return self._raw

    def _rendered(self) -> str:
        """Return the file's new text, with its indentation and line ends. Raises ValueError if that cannot be done."""
        indent = re.search(rb'\n([ \t]{1,16})"', self._raw)
        text = json.dumps(self.values, ensure_ascii=False, indent=indent[1].decode() if indent else 2) + "\n"
        return text.replace("\n", "\r\n") if b"\r\n" in self._raw else text

    def _shown(self, values: dict[str, Any]) -> str:
        """Return values as the user would write them in this file."""
        return json.dumps(values, ensure_ascii=False, indent=2)


def rewrite(path: Path, data: bytes) -> None:
    """Replace an agent's file atomically, keeping its mode and any link to it. Raises OSError."""
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(0, "it is read-only", str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".recall-") as folder:
        new = Path(folder, target.name)
        with new.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        new.chmod(0o600)
        if target.exists():
            shutil.copymode(target, new)
        new.replace(target)


def _only_in(these: Any, those: Any) -> Any:
    """Return the parts of `these` that `those` lacks, under the same keys."""
    if isinstance(these, dict) and isinstance(those, dict):
        differing = {key: _only_in(value, those.get(key)) for key, value in these.items() if value != those.get(key)}
        return {key: value for key, value in differing.items() if value not in ({}, [])}
    if isinstance(these, list) and isinstance(those, list):
        return [item for item in these if item not in those]
    return these
