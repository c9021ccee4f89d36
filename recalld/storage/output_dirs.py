"""Which folder holds this user's files: the output directory, or a folder in it when git tracks files there."""

import os
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from recall_shim.offline import stamp
from recalld.errors import DaemonError
from recalld.storage import git
from recalld.storage.checkout import Checkout
from recalld.storage.folder import Folder
from recalld.storage.journal import HISTORY, LEDGER

TEAM = "team"
REPORT = "report.html"

_IGNORE = f"# Private. `recall share` writes the one kind of file that git sees here.\n*\n!/{TEAM}/\n!/{TEAM}/*.md\n"
_IGNORE_OURS = f"/.*\n/{HISTORY}*\n/{LEDGER}\n/context.*\n/{REPORT}\n"  # In a folder that may have other uses.


class OutputDirs(NamedTuple):
    output: Folder
    own: Folder
    tracked: frozenset[str]  # In `output`, relative to it.

    @property
    def ready(self) -> bool:
        return bool(self.own.stamp(".gitignore"))

    def prepare(self) -> None:
        """Make the folder, unseen by git, before anything is written to it."""
        if not self.ready:
            in_use = self.own is self.output and self.own.parts != (".recall",) and self.own.names()
            self.own.make()
            self.own.replace(".gitignore", [(_IGNORE_OURS if in_use else _IGNORE).encode()])


class Placer:
    """Asks git again only when its index has changed."""

    def __init__(self, main: Checkout) -> None:
        self._main = main
        self._asked: tuple[str, list[int]] | None = None
        self._tracked: frozenset[str] = frozenset()

    def place(self, output_dir: str) -> OutputDirs:
        output = Folder(self._main.root, *PurePosixPath(output_dir).parts)
        question = output_dir, stamp(f"{self._main.git_dir}/index")
        if self._main.git_dir and question != self._asked:
            answer = git.tracked(output.root, "/".join(output.parts)) if question[1] else set()
            self._tracked = frozenset(_assumed(output.path) if answer is None else answer)
            self._asked = None if answer is None else question
        if "." in self._tracked:
            raise DaemonError(f"git tracks {output.path} as a symlink, file or submodule; remove it, or set output_dir")
        tops = {path.partition("/")[0] for path in self._tracked} - {TEAM}
        local = next(name for n in count(1) if (name := "local" if n == 1 else f"local-{n}") not in tops)
        moved = bool(tops) or os.path.lexists(output.path / local / LEDGER)
        return OutputDirs(output, output / local if moved else output, self._tracked)


def resolve_output_dirs(main: Checkout, output_dir: str) -> OutputDirs:
    return Placer(main).place(output_dir)


def _assumed(output: Path) -> set[str]:
    """When git cannot say: a checkout never has the mode of Recall's ledger, so history beside another is foreign."""
    foreign = set()
    for history in (output / HISTORY, *output.glob(f"local*/{HISTORY}")):
        ledger = history.with_name(LEDGER)
        if os.path.lexists(history) and not (ledger.exists() and ledger.lstat().st_mode & 0o777 == 0o600):
            foreign.add(str(history.relative_to(output)))
    return foreign
