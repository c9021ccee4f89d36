"""`recall restore` and `recall adopt`: bring back a lost history, or accept one that came from elsewhere."""

from recall_client import results
from recalld.commands.call import Call
from recalld.commands.request import operation
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.storage import lost_turns, origin
from recalld.storage.journal import HISTORY


@operation
async def restore(call: Call) -> results.Restored:
    await call.change(lambda project: lost_turns.restore(project.store))
    status = call.project.status()
    return results.Restored(sessions=status["sessions"], path=f"{status['directory']}/{HISTORY}")


@operation
async def adopt(call: Call) -> results.Adopted:
    """Make a memory that came from elsewhere the user's own. Adopting again changes nothing."""

    def job(project: Project) -> int:
        if not project.store.exists:
            raise DaemonError("there is nothing to adopt: this project has no memory yet", "not_found")
        return origin.adopt(project.store)

    return results.Adopted(sessions=await call.change(job))
