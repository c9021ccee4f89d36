"""The daemon's one task group, and its threads for looking at files."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from recalld.errors import reported

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

log = logging.getLogger(__name__)


async def in_thread(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Run blocking work outside any project's worker. Cancellation does not wait for it, as a disk may hang."""
    return await to_thread.run_sync(work, *arguments, abandon_on_cancel=True)


class Tasks:
    """Starts tasks that end with the daemon at the latest."""

    def __init__(self, group: TaskGroup) -> None:
        self._group = group
        to_thread.current_default_thread_limiter().total_tokens = 256  # A dead mount holds one for each of its events.

    def spawn(self, work: Callable[[], Awaitable[object]]) -> anyio.Event:
        """Start a task, and return an event that is set at its end. Its error is logged, and harms no other task."""
        ended = anyio.Event()

        async def task() -> None:
            try:
                await work()
            except Exception as error:
                log.warning("%s", reported(error))
            finally:
                ended.set()

        self._group.start_soon(task)
        return ended
