"""Small helpers for files and paths, shared by the adapters."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from recalld.errors import explain


def find(folder: Path, pattern: str, errors: list[str]) -> Iterator[Path]:
    """Yield the paths that match a glob pattern. Unlike `Path.glob`, add each unreadable folder to `errors`."""
    first, _, rest = pattern.partition("/")
    try:
        names = [name for name in os.listdir(folder) if fnmatchcase(name, first)]
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        if (problem := str(explain(error))) not in errors:  # Several patterns may lead through one folder.
            errors.append(problem)
        return
    for name in sorted(names):
        yield from find(folder / name, rest, errors) if rest else [folder / name]


def read_text(path: Path, limit: int = 100_000) -> str:
    """Return a file's first `limit` characters, or "" if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(limit)
    return ""


def read_end(path: str | Path, size: int) -> bytes:
    """Return a file's last `size` bytes, or none if it is not a regular file. Raises OSError."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - size, 0))
        return file.read(size)


def folders_up_to(root: Path, directory: Path) -> list[Path]:
    """Return `directory` and the folders above it, as far as they lie in `root`."""
    return [folder for folder in (directory, *directory.parents) if folder.is_relative_to(root)]
