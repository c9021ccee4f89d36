"""Keeps the output folder out of Docker builds and Python sdists, whose tools do not read its own `.gitignore`."""

import os
import posixpath
import re
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain, islice
from pathlib import PurePosixPath

from recall_shim.checkouts import Checkout
from recall_shim.shared import stamp
from recalld.errors import DaemonError, RetryLater
from recalld.storage import git
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import OWN_NAMES, REPORT, TEAM, OutputDirs
from recalld.storage.state_dir import ProjectRecord

_DOCKER_FILE = re.compile(r"(.+\.)?((Docker|Container)file([.-].+)?|dockerfile)|(docker-)?compose(\..+)?\.ya?ml")
_DOCKER_FILE_GLOBS = ("*dockerfile*", "*containerfile*", "*compose*.y*ml")
_MAX_FOLDERS = 200  # Searched for Dockerfiles where git cannot list them.
_RELIST_SECONDS = 60  # Only a new search finds an untracked Dockerfile in a subfolder.
_GIT_AT_WORK = ("rebase-merge", "rebase-apply", "BISECT_LOG")  # While one exists, a changed file would stop git.
# Build backends that take only what they are told to, or that obey every .gitignore.
_CAREFUL_BACKENDS = ("setuptools", "poetry", "flit_core", "pdm", "uv_build", "maturin", "mesonpy")
_GREEDY_MANIFEST = re.compile(
    r"(?m)^ *(global-include |include (.* )?\*+/|(graft|recursive-include) +(\.|\*+)/?(\s|$))"
)
_COMMENT = "# Recall's private history"


class IgnoreLines:
    """Keeps Recall's lines in the project's ignore files, and puts them back when they vanish."""

    def __init__(self, main: Checkout) -> None:
        self._main = main
        self._files: list[tuple[Folder, str]] = []
        self._seen: object = None
        self._expires = 0.0

    def update(self, dirs: OutputDirs, record: ProjectRecord) -> bool:
        """Add the lines wherever they are missing, with a notice in the record. Return whether it had to look.

        Raises RetryLater if lines are missing while git holds its index lock.
        """
        main = self._main
        stamps = self._stamps(dirs)  # From before the files are read, since git may change them meanwhile.
        if stamps == self._seen and time.monotonic() < self._expires:
            return False
        if main.git_dir and any(stamp(main.git_dir / name) for name in _GIT_AT_WORK):
            return False
        self._files = _ignore_files(main)
        for folder, name in self._files:
            if (notice := _add_lines(main, folder, name, dirs, record)) and notice not in record.notices:
                record.notices.append(notice)
        self._seen, self._expires = stamps, time.monotonic() + _RELIST_SECONDS
        return True

    def _stamps(self, dirs: OutputDirs) -> object:
        paths = [self._main.root / name for name in (".", "pyproject.toml", "MANIFEST.in")]
        paths += [folder.path / name for folder, name in self._files]
        return dirs.own.path, dirs.git_index, [stamp(path) for path in paths]


def _add_lines(main: Checkout, folder: Folder, name: str, dirs: OutputDirs, record: ProjectRecord) -> str:
    """Append the lines to an ignore file that needs them, and return what to tell the user, if anything."""
    path, own, lines = "/".join((*folder.parts, name)), "/".join(dirs.own.parts), _lines(name, dirs)
    try:
        text = _text(folder, name)
        ignored = all(_ignores(text, f"{own}/{file}") for file in (HISTORY, LEDGER, REPORT))
        if _declined(text, lines[0]) or (lines[0] in text.splitlines() if name == "MANIFEST.in" else ignored):
            return ""
        if git.is_writing(main):  # It would write over the start of lines added to a file that it has just made.
            raise RetryLater(f"git is changing the project's files, and {path} must be added to; try again in a moment")
        _append(folder, name, text, [_COMMENT, *lines])
    except RetryLater:
        raise
    except (OSError, DaemonError):
        if path in record.unwritable:
            return ""
        record.unwritable.append(path)
        return f"cannot write {path}; add `{lines[0]}` to it, or builds will include your history."
    return f"added {own}/ to {path}, so that builds leave your history out. Commit that, or comment it out to decline."


