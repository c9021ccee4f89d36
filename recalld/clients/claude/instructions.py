"""The instructions that Claude Code loads by itself when a session starts: CLAUDE.md files and its auto memory."""

import os
import re
from pathlib import Path

from recalld.clients.claude import store
from recalld.clients.files import read_text

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]{1,300}\.md)\b")
_NOT_LOADED = re.compile(r"(?s)<!--.*?(?:-->|$)")
_CODE = re.compile(r"(?s)```.*?(?:```|$)|`[^`\n]*`")
_MAX_FILES, _MAX_CHARACTERS = 100, 100_000
_MEMORY_LINES, _MEMORY_CHARACTERS = 200, 25_000  # Claude Code loads no more of MEMORY.md.


def loaded(directory: Path, root: Path, home: Path) -> dict[Path, str]:
    """Return what a session in `directory` is given from each file; "" for one that would count if it existed."""
    waiting = [*(folder / name for folder in (directory, *directory.parents) for name in _NAMES), home / "CLAUDE.md"]
    texts: dict[Path, str] = {}
    while waiting and len(texts) < _MAX_FILES:
        if (path := waiting.pop(0)) not in texts:
            texts[path] = text = _NOT_LOADED.sub("", read_text(path, _MAX_CHARACTERS))
            names = _IMPORT.findall(_CODE.sub("", text))
            imported = (Path(os.path.normpath(path.parent / os.path.expanduser(name))) for name in names)
            # One from outside the project is loaded only if the user has approved it.
            waiting += [other for other in imported if other.is_relative_to(directory) or path.is_relative_to(home)]
    for name in store.folder_names(str(root)):
        path = home / "projects" / name / "memory/MEMORY.md"
        texts[path] = "\n".join(read_text(path, _MEMORY_CHARACTERS).split("\n")[:_MEMORY_LINES])
    return texts
