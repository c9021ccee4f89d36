"""Files inside a directory that may be a stranger's: no symlink is followed, and only regular files are opened."""

import ctypes
import fcntl
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from recall_shim.shared import Stamp, stamp_of
from recalld.errors import DaemonError, RetryLater

CHUNK = 1 << 20
TEMPORARY = ".new"

_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS.
_READ = os.O_RDONLY | os.O_DIRECTORY
_LOOK_UP = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY  # On Linux this is quicker, and wakes no file watcher.


def is_half_written(name: str) -> bool:
    """Tell whether a name is that of a file which `Folder.replace` had not finished."""
    return name.startswith(".") and name.endswith(TEMPORARY)


class Folder:
    """The folder at `parts` below the trusted `root`. It keeps no descriptor open, and never creates `root`."""

    def __init__(self, root: Path, *parts: str) -> None:
        self.root, self.parts = root, parts
        self.path = root.joinpath(*parts)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.root, *self.parts, name)

    def make(self) -> None:
        with self._opened(create=True):
            pass

    def make_private(self, *names: str) -> None:
        with self._opened(flags=_READ) as directory:
            os.fchmod(directory, 0o700)
        for name in filter(self.stamp, names):
            with self.reading(name) as file:
                os.fchmod(file.fileno(), 0o600)

    def names(self) -> list[str]:
        with suppress(FileNotFoundError), self._opened(flags=_READ) as directory:
            return sorted(os.listdir(directory))
        return []

    def walk(self, *, deep: bool = True) -> Iterator[tuple["Folder", str]]:
        """Yield each regular file as its folder and name; with `deep`, those in the folders below too."""
        with suppress(FileNotFoundError), self._opened() as directory:
            for path, _, names, descriptor in os.fwalk(dir_fd=directory):
                folder = Folder(self.root, *self.parts, *Path(path).parts)
                for name in sorted(names):
                    with suppress(FileNotFoundError):
                        if stat.S_ISREG(os.lstat(name, dir_fd=descriptor).st_mode):
                            yield folder, name
                if not deep:
                    return

    def stamp(self, name: str) -> Stamp:
        """Return a file's stamp. Every job takes a dozen, so this does without the slower `_opened`."""
        try:
            directory = self._open()
        except FileNotFoundError:
            return ()
        try:
            return stamp_of(os.lstat(name, dir_fd=directory))
        except FileNotFoundError:
            return ()
        except OSError as error:
            error.filename = f"{self.path}/{name}"
            raise
        finally:
            os.close(directory)

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        with self._file(name, os.O_RDONLY) as descriptor, open(descriptor, "rb", closefd=False) as file:
            yield file

    def read(self, name: str, limit: int, offset: int = 0) -> bytes:
        """Return up to `limit` bytes; none if the file is missing."""
        with suppress(FileNotFoundError), self._file(name, os.O_RDONLY) as descriptor:
            return os.pread(descriptor, limit, offset)
        return b""

    def chunks(self, name: str) -> Iterator[bytes]:
        """Yield the file in runs of whole lines; none if it is missing."""
        with suppress(FileNotFoundError), self.reading(name) as file:
            while chunk := file.read(CHUNK):
                yield chunk + file.readline(16 * CHUNK)

    def append(self, name: str, data: bytes, *, sync: bool) -> None:
        """Append all of `data`, or on an error none of it. The file must exist."""
        with self._file(name, os.O_WRONLY | os.O_APPEND) as descriptor:
            size = os.fstat(descriptor).st_size
            try:
                _write(descriptor, [data], sync)
            except OSError:
                os.ftruncate(descriptor, size)
                raise

    def replace(
        self,
        name: str,
        chunks: Iterable[bytes],
        *,
        sync: bool = True,
        unless_changed: Stamp | None = None,
        via: "Folder | None" = None,
    ) -> None:
        """Write a file so that a crash leaves the old one or the new one.

        With `unless_changed`, raises RetryLater instead if the old file no longer has that stamp.
        With `via`, the new file is made in that folder, which must be on the same file system. If there is an
        old one, no name is ever added to this folder, so that an `rm -r` of it cannot fail.
        """

        def expect_unchanged() -> None:
            if unless_changed not in (None, self.stamp(name)):
                raise RetryLater(f"{self.path / name} changed while it was rewritten; try again")

        temporary, source = f".{name}{TEMPORARY}", via or self
        expect_unchanged()
        source.remove(temporary)
        try:
            with source._file(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as descriptor:
                _write(descriptor, chunks, sync)
            expect_unchanged()
            with source._opened() as origin, self._opened(name, _READ if sync else _LOOK_UP) as directory:
                if via and unless_changed:
                    _swap(origin, temporary, directory, name)
                else:
                    os.replace(temporary, name, src_dir_fd=origin, dst_dir_fd=directory)
                if sync:
                    os.fsync(directory)
        finally:
            with suppress(OSError):
                source.remove(temporary)

    def truncate(self, name: str, size: int) -> None:
        with self._file(name, os.O_WRONLY) as descriptor:
            os.ftruncate(descriptor, size)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._opened(name) as directory:
            os.unlink(name, dir_fd=directory)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out a second daemon: one whose state was deleted under it, or one with another RECALL_HOME.

        The lock is on `root`, which exists before the folder does.
        """
        with ExitStack() as stack:
            with suppress(OSError):  # NFS cannot lock a directory.
                fcntl.flock(stack.enter_context(Folder(self.root)._opened(flags=_READ)), fcntl.LOCK_EX)
            yield

    @contextmanager
    def _file(self, name: str, flags: int) -> Iterator[int]:
        with self._opened(name) as directory:
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=directory)
            try:
                if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                    raise DaemonError(f"{self.path / name} is not a regular file; remove it")
                yield descriptor
            finally:
                os.close(descriptor)

    @contextmanager
    def _opened(self, name: str = "", flags: int = _LOOK_UP, create: bool = False) -> Iterator[int]:
        """Open the folder for a block. An OSError in the block gets the full path of `name`."""
        directory = self._open(flags, create)
        try:
            yield directory
        except OSError as error:
            if not os.path.isabs(str(error.filename)):
                error.filename = str(self.path / name)
            raise
        finally:
            os.close(directory)

    def _open(self, flags: int = _LOOK_UP, create: bool = False) -> int:
        """Return a descriptor of the folder, which the caller must close. An OSError gets the folder's full path."""
        directory = os.open(self.root, flags)
        for part in self.parts:
            parent = directory
            try:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(part, 0o700, dir_fd=parent)
                directory = os.open(part, flags | os.O_NOFOLLOW, dir_fd=parent)
            except OSError as error:
                error.filename = str(self.path)
                raise
            finally:
                os.close(parent)
        return directory


def _swap(folder: int, name: str, other_folder: int, other_name: str) -> None:
    """Exchange two files. Unlike a rename, this cannot bring back a name that has just been deleted."""
    library = ctypes.CDLL(None)
    rename = getattr(library, "renameat2" if sys.platform == "linux" else "renameatx_np", None)
    if not rename or rename(folder, os.fsencode(name), other_folder, os.fsencode(other_name), _EXCHANGE):
        raise OSError(f"cannot exchange {other_name} with its new version")


def _write(descriptor: int, chunks: Iterable[bytes], sync: bool) -> None:
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    if sync:
        os.fsync(descriptor)
