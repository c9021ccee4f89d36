"""The sessions that the daemon has promised to read. Each is on disk before its hook is acknowledged."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from recall_shim import launcher, name_for
from recalld import clock
from recalld.intake.jsonl_reader import SessionRef
from recalld.server.protocol import Hook
from recalld.storage.state_dir import KEEP

T = TypeVar("T")

log = logging.getLogger(__name__)


class _Spooled(Hook, tag="hook", forbid_unknown_fields=False): ...


class SessionRegistry:
    """A session stays in the project where it began, even when it is resumed from somewhere else."""

    def __init__(self, home: Path) -> None:
        self._following, self._ended, self.spool = home / "following", home / "ended", home / "spool"
        self.sources = {source.path: source for _, source in _entries(self._following, SessionRef)}

    def hear(self, hook: Hook) -> SessionRef | None:
        """What is known of the hook's session with this event; None if it names no transcript."""
        payload, event = hook.payload, hook.payload.hook_event_name
        path, directory = payload.transcript_path or "", hook.project or payload.cwd
        if not os.path.isabs(path):
            return None
        new = SessionRef(path, payload.session_id or Path(path).stem, directory, hook.entrypoint, clock.now())
        source = self.sources.get(path) or self._earlier(path) or new
        if source.directory != directory and not os.path.isdir(source.root or source.directory):  # It has moved.
            source = replace(source, directory=directory, root="", top="")
        ended = clock.now() if event == "SessionEnd" else source.ended if hook.paused or event == "Stop" else 0
        pauses = dict([*source.pauses, *filter(None, [hook.paused])])
        answered = source.answered or event == "Stop"
        return self.put(replace(source, ended=ended, answered=answered, pauses=tuple(pauses.items())))

    def put(self, source: SessionRef) -> SessionRef:
        if self.sources.get(source.path) != source:
            self.sources[source.path] = source
            try:
                launcher.write_private(str(self._following / _name(source.path)), msgspec.json.encode(source).decode())
            except OSError as error:
                log.warning("cannot note a session, which a restart now would forget until its next hook: %s", error)
        return source

    def retire(self, source: SessionRef) -> None:
        self.sources.pop(source.path, None)
        file = self._following / _name(source.path)
        with suppress(OSError):
            if source.answered:
                self._ended.mkdir(0o700, exist_ok=True)
                file.replace(self._ended / file.name)
            file.unlink()

    def unspool(self) -> list[SessionRef]:
        """Take over the events that shims left."""
        sources = []
        for file, hook in _entries(self.spool, _Spooled):
            sources.append(self.hear(hook))
            file.unlink(missing_ok=True)
        return list({source.path: source for source in sources if source}.values())

    def spooled(self) -> int:
        return len(list(self.spool.glob("*.json")))

    def expire(self) -> None:
        """Claude Code has deleted these transcripts by now."""
        for file in (*self._ended.glob("*"), *self._following.glob(".*"), *self.spool.glob(".*")):
            with suppress(OSError):
                if clock.now() - file.stat().st_mtime * 1000 > KEEP:
                    file.unlink()

    def _earlier(self, path: str) -> SessionRef | None:
        with suppress(OSError, ValueError):
            earlier = msgspec.json.decode((self._ended / _name(path)).read_bytes(), type=SessionRef)
            return replace(earlier, since=clock.now(), ended=0)
        return None


def _name(transcript: str) -> str:
    return f"{name_for(transcript)}.json"


def _entries(folder: Path, shape: type[T]) -> Iterator[tuple[Path, T]]:
    """In the order written. A file that cannot be understood is dropped."""
    files = []
    with suppress(OSError):
        files = [(entry.stat().st_mtime_ns, entry.name) for entry in os.scandir(folder) if entry.name[0] != "."]
    for _, name in sorted(files):
        with suppress(OSError):
            try:
                yield folder / name, msgspec.json.decode((folder / name).read_bytes(), type=shape)
            except ValueError:
                log.warning("dropped %s, which is not a valid entry", folder / name)
                (folder / name).unlink()
