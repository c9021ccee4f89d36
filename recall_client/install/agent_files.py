"""Replaces and removes files in an agent's configuration folder."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from recall_client.connection import RecallError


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


def remove(files: Iterable[Path], folders: Iterable[Path]) -> None:
    """Remove the files that exist, then each of the folders that is empty, in order."""
    for path in files:
        path.unlink(missing_ok=True)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def refusal(path: Path, fault: str) -> RecallError:
    """Return the error for a file that cannot be understood."""
    return RecallError("settings", f"{path} {fault}. It was left as it is: correct it, then try again.")
