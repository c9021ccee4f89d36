"""Reads and sets one true-or-false key of the user's own `recall.config.json`, for commands that are switches."""

import json
import os
import re
from pathlib import Path

from recall_shim.shared import write_private
from recalld.errors import DaemonError, explain
from recalld.project.config import read_keys


def read_switch(path: Path, key: str) -> bool | None:
    """Return the key's value, or None if the user has not chosen one. Raises DaemonError or OSError."""
    value = read_keys(path, confined=False).get(key)
    return value if isinstance(value, bool) else None


def set_switch(path: Path, key: str, *, on: bool) -> None:
    """Set the key. The file keeps its other text, its mode and any link to it. Raises DaemonError."""
    target, entry = Path(os.path.realpath(path)), f'"{key}": {json.dumps(on)}'
    try:
        keys = read_keys(path, confined=False)
        if keys.get(key) is on:
            return
        exists = target.exists()
        before = target.read_bytes().decode("utf-8-sig") if exists else "{}\n"
        if key in keys:
            after = re.sub(rf'"{key}"\s*:\s*(?:"[^"]*"|[\w.-]+)', entry, before, count=1)
        elif json.loads(before):
            after = re.sub(r"\{(\s*)", rf"{{\1{entry},\1", before, count=1)
        else:
            after = f"{{\n  {entry}\n}}\n"
        if json.loads(after) != json.loads(before) | {key: on}:
            raise DaemonError(f"{path} was left as it is: put {entry} into it by hand")
        mode = target.stat().st_mode if exists else 0o600
        if exists and not os.access(target, os.W_OK):
            raise DaemonError(f"{path} is read-only: put {entry} into it wherever you manage it")
        write_private(target, after)
        target.chmod(mode)
    except OSError as error:
        raise explain(error) from None
    except UnicodeError:
        raise DaemonError(f"{path} is not in UTF-8: put {entry} into it by hand") from None