def _declined(text: str, line: str) -> bool:
    """Tell whether the user has commented out or negated Recall's line."""
    marked = (given.strip() for given in text.splitlines() if given.lstrip().startswith(("#", "!")))
    return line.strip("/*") in {given.lstrip("#! ").strip("/*") for given in marked}


def _docker_files(main: Checkout) -> Iterator[PurePosixPath]:
    """Yield the project's Dockerfiles and Compose files: those that git lists, or without git those near the top."""
    paths = git.files(main.root, _DOCKER_FILE_GLOBS) if main.git_dir else None
    folders = [main.root]
    if paths is None:
        with suppress(OSError):
            folders += islice(chain(main.root.glob("*/"), main.root.glob("*/*/")), _MAX_FOLDERS)
    found = set(paths or ())
    for folder in folders:  # Git does not list what it ignores, so the root is always read.
        with suppress(OSError):
            found |= {f"{folder.relative_to(main.root)}/{name}" for name in os.listdir(folder)}
    return (path for path in map(PurePosixPath, sorted(found)) if _DOCKER_FILE.fullmatch(path.name))


def _ignore_files(main: Checkout) -> list[tuple[Folder, str]]:
    """Return the files that the project's packagers read. One that is named may not exist yet."""
    root, docker_files = Folder(main.root), list(_docker_files(main))
    named = (path for path in docker_files if path.suffix == ".dockerignore" and os.path.lexists(main.root / path))
    files = [(Folder(main.root, *path.parent.parts), path.name) for path in named]
    if any(path.suffix != ".dockerignore" for path in docker_files):
        files.append((root, ".dockerignore"))
    files += [(root, name) for name in (".dockerignore", ".containerignore") if root.stamp(name)]
    with suppress(OSError, DaemonError, ValueError, RecursionError, AttributeError):
        project = tomllib.loads(_text(root, "pyproject.toml"))
        backend = project.get("build-system", {}).get("build-backend", "")
        if (backend or "project" in project) and not backend.startswith(_CAREFUL_BACKENDS):
            files.append((root, ".gitignore"))
    with suppress(OSError, DaemonError):
        if _GREEDY_MANIFEST.search(_text(root, "MANIFEST.in")):
            files.append((root, "MANIFEST.in"))
    return files


def _lines(name: str, dirs: OutputDirs) -> list[str]:
    private = dirs.private
    folder = re.sub(r"[][*?]", r"[\g<0>]", "/".join((private or dirs.own).parts))
    if name == "MANIFEST.in":
        folder = folder.replace(" ", "?")
        return [f"prune {folder}"] if private else [f"exclude {folder}/{own}" for own in OWN_NAMES]
    if not private:
        return [f"/{folder}/{own}" for own in OWN_NAMES]
    return [f"/{folder}/*", f"!/{folder}/{TEAM}/"] if name == ".gitignore" else [folder]


def _ignores(text: str, path: str) -> bool:
    """Tell whether an ignore file surely leaves out `path`: its last pattern that may match does."""
    parts, ignored = path.split("/"), False
    for line in text.splitlines():
        pattern = posixpath.normpath(line.strip().lstrip("!").lstrip("/")).removeprefix("**/").split("/")
        if len(pattern) <= len(parts) and all(map(fnmatchcase, parts, pattern)):
            ignored = not line.lstrip().startswith("!")
        elif line.lstrip().startswith("!") and "*" in pattern[0]:
            ignored = False
    return ignored


def _text(folder: Folder, name: str) -> str:
    return folder.read(name, CHUNK).decode("utf-8-sig", "replace")


def _append(folder: Folder, name: str, text: str, lines: list[str]) -> None:
    if not folder.stamp(name):  # Unlike Recall's own files, it is for everyone to read.
        os.close(os.open(folder.path / name, os.O_CREAT | os.O_EXCL, 0o666))
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = newline if text else ""  # A blank line sets the new lines apart.
    if text and not text.endswith("\n"):
        gap += newline
    folder.append(name, (gap + newline.join(lines) + newline).encode(), sync=False)
