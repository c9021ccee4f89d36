"""Runs heavy work in a short-lived process, which has its own interpreter lock and takes its memory with it."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, Generic, Self, TypeVar

from recalld.errors import DaemonError, reported

T = TypeVar("T")

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from recalld.child import _main; _main()"
_END = object()


class Results(Generic[T]):
    """What the child's generator yields. The child runs ahead only as far as the pipe holds."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self.ended = False

    def __aiter__(self) -> "Results[T]":
        return self

    async def __anext__(self) -> T:
        from anyio import to_thread  # The child does without anyio, and starts sooner.

        item: T = await to_thread.run_sync(_receive, self._pipe, abandon_on_cancel=True)
        if item is _END:
            self.ended = True
            raise StopAsyncIteration
        return item


class Child:
    """An interpreter that runs generators, one after the other. It starts with the first.

    Use it with `async with`. Leaving the block, also by cancellation, kills the process and waits for it.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop()

    @asynccontextmanager
    async def run(self, generator: Callable[..., Iterable[T]], *arguments: Any) -> AsyncIterator[Results[T]]:
        """Run `generator(*arguments)`, for `async for` over its items.

        The generator must be a module's own function; arguments and items are pickled. Its errors arrive as
        DaemonError. If the block is left before the last item, the process is killed, and the next run starts another.
        """
        from anyio import CancelScope, to_thread

        if not self._process:
            with CancelScope(shield=True):
                self._process = await to_thread.run_sync(_start)
        process = self._process
        assert process and process.stdin and process.stdout
        results: Results[T] = Results(process.stdout)
        try:
            call = pickle.dumps((generator, arguments))
            await to_thread.run_sync(_give, process.stdin, call, abandon_on_cancel=True)
            yield results
        finally:
            if not results.ended:
                await self._stop()

    async def _stop(self) -> None:
        from anyio import CancelScope, to_thread

        process, self._process = self._process, None
        if process:
            process.kill()
            with CancelScope(shield=True), suppress(BrokenPipeError):
                await to_thread.run_sync(process.__exit__, None, None, None)


@asynccontextmanager
async def in_child(generator: Callable[..., Iterable[T]], *arguments: Any) -> AsyncIterator[Results[T]]:
    """Run one generator in a `Child` of its own."""
    async with Child() as child, child.run(generator, *arguments) as results:
        yield results


def _receive(pipe: IO[bytes]) -> Any:
    """Return the child's next item, or `_END`."""
    try:
        kind, value = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise DaemonError("a process of Recall's ended early, perhaps for lack of memory; try again") from None
    if kind == "error":
        raise DaemonError(*value)
    return _END if kind == "end" else value


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-IS", "-c", _PROGRAM, *filter(os.path.isabs, sys.path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _give(pipe: IO[bytes], call: bytes) -> None:
    with suppress(BrokenPipeError):  # Waiting for the first item will show that the child has died.
        pipe.write(call)
        pipe.flush()


def _main() -> None:
    os.nice(5)  # Hooks and the user's own programs go first.
    gc.set_threshold(100_000)  # Bulk work makes many objects and few cycles.
    try:
        while True:
            generator, arguments = pickle.load(sys.stdin.buffer)
            for item in generator(*arguments):
                _send("item", item)
            _send("end", None)
    except (BrokenPipeError, EOFError):  # The daemon is gone.
        pass
    except Exception as error:
        explained = reported(error)
        _send("error", (str(explained), explained.code))
    os._exit(0)


def _send(kind: str, value: Any) -> None:
    sys.stdout.buffer.write(pickle.dumps((kind, value)))
    sys.stdout.buffer.flush()
