"""The file that `recall export` writes: a ZIP archive of a manifest, a ledger and each session's Markdown."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec

from recalld.errors import DaemonError
from recalld.history.ledger import DECODER, FORMAT, Line, encode, ledger_of
from recalld.storage.folder import CHUNK
from recalld.storage.history_store import MAX_HISTORY
from recalld.storage.identity import Identity

MAX_MEMBER = 512 * CHUNK  # Unpacked. A member is read whole.

_MANIFEST, _LEDGER, _OFF = "recall-export.json", "ledger", "off"
_OPENING = re.compile(rb".{0,3}PK\x03\x04(?:(?!PK\x03\x04).){0,80}" + _MANIFEST.encode(), re.DOTALL)
_ARCHIVE = re.compile(rb"PK\x03\x04|\x1f\x8b|\xfd7zXZ|7z\xbc\xaf|BZh|.{257}ustar[\0 ]", re.DOTALL)
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OverflowError)


class Damaged(DaemonError):
    """An export cannot be read to its end."""


class _Version(msgspec.Struct):
    """The manifest's format alone, by which a newer export is recognised whatever else it holds."""

    format: int


class Manifest(_Version):
    name: str  # Of the project's folder.
    ids: list[str]  # Of the project's ledgers.
    repository: list[str]  # Its first commits, and the hashes of its remotes' addresses.
    redacted: bool  # Whether redaction was on.
    sessions: list[str]  # In the order of their members.
    # Recall 0.3.0 wrote none of these.
    remotes: list[str] | None = None  # Those hashes again, beginning with that of `origin`.
    root: str = ""  # The project's folder.
    user_home: str = ""

    @classmethod
    def of(cls, project: Identity, ids: Iterable[str], sessions: list[str], redacted: bool) -> Self:
        repository = sorted({*project.first_commits, *project.remotes})
        home = str(Path.home().resolve())
        return cls(
            FORMAT, project.name, sorted(ids), repository, redacted, sessions, project.remotes, project.root, home
        )

    @property
    def identity(self) -> Identity:
        remotes = self.remotes
        if remotes is None:  # The hash of an address has 64 digits, and that of a commit 40.
            remotes = [value for value in self.repository if len(value) == 64]
        return Identity(self.name, self.root, [value for value in self.repository if value not in remotes], remotes)

    def places_here(self) -> list[Path]:
        """Return where the project would be on this machine: at the same place from the home folder, or from `/`."""
        if not (os.path.isabs(self.root) and os.path.isabs(self.user_home)):
            return []
        from_home = Path.home().resolve() / os.path.relpath(self.root, self.user_home)
        places = [Path(os.path.normpath(from_home))]
        if not os.path.isdir(self.user_home):  # Otherwise the path is the same as above, or it is another user's.
            places.append(Path(self.root))
        return places


def is_export(path: Path) -> bool:
    """Tell whether a file begins like an export, even a damaged one."""
    return bool(_OPENING.match(_head(path).replace(b"\0", b"")))  # Without zeros, so that UTF-16 does not hide it.


def is_meant_as_export(path: Path) -> bool:
    """Tell whether a path is an export, or one that was unpacked, packed again or emptied on its way here."""
    empty = path.suffix != ".jsonl" and os.path.isfile(path) and not os.path.getsize(path)
    return empty or is_export(path) or bool(_ARCHIVE.match(_head(path))) or os.path.isfile(path / _MANIFEST)


def write(file: IO[bytes], manifest: Manifest, lines: Iterable[Line], off: bytes, sessions: Iterable[bytes]) -> None:
    """Write an export.

    `sessions` gives the Markdown of each of the manifest's sessions. Raises DaemonError if one is too large.
    """
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
        archive.writestr(_LEDGER, b"".join(map(encode, lines)))
        archive.writestr(_OFF, off)
        for number, markdown in enumerate(sessions):
            if len(markdown) > MAX_MEMBER:
                session = manifest.sessions[number]
                message = f"session {session} is over {MAX_MEMBER >> 20} MB; shorten it in history.md, or forget it"
                raise DaemonError(message, "too_large")
            archive.writestr(_member(number), markdown)


class ExportFile:
    """An open export. Raises DaemonError for a file that is none, or is too new, too large or visibly damaged.

    `off` holds the keys of what was said while capture was off.
    """

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        self._refuse_if_large(os.fstat(file.fileno()).st_size, MAX_HISTORY)
        with self._reading():
            self._archive = archive = ZipFile(file)
            sizes = [member.file_size for member in archive.infolist()]
            self._refuse_if_large(sum(sizes), MAX_HISTORY)
            self._refuse_if_large(max(sizes), MAX_MEMBER)
            data = archive.read(_MANIFEST)
            if msgspec.json.decode(data, type=_Version).format > FORMAT:
                raise DaemonError(f"{path} was exported by a newer Recall; upgrade Recall here", "bad_export")
            self.manifest = manifest = msgspec.json.decode(data, type=Manifest)
            self.sizes = {name: archive.getinfo(_member(n)).file_size for n, name in enumerate(manifest.sessions)}
            self.off = archive.read(_OFF)
            self.ledger = ledger_of(map(DECODER.decode, archive.read(_LEDGER).splitlines()))

    def verify(self) -> None:
        """Check every session against its checksum."""
        for _ in self.sessions():
            pass

    def sessions(self) -> Iterator[tuple[str, bytes]]:
        for number, session in enumerate(self.manifest.sessions):
            with self._reading():
                markdown = self._archive.read(_member(number))
            yield session, markdown

    def _refuse_if_large(self, size: int, limit: int) -> None:
        if size > limit:
            limits = f"{MAX_HISTORY >> 30} GB, and a session {MAX_MEMBER >> 20} MB"
            raise DaemonError(f"{self.path} is too large: an export may hold {limits}", "too_large")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, OSError):  # A wrong offset is an OSError.
            remedy = "copy it again, in full and not as text, or export again"
            raise Damaged(f"{self.path} is cut short or damaged; {remedy}", "bad_export") from None


@contextmanager
def opened(path: Path) -> Iterator[ExportFile]:
    if path.is_dir():
        raise DaemonError(f"{path} is an unpacked export; give the file that `recall export` wrote", "bad_export")
    if not is_export(path) and len(_head(path)) > 64:  # A shorter file is refused as cut short.
        message = f"{path} is an archive that `recall export` did not write; unpack it, and import what it holds"
        raise DaemonError(message, "bad_export")
    with path.open("rb") as file:
        yield ExportFile(path, file)


def _member(number: int) -> str:
    return f"sessions/{number}.md"


def _head(path: Path) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(512)
