"""The files in the state folder that say which sessions there are. Everything here blocks, so call it in a thread.

`following/` has a file for each session that is being read, and `ended/` one for each that is over. `spool/` has the
hooks that the shim could not deliver.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from recall_shim import name_for
from recall_shim.shared import stamp, write_private
from recalld import clock
from recalld.clients.adapter import SessionRef
from recalld.server.protocol import Hook
from recalld.stamps import modified_ns
from recalld.storage.state_dir import KEEP

T = TypeVar("T")

log = logging.getLogger(__name__)


class _Spooled(Hook, tag="hook", forbid_unknown_fields=False):
    """A hook from the spool. A newer shim may have written it, with more fields."""


class SessionFiles:
    """Keeps each session's `SessionRef` on disk, so that the next daemon can go on with it."""

    def __init__(self, home: Path) -> None:
        self._following, self._ended, self.spool = home / "following", home / "ended", home / "spool"
        self.unsaved: set[str] = set()  # The sessions that could not be written, as on a full disk.

    def followed(self) -> list[SessionRef]:
        refs = []
        for file, ref in _entries(self._following, SessionRef):
            with suppress(OSError):  # Release 0.1.0 named it after its transcript.
                file.replace(self._following / _name(ref.session))
            refs.append(ref)
        return refs

    def save(self, ref: SessionRef) -> None:
        """Write a followed session's entry. If that fails, the session is in `unsaved` until it has been written."""
        try:
            write_private(self._following / _name(ref.session), msgspec.json.encode(ref).decode())
            self.unsaved.discard(ref.session)
        except OSError as error:
            self.unsaved.add(ref.session)
            log.warning("cannot note a session, which a restart now would forget until its next hook: %s", error)

    def retire(self, ref: SessionRef) -> None:
        """Stop following a session, but keep its project in case it is resumed."""
        self.unsaved.discard(ref.session)
        file = self._following / _name(ref.session)
        with suppress(OSError):
            if ref.answered:
                self._ended.mkdir(0o700, exist_ok=True)
                file.replace(self._ended / file.name)
        with suppress(OSError):
            file.unlink()

    def resumed(self, session: str, path: str) -> SessionRef | None:
        """Return a session that had ended, ready to be followed again. None if there is no such session."""
        for name in (session, path):
            with suppress(OSError, ValueError):
                earlier = msgspec.json.decode((self._ended / _name(name)).read_bytes(), type=SessionRef)
                return replace(earlier, since=clock.now(), ended=0)
        return None

    def spooled(self) -> list[tuple[Path, Hook]]:
        return list(_entries(self.spool, _Spooled))

    def expire(self) -> None:
        """Remove temporary files, and retired sessions whose transcripts their agent has deleted by now."""
        for file in (*self._ended.glob("*"), *self._following.glob(".*"), *self.spool.glob(".*")):
            with suppress(OSError):
                if clock.now() - file.stat().st_mtime * 1000 > KEEP:
                    file.unlink()


def _name(session: str) -> str:
    return f"{name_for(session)}.json"


def _entries(folder: Path, shape: type[T]) -> Iterator[tuple[Path, T]]:
    """Yield a folder's files in the order written. One that cannot be understood is removed.

    A name that begins with a dot is that of a file which is still being written.
    """
    for file in sorted(folder.glob("[!.]*"), key=lambda file: (modified_ns(stamp(file)), file)):
        with suppress(OSError):
            try:
                yield file, msgspec.json.decode(file.read_bytes(), type=shape)
            except (ValueError, RecursionError):
                log.warning("dropped %s, which is not a valid entry", file)
                file.unlink()
