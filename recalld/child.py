"""Runs heavy work in a short-lived process, which has its own interpreter lock and takes its memory with it."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, Generic, TypeVar

from recalld.errors import DaemonError, reported

T = TypeVar("T")

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from recalld.child import _main; _main()"
_END = object()


class Results(Generic[T]):
    """What the child's generator yields. The child runs ahead only as far as the pipe holds."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe

    def __aiter__(self) -> "Results[T]":
        return self

    async def __anext__(self) -> T:
        from anyio import to_thread  # The child does without anyio, and starts sooner.

        item: T = await to_thread.run_sync(_receive, self._pipe, abandon_on_cancel=True)
        if item is _END:
            raise StopAsyncIteration
        return item


@asynccontextmanager
async def in_child(generator: Callable[..., Iterable[T]], *arguments: Any) -> AsyncIterator[Results[T]]:
    """Run `generator(*arguments)` in a new interpreter, for `async for` over its items.

    The generator must be a module's own function; arguments and items are pickled. Its errors arrive as DaemonError.
    Leaving the block, also by cancellation, kills the child and waits for it.
    """
    from anyio import CancelScope, to_thread

    with CancelScope(shield=True):
        process = await to_thread.run_sync(_start, pickle.dumps((generator, arguments)))
    try:
        assert process.stdout
        yield Results(process.stdout)
    finally:
        process.kill()
        with CancelScope(shield=True):
            await to_thread.run_sync(process.__exit__, None, None, None)


def _receive(pipe: IO[bytes]) -> Any:
    """Return the child's next item, or `_END`."""
    try:
        kind, value = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise DaemonError("a process of Recall's ended early, perhaps for lack of memory; try again") from None
    if kind == "error":
        raise DaemonError(*value)
    return _END if kind == "end" else value


def _start(call: bytes) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-IS", "-c", _PROGRAM, *filter(os.path.isabs, sys.path)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(call)
    return process


def _main() -> None:
    os.nice(5)  # Hooks and the user's own programs go first.
    gc.set_threshold(100_000)  # Bulk work makes many objects and few cycles.
    try:
        generator, arguments = pickle.load(sys.stdin.buffer)
        for item in generator(*arguments):
            _send("item", item)
        _send("end", None)
    except BrokenPipeError:  # The daemon is gone.
        pass
    except Exception as error:
        explained = reported(error)
        _send("error", (str(explained), explained.code))
    os._exit(0)


def _send(kind: str, value: Any) -> None:
    sys.stdout.buffer.write(pickle.dumps((kind, value)))
    sys.stdout.buffer.flush()
