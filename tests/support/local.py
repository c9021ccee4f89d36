"""A sandbox whose daemon, shim and command line run inside the test's process. Only git is a subprocess."""

import io
import logging
import os
import pickle
import posix
import sys
import time
from contextlib import ExitStack, asynccontextmanager, chdir, suppress
from subprocess import CompletedProcess
from unittest.mock import patch

import anyio
from anyio.from_thread import start_blocking_portal

import recall_shim
from recall_client import cli, connection
from recall_shim import launcher
from recalld.commands import report
from recalld.project import handle
from recalld.server import daemon, hooks, watcher
from recalld.server.instance import InstanceLock, Listener
from tests.support.sandbox import Sandbox

_PATIENCE = 30  # Seconds that a hook waits, so that no test depends on the machine's load.


class LocalSandbox(Sandbox):
    """While it is open, the process has its environment and umask. The daemon has a thread and a real socket."""

    def __enter__(self):
        self._running = self.daemon = None
        self._stack = stack = ExitStack()
        stack.enter_context(patch.dict(os.environ, self.env))
        stack.enter_context(patch.object(launcher, "start", lambda *_, **__: bool(self.start())))
        stack.enter_context(patch.object(connection, "stop", lambda home: self.stop()))
        stack.enter_context(patch.object(recall_shim, "PATIENCE", _PATIENCE))
        stack.enter_context(patch.object(hooks, "_IN_TIME", _PATIENCE - 1))
        stack.enter_context(patch.object(watcher, "_STEP_MS", 20))
        stack.enter_context(patch.object(handle, "LINGER", 200))
        stack.enter_context(patch("recalld.project.backlog.LINGER", 200))
        stack.enter_context(patch.object(handle, "_QUIET", 0.05))
        stack.enter_context(patch.object(report, "in_child", _in_thread))
        stack.enter_context(patch.object(os, "fsync", lambda descriptor: None))  # No test cuts the machine's power.
        stack.callback(os.umask, os.umask(0o077))
        errors = logging.FileHandler(self.state / "log", delay=True, encoding="utf-8", errors="backslashreplace")
        errors.setFormatter(logging.Formatter(" %(levelname)s %(message)s"))
        logging.getLogger("recalld").addHandler(errors)
        stack.callback(errors.close)
        stack.callback(logging.getLogger("recalld").removeHandler, errors)
        self.portal = stack.enter_context(start_blocking_portal())
        return self

    def __exit__(self, *error):
        with self._stack:
            super().__exit__(*error)

    def start(self):
        if not self._running or self._running.done():
            self._running, self.daemon = self.portal.start_task(self._serve)
        return os.getpid()

    def stop(self):
        running, self._running = self._running, None
        if running and not running.done():
            self.portal.call(self.daemon.stop, "the test asked")
            running.result(_PATIENCE)
            return True
        return bool(running and running.result())

    async def _serve(self, task_status):
        lock = InstanceLock(self.state)
        assert lock.acquire()
        listener = Listener(lock)
        try:
            async with anyio.create_task_group() as tasks:
                served = daemon.Daemon(lock, listener, tasks, time.time())
                task_status.started(served)
                await served.run()
        finally:
            listener.socket.close()
            os.close(lock.descriptor)

    def recall(self, *arguments, cwd=None, input="", env=None):
        with chdir(cwd or self.path), patch.object(sys, "argv", ["recall", *map(str, arguments)]):
            return _run(cli.main, input, env)

    def shim(self, payload, env, python):
        return _run(lambda: recall_shim.main(python), payload, env)


@asynccontextmanager
async def _in_thread(*call):
    """Stands in for `in_child`, whose interpreter would take longer to start than the test takes."""
    generator, *arguments = pickle.loads(pickle.dumps(call))

    async def results():
        for item in await anyio.to_thread.run_sync(lambda: list(generator(*arguments))):
            yield item

    yield results()


def _run(main, input, env):
    """Call a program's `main` with its own standard streams, and report as `subprocess.run` would."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True)
        for name, data in (("stdin", input.encode()), ("stdout", b""), ("stderr", b""))
    }
    before, code = {name: os.environ.get(name) for name in env or {}}, 0
    os.environ.update(env or {})  # `patch.dict` would empty the environment for a moment, under the daemon's threads.
    try:
        with patch.multiple(sys, **streams), patch.object(posix, "_exit", sys.exit):
            code = main()
    except SystemExit as exit:
        code = exit.code
    finally:
        for name, value in before.items():
            with suppress(KeyError):
                os.environ.pop(name) if value is None else os.environ.update({name: value})
    return CompletedProcess((), code or 0, *(streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr")))
