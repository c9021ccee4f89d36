"""Writes this user's shared hand-off and reads the teammates', which git carries in `.recall/team/`."""

import re
from collections.abc import Callable
from contextlib import suppress

from recall_shim.shared import Stamp
from recalld.errors import DaemonError
from recalld.handoff.surroundings import Teammate
from recalld.history.parse import parse
from recalld.stamps import modified_ns, size_of
from recalld.storage.context_file import CONTEXT
from recalld.storage.context_writer import decoded, without_trailer
from recalld.storage.folder import Folder
from recalld.storage.journal import HISTORY
from recalld.storage.output_dirs import TEAM, OutputDirs

_MAX_BYTES = 64 << 10
_MAX_FILES = 8


def share(dirs: OutputDirs, author: str, markdown: str) -> str:
    """Write the hand-off to a file named after its author, and return the file's name."""
    name = re.sub(r"\W+", "-", author.casefold()).strip("-")[:60]
    if not name:
        raise DaemonError("no author's name: set git's user.name, or pass --author", "bad_request")
    folder = dirs.output / TEAM
    folder.make()
    folder.replace(f"{name}.md", [markdown.encode(errors="replace")])
    return f"{name}.md"


def shared_names(dirs: OutputDirs) -> list[str]:
    with suppress(OSError):
        return [name for name in (dirs.output / TEAM).names() if name.endswith(".md") and not name.startswith(".")]
    return []


class Team:
    """Reads and caches the hand-offs that teammates have shared.

    They are untrusted: what is not a plain file is passed over, and the rest is bounded and redacted.
    """

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._read: dict[tuple[str, Stamp], Teammate] = {}
        self.paths: list[str] = []

    def teammates(self, dirs: OutputDirs, own_file: str) -> tuple[Teammate, ...]:
        """Return the newest shared hand-offs, other than the user's `own_file`, and note their files in `paths`."""
        files = [(dirs.output / TEAM, name, name[:-3]) for name in shared_names(dirs)[:200] if name != own_file]
        committed = [name for name in (CONTEXT, HISTORY) if name in dirs.tracked]
        files += [(dirs.output, name, f"whoever committed {name}") for name in committed[:1]]
        found = [(stamp, folder, name, author) for folder, name, author in files if (stamp := folder.stamp(name))]
        newest = sorted(found, key=lambda file: modified_ns(file[0]), reverse=True)[:_MAX_FILES]
        self.paths = [str(dirs.output.path / TEAM), *(str(folder.path / name) for _, folder, name, _ in newest)]
        self._read = {
            (author, stamp): self._read.get((author, stamp)) or Teammate(author, self._text(folder, name))
            for stamp, folder, name, author in newest
        }
        return tuple(sorted((mate for mate in self._read.values() if mate.text), key=lambda mate: mate.name))

    def _text(self, folder: Folder, name: str) -> str:
        with suppress(OSError, DaemonError):
            start = max(size_of(folder.stamp(name)) - _MAX_BYTES, 0) if name == HISTORY else 0
            text = decoded(folder.read(name, _MAX_BYTES, start))
            if name == HISTORY:
                said = [event.text for event in parse(text) if event.kind in ("prompt", "reply")]
                text = "\n".join(said[-6:])
            return self._clean(without_trailer(text))
        return ""
