"""Keeps the output folder out of Docker builds and Python sdists, whose tools do not read its own `.gitignore`."""

import os
import posixpath
import re
import tomllib
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from recall_shim.shared import Stamp, stamp
from recalld.errors import DaemonError
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import OWN_NAMES, REPORT, TEAM, OutputDirs
from recalld.storage.state_dir import ProjectRecord

_RECIPE = re.compile(r"(.+\.)?((Docker|Container)file([.-].+)?|dockerfile)|(docker-)?compose(\..+)?\.ya?ml")
_RECIPE_FOLDERS = ("docker", ".docker", ".devcontainer", "build", "deploy")
# Build backends that take only what they are told to, or that obey every .gitignore.
_CAREFUL_BACKENDS = ("setuptools", "poetry", "flit_core", "pdm", "uv_build", "maturin", "mesonpy")
_GREEDY_MANIFEST = re.compile(
    r"(?m)^ *(global-include |include (.* )?\*+/|(graft|recursive-include) +(\.|\*+)/?(\s|$))"
)
_COMMENT = "# Recall's private history"


def signs(root: Path) -> list[Stamp]:
    """Return stamps of which one changes when the project gains a packager."""
    return [stamp(f"{root}/{name}") for name in (".", "pyproject.toml", "MANIFEST.in", *_RECIPE_FOLDERS)]


def add_ignore_lines(dirs: OutputDirs, record: ProjectRecord) -> None:
    """Add the lines to each ignore file that needs them, and a notice to the record. Each file is seen to once."""
    root, own = Folder(dirs.own.root), "/".join(dirs.own.parts)
    for folder, name in _ignore_files(root):
        path = "/".join((*folder.parts, name))
        if (seen := f"{path} {own}") in record.ignored:
            continue
        record.ignored.append(seen)
        lines = _lines(name, dirs)
        try:
            text = _text(folder, name)
            ignored = all(_ignores(text, f"{own}/{file}") for file in (HISTORY, LEDGER, REPORT))
            if not (lines[0] in text.splitlines() if name == "MANIFEST.in" else ignored):
                _append(folder, name, text, [_COMMENT, *lines])
                record.notices.append(f"added {own}/ to {path}, so that builds leave your history out.")
        except (OSError, DaemonError):
            record.notices.append(f"cannot write {path}; add `{lines[0]}` to it, or builds will include your history.")


def _ignore_files(root: Folder) -> list[tuple[Folder, str]]:
    """Return the files that the project's packagers read. One that is named may not exist yet."""
    files = []
    for folder in (root, *(root / name for name in _RECIPE_FOLDERS)):
        with suppress(OSError):
            for name in filter(_RECIPE.fullmatch, folder.names()):
                files.append((folder, name) if name.endswith(".dockerignore") else (root, ".dockerignore"))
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
    gap = newline * (bool(text) + (bool(text) and not text.endswith("\n")))
    folder.append(name, (gap + newline.join(lines) + newline).encode(), sync=False)
