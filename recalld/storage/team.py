"""Writes this user's shared hand-off and reads the teammates', which git carries in `.recall/team/`."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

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


def teammates(dirs: OutputDirs, own_file: str, clean: Callable[[str], str]) -> tuple[Teammate, ...]:
    """Return the hand-offs that others have shared. They are untrusted, so each is cut short and cleaned."""
    found = []
    for folder, name in _newest_files(dirs, own_file):
        author = f"whoever committed {name}" if folder is dirs.output else name.removesuffix(".md")
        with suppress(OSError, DaemonError):  # What is not a plain file is passed over.
            if text := clean(without_trailer(_text(folder, name))):
                found.append(Teammate(author, text))
    return tuple(sorted(found, key=lambda mate: mate.name))


def files_behind(dirs: OutputDirs, own_file: str) -> list[Path]:
    """Return the paths on which the answer of `teammates` depends."""
    return [dirs.output.path / TEAM, *(folder.path / name for folder, name in _newest_files(dirs, own_file))]


def _newest_files(dirs: OutputDirs, own_file: str) -> list[tuple[Folder, str]]:
    """Return the latest of the files in `team/` and of those that the team has committed, except the user's own."""
    folder, names = dirs.output / TEAM, []
    with suppress(OSError):
        names = [name for name in folder.names() if name.endswith(".md") and not name.startswith(".")]
    files = [(folder, name) for name in names[:200] if name != own_file]
    files += [(dirs.output, name) for name in (CONTEXT, HISTORY) if name in dirs.tracked][:1]
    return sorted(files, key=lambda file: modified_ns(file[0].stamp(file[1])), reverse=True)[:_MAX_FILES]


def _text(folder: Folder, name: str) -> str:
    """Return the start of a hand-off, or the last few turns of a committed history."""
    if name != HISTORY:
        return decoded(folder.read(name, _MAX_BYTES))
    end = decoded(folder.read(name, _MAX_BYTES, max(size_of(folder.stamp(name)) - _MAX_BYTES, 0)))
    return "\n".join([event.text for event in parse(end) if event.kind in ("prompt", "reply")][-6:])
