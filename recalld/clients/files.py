"""What the adapters need to know about files: an instruction file's text, and a path as the history gives it."""

import os
from contextlib import suppress
from pathlib import Path


def read_text(path: Path, limit: int = 100_000) -> str:
    """Return a file's first `limit` characters, or "" if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(limit)
    return ""


def project_path(path: str, directory: str, root: str) -> str:
    """Return a path that a tool was given in `directory`: relative to `root` if it lies inside, else absolute."""
    return os.path.normpath(os.path.join(directory, path)).removeprefix(f"{root}/")
