"""A crash for a daemon that runs inside the test: from some write on, nothing that storage writes reaches the disk."""

import errno
import os
import shutil
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from recalld.storage import folder, state_dir

_WRITES = {"write", "replace", "rename", "unlink", "ftruncate", "utime", "rmtree"}


class _Failing:
    """Stands in for a module, and counts its writes down."""

    def __init__(self, module, left):
        self._module, self._left = module, left

    def __getattr__(self, name):
        function = getattr(self._module, name)

        def failing(*arguments, **options):
            self._left[0] -= 1
            if self._left[0] >= 0:
                return function(*arguments, **options)
            if self._left[0] == -1 and name == "write":
                function(arguments[0], arguments[1][: len(arguments[1]) // 2])
            raise OSError(errno.EIO, "the power is off")

        return failing if name in _WRITES else function


@contextmanager
def power_cut(local, writes):
    """Let `writes` writes through and tear the next, then stop the daemon. Yields a test of whether that happened."""
    left = [writes]
    with ExitStack() as stack:
        for module, name, real in ((folder, "os", os), (state_dir, "os", os), (state_dir, "shutil", shutil)):
            stack.enter_context(patch.object(module, name, _Failing(real, left)))
        try:
            yield lambda: left[0] < 0
        finally:
            local.stop()
