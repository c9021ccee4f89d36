"""Asks Dropbox, and the services built on Apple's File Provider, not to upload a folder."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

# Extended attributes, from help.dropbox.com/sync/ignored-files. iCloud Drive uses the File Provider too.
_DROPBOX = "com.dropbox.ignored"
_FILE_PROVIDER = "com.apple.fileprovider.ignore#P"


def mark_ignored(folder: Path) -> None:
    """Mark a folder that is still empty. Marking one that is synced already would delete it from other machines."""
    with suppress(OSError, subprocess.TimeoutExpired):  # Not every file system has extended attributes.
        if sys.platform == "linux":
            os.setxattr(folder, f"user.{_DROPBOX}", b"1", follow_symlinks=False)
        else:  # Python has no `setxattr` on macOS.
            for name in (_FILE_PROVIDER, _DROPBOX):
                subprocess.run(["xattr", "-s", "-w", name, "1", folder], capture_output=True, timeout=5)
