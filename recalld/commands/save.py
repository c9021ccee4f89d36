"""`recall save`, and the check behind `recall status --project`. Both answer with the project's status."""

import os

from recall_client import results
from recalld.commands.call import Call
from recalld.commands.request import operation
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.storage.journal import HISTORY


@operation
async def check(call: Call) -> results.ProjectStatus:
    """Return the project's status, after trying to list and read its folder. macOS may deny that to a daemon."""
    sessions = call.project.sessions

    def probe(project: Project) -> int:
        os.listdir(project.root)
        project.store.dirs.own.read(HISTORY, 1)
        return project.snapshot.progress.pending(sessions)

    try:
        return call.project.status(await call.run(probe))
    except DaemonError as error:
        return call.project.status() | {"last_error": str(error)}


@operation
async def save(call: Call) -> results.ProjectStatus:
    await call.project.catch_up()  # Unlike other commands, this one fails if a turn cannot be written.
    await call.project.refresh(call.checkout, write=True)
    status = call.project.status()
    if status["last_error"]:
        raise DaemonError(status["last_error"])
    return status
