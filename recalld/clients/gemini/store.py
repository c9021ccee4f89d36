"""Where Gemini CLI keeps its sessions, and what their headers say about them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from recalld.clients.adapter import (
    MAX_ID,
    NotASession,
    PastSession,
    Unreadable,
    each_described,
    native_id,
    session_name,
)
from recalld.clients.files import find, read_end
from recalld.clients.jsonl import MAX_LINE
from recalld.events import milliseconds

_HEAD = 4096  # Bytes that hold the header's first fields, in either format.
_FIELD = re.compile(rb'"(sessionId|projectHash|startTime)":\s*"([\w:.+-]{1,%d})"' % MAX_ID)
_TAIL = 2 << 20  # Read while a prompt waits.
_REPLY = re.compile(rb'"type":\s*"gemini"')


def project_hash(directory: str) -> str:
    return sha256(directory.encode(errors="replace")).hexdigest()


def describe(path: Path, roots: Sequence[Path] = ()) -> PastSession:
    """Read a session's header. Raises Unreadable if the file cannot be read or is no session of Gemini CLI's."""
    try:
        status = path.stat()
        outermost = head(path).partition(b"{")[2].partition(b"{")[0]
    except OSError as error:
        raise Unreadable.because(error) from None
    header = {name.decode(): value.decode() for name, value in _FIELD.findall(outermost)}
    if not {"sessionId", "projectHash"} <= header.keys():
        raise NotASession(f"{path} is not a Gemini CLI session, which is JSON in UTF-8")
    # The folder is named in a file beside `chats/`. Older clients left only its hash.
    directory = next((str(root) for root in roots if project_hash(str(root)) == header["projectHash"]), "")
    with suppress(OSError):
        directory = os.fsdecode(head(path.parent.parent / ".project_root")).strip() or directory
    began, name = milliseconds(header.get("startTime", "")), session_name("gemini", header["sessionId"])
    return PastSession(began, False, status.st_mtime, str(path), name, "gemini", status.st_size, directory)


def every_file(home: Path, roots: Sequence[Path], errors: list[str]) -> Iterator[PastSession]:
    """Yield every session's files, but not those of subagents, which lie one folder deeper."""
    # In its macOS sandbox the client may not write to its home, and keeps its sessions in the cache folder instead.
    for folder in (home, home.parent / ".cache" / home.name):
        yield from _described(find(folder, "tmp/*/chats/session-*.json*", errors), roots, errors)


def resumed_file(path: str, session: str) -> str:
    """Return the file in which a resumed session goes on, given the throwaway one that its first hook names."""
    others = Path(path).parent.glob(f"session-*-{glob.escape(native_id('gemini', session)[:8])}.json*")
    real = in_use([past for past in _described(others, (), []) if past.session == session and past.path != path])
    return max(real, key=lambda past: past.created).path if real else path


def was_typed(path: str, session: str) -> bool:
    """Whether a session's prompts came through the terminal interface, unlike those of `gemini -p` or an editor.

    The interface logs each prompt, with its session's id, before any hook for that prompt runs.
    """
    with suppress(OSError):
        return native_id("gemini", session).encode() in tail(f"{Path(path).parent.parent}/logs.json")
    return False


def is_scripted(path: str, session: str) -> bool:
    """Whether a session bypasses the terminal interface, in a folder that a current version has set up."""
    return os.path.exists(Path(path).parent.parent / ".project_root") and not was_typed(path, session)


def unpack(path: str) -> Iterator[bytes] | None:
    """Return the one record of a file in the older format, which is a single JSON document; None for a log of lines."""
    with suppress(OSError):  # The reader will meet it too, and report it.
        if head(path).lstrip(b"\xef\xbb\xbf \r\n").startswith((b"{\n", b"{\r\n")):
            return _document(path)
    return None


def _document(path: str) -> Iterator[bytes]:
    try:
        if (size := os.path.getsize(path)) > MAX_LINE:
            raise Unreadable(f"{path} is one JSON document of more than {MAX_LINE >> 20} MiB")
        yield head(path, size)
    except OSError as error:
        raise Unreadable.because(error) from None


def head(path: str | Path, size: int = _HEAD) -> bytes:
    """Return a file's first bytes, or none if it is not a regular file. Raises OSError."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(size)


def tail(path: str) -> bytes:
    """Return a file's end, or none if it is not a regular file. Raises OSError."""
    return read_end(path, _TAIL)


def has_reply(records: bytes) -> bool:
    return bool(_REPLY.search(records))


def _described(paths: Iterable[Path], roots: Sequence[Path], errors: list[str]) -> Iterator[PastSession]:
    return each_described(lambda path: [describe(path, roots)], sorted(paths), errors)


def in_use(same: list[PastSession]) -> list[PastSession]:
    """Of one session's files, leave out backups, a document that a resume copied into a log, and a resume's stub."""
    paths = {past.path for past in same}
    kept = [past for past in same if past.path.endswith((".json", ".jsonl")) and f"{past.path}l" not in paths]
    with suppress(OSError):
        if len(kept) > 1:
            return [past for past in kept if has_reply(tail(past.path))] or [min(kept)]
    return kept
