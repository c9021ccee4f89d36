"""The hand-off's files in the output folder: `context.md`, and the copies of it that a person had edited."""

from zlib import crc32

from recalld.privacy.private import Private
from recalld.privacy.redact import redact
from recalld.storage.folder import CHUNK, Folder
from recalld.storage.state_dir import ProjectRecord

CONTEXT = "context.md"
EDITED_PREFIX = "context.edited-"  # The start of the name of a copy that a person had edited.


def keep_copy(folder: Folder, data: bytes) -> None:
    """Write a version of `context.md` under a name that its content decides."""
    folder.replace(f"{EDITED_PREFIX}{crc32(data):08x}.md", [data])


def set_context_aside(folder: Folder) -> None:
    """Keep a `context.md` of unknown origin under another name, so that its lines do not pass for the user's edits.

    Forgotten texts leave the copy as they leave any new file in the folder, through `erasing.erase_from_new_files`.
    """
    if any(name == CONTEXT for _, name in folder.walk(deep=False)):
        page = folder.read(CONTEXT, 8 * CHUNK).decode(errors="replace")
        keep_copy(folder, redact(Private().strip(page, typed=False)).encode())
        folder.remove(CONTEXT)


def is_unedited(folder: Folder, record: ProjectRecord) -> bool:
    """Whether `context.md` is exactly as Recall last wrote it."""
    return record.context_lines.startswith(f"{crc32(b''.join(folder.chunks(CONTEXT))):08x}")


def line_checksum(line: bytes) -> int:
    return crc32(line.strip())


def without_deleted_lines(page: bytes, record: ProjectRecord) -> bytes:
    """Return an edited page less the lines that quote what a person has since deleted from the history."""
    return b"".join(line for line in page.splitlines(keepends=True) if line_checksum(line) not in record.deleted_lines)
