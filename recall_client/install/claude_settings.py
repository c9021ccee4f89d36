"""Editing Claude Code's settings file: our hooks change, and nothing else does."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from recall_client.connection import RecallError
from recall_client.install.shim import EVENTS
from recall_shim.settings import is_ours


class Settings:
    """Raises RecallError for a file that Claude Code could not read either, and leaves it as it is."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self._target = Path(os.path.realpath(path))
        try:
            self._raw = self._target.read_bytes()
        except FileNotFoundError:
            self._raw = b""
        self.values = self._parsed()

    def hooks(self, event: str) -> list[dict[str, Any]]:
        """Our hooks for this event."""
        groups = self.values.get("hooks", {}).get(event, [])
        return [hook for group in groups for hook in group.get("hooks", []) if is_ours(hook)]

    def add(self, hook: dict[str, Any]) -> None:
        for event in EVENTS:
            if self.hooks(event) != [hook]:
                self._strip(event)
                self.values.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})

    def remove(self) -> None:
        for event in filter(self.hooks, EVENTS):
            self._strip(event)
            if not self.values["hooks"][event]:
                del self.values["hooks"][event]
            if not self.values["hooks"]:
                del self.values["hooks"]

    def save(self) -> bool:
        """Whether anything changed. The file keeps its mode, indentation and line ends, and a link to it stays one."""
        if self.values == self._parsed():
            return False
        if self._target.exists() and not os.access(self._target, os.W_OK):
            raise RecallError("settings", f"{self.path} is read-only: make it writable, or use the plugin.")
        indent = re.search(rb'\n([ \t]{1,16})"', self._raw)
        text = json.dumps(self.values, ensure_ascii=False, indent=indent[1].decode() if indent else 2) + "\n"
        self._target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._target.parent, prefix=".recall-") as folder:
            new = Path(folder, "settings.json")
            with new.open("w", -1, "utf-8", "backslashreplace", "\r\n" if b"\r\n" in self._raw else "\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            new.chmod(0o600)
            if self._target.exists():
                shutil.copymode(self._target, new)
            new.replace(self._target)
        return True

    def _strip(self, event: str) -> None:
        groups = self.values.get("hooks", {}).get(event, [])
        for group in [group for group in groups if any(map(is_ours, group.get("hooks", [])))]:
            group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)

    def _parsed(self) -> dict[str, Any]:
        try:
            values = json.loads(self._raw.strip() or b"{}")
        except json.JSONDecodeError as error:
            raise self._broken(f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
        except (ValueError, RecursionError):
            raise self._broken("is not JSON in UTF-8") from None
        if not isinstance(values, dict) or not isinstance(values.get("hooks", {}), dict):
            raise self._broken('must hold an object, and so must its "hooks"')
        for event in set(EVENTS).intersection(values.get("hooks", {})):
            groups = values["hooks"][event]
            if not isinstance(groups, list) or not all(map(_is_group, groups)):
                raise self._broken(f'must have a list of {{"hooks": […]}} objects under hooks.{event}')
        return values

    def _broken(self, fault: str) -> RecallError:
        return RecallError("settings", f"{self.path} {fault}. It was left as it is: correct it, then try again.")


def _is_group(group: object) -> bool:
    return isinstance(group, dict) and isinstance(group.get("hooks", []), list)
