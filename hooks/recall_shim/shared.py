"""Small helpers that the shim, the client and the daemon share: file stamps, private writes and safe printing."""

import os

PAUSE_MARKER = ".capture-paused"
PROBE = "RecallProbe"  # The hook event that `recall doctor` sends.

Stamp = tuple[int, ...]  # A file's inode, size and modification time in nanoseconds; empty if there is no file.

# Controls but tab and line feed, the marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def stamp(path: "str | os.PathLike[str]") -> Stamp:
    """Return a value that changes whenever the file does. Follows symlinks."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ()


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns


def write_private(path: "str | os.PathLike[str]", text: str) -> None:
    """Replace a file atomically with one that only this user can read, making its folder if needed."""
    directory, name = os.path.split(path)
    os.makedirs(directory, 0o700, exist_ok=True)
    temporary = f"{directory}/.{name}.{os.urandom(4).hex()}"
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey, in a form that is also valid inside a JSON string."""
    if text.replace("\n", "").isprintable():
        return text
    import re

    return re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))
