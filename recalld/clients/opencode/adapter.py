"""The adapter for OpenCode."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from recalld import clock
from recalld.clients import speakers
from recalld.clients.adapter import (
    MAX_ID,
    Cursor,
    PastSession,
    SessionReader,
    SessionRef,
    Unreadable,
    client_of,
    native_id,
    session_name,
)
from recalld.clients.files import folders_up_to, read_text
from recalld.clients.json_hooks import JsonHookAdapter
from recalld.clients.opencode import stores
from recalld.clients.opencode.reader import Reader


class OpenCode(JsonHookAdapter):
    """The `Adapter` for OpenCode, whose sessions share one SQLite database under `~/.local/share/opencode`.

    Its hooks are sent by Recall's own plugin.
    """

    name = "opencode"
    title = speaker = "OpenCode"
    shares_server = True  # Version 2 does.

    def default_home(self) -> Path:
        return _data_folder() / os.environ.get("OPENCODE_DB", "")

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        """Return the sessions in a data folder. If `home` is one database, those in the usual folder count too."""
        folder, named = (home, []) if os.path.isdir(home) else (_data_folder(), [home] if os.path.exists(home) else [])
        found: dict[str, PastSession] = {}  # A newer store has copies of an older one's sessions.
        for path in dict.fromkeys([*stores.stores_in(folder, errors), *named]):
            try:
                found |= {past.session: past for past in self._sessions(path, subagents=False)}
            except Unreadable as error:
                errors.append(str(error))
        return found.values()

    def describe(self, path: Path) -> list[PastSession]:
        return self._sessions(path, subagents=False) or self._sessions(path, subagents=True)

    def _sessions(self, path: Path, *, subagents: bool) -> list[PastSession]:
        with stores.opened(path) as store:
            return [
                PastSession(
                    began=info.time.created,
                    forked=False,  # A fork's own time is later than its parent's.
                    created=0,
                    path=str(path),
                    session=session_name(self.name, info.id),
                    client=self.name,
                    size=len(store.index(info.id)),
                    directory=info.folder,
                )
                for info in store.sessions()
                if (subagents or not info.parent) and len(info.id) <= MAX_ID
            ]

    def watch_paths(self, ref: SessionRef) -> list[str]:
        return [ref.path] if ref.path.endswith(".json") else [ref.path, stores.log_of(ref.path)]

    def position(self, ref: SessionRef) -> int:
        return clock.now()

    def size(self, ref: SessionRef) -> int:
        return super().size(ref) if ref.path.endswith(".json") else 0

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> SessionReader:
        return Reader(root, after)

    def typed(self, prompt: str) -> str:
        return speakers.typed(speakers.attribute(prompt))

    def copies(self, sessions: Sequence[str]) -> list[str]:
        ids = [native_id(self.name, session) for session in sessions if client_of(session) == self.name]
        return [f"{_data_folder()}: OpenCode's own copy; `opencode session delete {id}` removes it" for id in ids]

    def resume_command(self, session: str) -> list[str]:
        return ["opencode", "--session", session]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
        paths = [folder / "AGENTS.md" for folder in (config, *folders_up_to(root, directory))]
        return {path: read_text(path) for path in paths}


def _data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")
