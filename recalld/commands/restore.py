"""`recall restore` and `recall adopt`: bring back a lost history, or accept one that came from elsewhere."""

from recall_client import results
from recalld.commands.call import Call
from recalld.commands.request import ForProject, operation
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.storage import lost_turns, origin
from recalld.storage.journal import HISTORY


@operation
class Restore(ForProject):
    async def run(self, call: Call) -> results.Restored:
        await call.change(lambda project: lost_turns.restore(project.store))
        status = call.project.status()
        return results.Restored(sessions=status["sessions"], path=f"{status['directory']}/{HISTORY}")


@operation
class Adopt(ForProject):
    """Make a memory that came from elsewhere the user's own. Adopting again changes nothing."""

    async def run(self, call: Call) -> results.Adopted:
        def job(project: Project) -> int:
            if not project.store.exists:
                raise DaemonError("there is nothing to adopt: this project has no memory yet", "not_found")
            return origin.adopt(project.store)

        return results.Adopted(sessions=await call.change(job))
