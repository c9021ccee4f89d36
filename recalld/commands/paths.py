"""Interprets the paths that a user gives to a command. The functions block on files."""

import os
from fnmatch import fnmatch
from pathlib import Path

from recall_shim.checkouts import Checkout
from recalld.errors import DaemonError
from recalld.storage.output_dirs import OWN_NAMES, REPORT, OutputDirs


def project_paths(checkout: Checkout, directory: str, path: str) -> list[str]:
    """Return the names that the history may have for a path typed in `directory`. The last has its links resolved.

    A name is relative to the checkout if it lies inside.
    """
    typed = Path(os.path.normpath(Path(os.path.realpath(directory), path)))
    resolved = Path(os.path.realpath(Path(directory, path)))
    names = [str(each.relative_to(checkout.top)) for each in (typed, resolved) if each.is_relative_to(checkout.top)]
    return list(dict.fromkeys(names if resolved.is_relative_to(checkout.top) else [*names, str(resolved)]))


def check_writable(path: Path, dirs: OutputDirs) -> None:
    """Raise DaemonError unless `path` names a file, new or not, in a folder that exists, and none of Recall's."""
    if not path.parent.is_dir() or path.is_dir():
        raise DaemonError(f"cannot write {path}: name a file in a folder that exists", "bad_request")
    is_own = path.name != REPORT and any(fnmatch(path.name.lower(), name) for name in OWN_NAMES)
    if is_own and path.parent.samefile(dirs.own.path):
        raise DaemonError(f"{path} is one of Recall's own files; name another", "bad_request")
