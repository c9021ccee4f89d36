"""Finds the folder for this user's files. That is the output folder, or `local/` in it if git tracks files there."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from recall_shim.checkouts import Checkout
from recall_shim.shared import Stamp, stamp
from recalld.errors import DaemonError
from recalld.storage import git
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.journal import HISTORY, LEDGER

TEAM = "team"
REPORT = "report.html"
IGNORE = ".gitignore"
ORIGINAL_OFFSETS = ".capture.json"  # The original plugin's.
OWN_NAMES = (".*", f"{HISTORY}*", LEDGER, "context.*", REPORT)  # Recall's files, in a folder that has other uses.

_IGNORE_ALL = (
    f"# Private. `recall share` writes the one kind of file that git sees here.\n*\n!/{TEAM}/\n!/{TEAM}/*.md\n"
)
_IGNORE_OWN = "".join(f"/{name}\n" for name in OWN_NAMES)

# Extended attributes, from help.dropbox.com/sync/ignored-files. iCloud Drive uses the File Provider too.
_DROPBOX = "com.dropbox.ignored"
_FILE_PROVIDER = "com.apple.fileprovider.ignore#P"


class OutputDirs(NamedTuple):
    """A project's output folder, and the folder in it that holds this user's files."""

    output: Folder  # As configured.
    own: Folder  # Where history.md is.
    tracked: frozenset[str]  # What git tracks in `output`, relative to it and in lower case.
    git_index: Stamp = ()  # The stamp of git's index when `tracked` was read.

    @property
    def has_gitignore(self) -> bool:
        """Nothing else may be written to the folder until this is true."""
        return bool(self.own.stamp(IGNORE))

    @property
    def private(self) -> Folder | None:
        """The widest folder that holds nothing but Recall's files; None if `own` has other uses."""
        if self.output.parts == (".recall",):
            return self.output
        if self.own is not self.output:
            return self.own
        dedicated = b"\n*\n" in self.own.read(IGNORE, CHUNK) if self.has_gitignore else not self.own.names()
        return self.own if dedicated else None

    def prepare(self) -> None:
        """Make the folder, unseen by git and by file sync, before anything is written to it."""
        if not self.has_gitignore:
            rules = _IGNORE_ALL if self.private else _IGNORE_OWN
            is_new = not self.own.names()
            self.own.make()
            if is_new:
                _hide_from_sync_services(self.own.path)
            self.own.replace(IGNORE, [rules.encode()])


def resolve_output_dirs(main: Checkout, output_dir: str) -> OutputDirs:
    """Find the project's folders. Runs git only when its index has changed. Raises DaemonError if none is usable."""
    output = Folder(main.root, *PurePosixPath(output_dir).parts)
    index = index_stamp(main)
    try:
        tracked = _tracked(main.root, "/".join(output.parts), index) if index else frozenset()
    except LookupError:
        tracked = _presumably_tracked(output.path)
    if "." in tracked:
        raise DaemonError(f"git tracks {output.path} as a symlink, file or submodule; remove it, or set output_dir")
    tops = {path.partition("/")[0] for path in tracked} - {TEAM}
    local = next(name for n in count(1) if (name := "local" if n == 1 else f"local-{n}") not in tops)
    moved = bool(tops) or os.path.lexists(output.path / local / LEDGER)
    return OutputDirs(output, output / local if moved else output, tracked, index)


def _hide_from_sync_services(folder: Path) -> None:
    """Ask Dropbox, and the services built on Apple's File Provider, not to upload a folder.

    It must still be empty: marking one that is synced already would delete it from the user's other machines.
    """
    with suppress(OSError, subprocess.TimeoutExpired):  # Not every file system has extended attributes.
        if sys.platform == "linux":
            os.setxattr(folder, f"user.{_DROPBOX}", b"1", follow_symlinks=False)
        else:  # Python has no `setxattr` on macOS.
            for name in (_FILE_PROVIDER, _DROPBOX):
                subprocess.run(["xattr", "-s", "-w", name, "1", folder], capture_output=True, timeout=5)


def index_stamp(main: Checkout) -> Stamp:
    return stamp(main.git_dir / "index") if main.git_dir else ()


@lru_cache(maxsize=256)
def _tracked(root: Path, folder: str, index: Stamp) -> frozenset[str]:
    """Ask git once for each version of its `index`. Raises LookupError, which is not cached, if git cannot say."""
    if (paths := git.tracked(root, folder)) is None:
        raise LookupError(folder)
    return frozenset(paths)


def _presumably_tracked(output: Path) -> frozenset[str]:
    """Guess without git: a checkout never gives a file the mode 0600 that Recall's own ledger has."""
    found = set()
    for history in (output / HISTORY, *output.glob(f"local*/{HISTORY}")):
        ledger = history.with_name(LEDGER)
        if os.path.lexists(history) and not (ledger.exists() and ledger.lstat().st_mode & 0o777 == 0o600):
            found.add(str(history.relative_to(output)))
    return frozenset(found)
