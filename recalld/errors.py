"""Errors that a user is told about, each with its remedy."""

import errno
import logging
import os
import sys
import traceback

log = logging.getLogger(__name__)

_REMEDIES = {
    errno.ENOSPC: "free some disk space",
    errno.EDQUOT: "free some disk space",
    errno.EFBIG: "free some disk space",
    errno.EROFS: "make it writable",
    errno.EACCES: "give your user read and write access to it",
    errno.EPERM: "give your user read and write access to it",
    errno.EDEADLK: "if iCloud Drive has removed it from this Mac, download it again and run `recall install`",
    errno.ELOOP: "Recall follows no symlink there, so replace or remove it",
    errno.ENOTDIR: "it must be a real directory, not a symlink or a file, so replace or remove it",
}


class DaemonError(Exception):
    """Any code but "fault" and "internal" is a refusal, made before anything was changed."""

    def __init__(self, message: str, code: str = "fault") -> None:
        super().__init__(message)
        self.code = code


class RetryLater(DaemonError):
    """Worth trying again in a moment."""


def reported(error: Exception) -> DaemonError:
    """Logs where an unexpected error came from, but not its message, which could quote a conversation."""
    fault = explain(error)
    if fault.code == "internal" and fault is not error:
        log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return fault


def explain(error: Exception) -> DaemonError:
    if isinstance(error, DaemonError):
        return error
    if not isinstance(error, OSError):
        return DaemonError(
            f"internal error ({type(error).__name__}): please report it with the daemon's log", "internal"
        )
    remedy = _REMEDIES.get(error.errno or 0, "run `recall doctor`")
    if error.errno == errno.EPERM and sys.platform == "darwin":
        program = os.path.realpath(sys.executable)  # macOS grants access to the real file, not to a link to it.
        remedy = f"run `recall stop`, or allow {program} in System Settings > Privacy & Security > Full Disk Access"
    return DaemonError(f"{error.filename or 'a file'}: {error.strerror or error}; {remedy}")
