"""The names of the hand-off's files in the output folder."""

from zlib import crc32

from recalld.storage.folder import Folder

CONTEXT = "context.md"
KEPT = "context.edited-"  # The start of the name of a copy that a person had edited.


def keep_copy(folder: Folder, data: bytes) -> None:
    """Write a version of `context.md` under a name that its content decides."""
    folder.replace(f"{KEPT}{crc32(data):08x}.md", [data])
