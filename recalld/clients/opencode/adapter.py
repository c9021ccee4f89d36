"""The adapter for OpenCode."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from recall_shim.agents import AGENTS
from recalld.clients.adapter import MAX_ID, Adapter, Cursor, PastSession, SessionRef, each_described, session_name
from recalld.clients.files import folders_up_to, read_text
from recalld.clients.opencode import stores
from recalld.clients.opencode.reader import Reader


class OpenCode(Adapter):
    """The `Adapter` for OpenCode, whose sessions share one SQLite database under `~/.local/share/opencode`.

    Its hooks are sent by Recall's own plugin.
    """

    name = "opencode"
    title = speaker = "OpenCode"
    resume = "opencode --session"
    shares_server = True  # Version 2 does.

    def discover(self, home: Path, roots: Sequence[Path], errors: list[str]) -> Iterable[PastSession]:
        """Return the sessions in a data folder. If `home` is one database, those in the usual folder count too."""
        folder, named = (home, []) if os.path.isdir(home) else (_data_folder(), [home] if os.path.exists(home) else [])
        paths = dict.fromkeys([*stores.stores_in(folder, errors), *named])
        found = each_described(self._sessions, paths, errors)
        return {past.session: past for past in found}.values()  # A newer store has copies of an older one's sessions.

    def describe(self, path: Path) -> list[PastSession]:
        return self._sessions(path) or self._sessions(path, subagents=True)

    def _sessions(self, path: Path, *, subagents: bool = False) -> list[PastSession]:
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

    def size(self, ref: SessionRef) -> int:
        return super().size(ref) if ref.path.endswith(".json") else 0

    def open(self, ref: SessionRef, root: str, after: Cursor | None) -> Reader:
        return Reader(root, after)

    def copies(self, ids: Sequence[str]) -> list[str]:
        return [f"{_data_folder()}: OpenCode's own copy; `opencode session delete {id}` removes it" for id in ids]

    def instructions(self, directory: Path, root: Path) -> dict[Path, str]:
        config = Path(AGENTS[self.name].settings.path())
        paths = [folder / "AGENTS.md" for folder in (config, *folders_up_to(root, directory))]
        return {path: read_text(path) for path in paths}


def _data_folder() -> Path:
    return Path(AGENTS["opencode"].sessions.path())
