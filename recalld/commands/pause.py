"""`recall pause` and `recall unpause`: stop and restart a project's recording."""

from recall_client import results
from recalld.commands.call import Call
from recalld.commands.request import operation
from recalld.intake import pausing


@operation
async def pause(call: Call) -> results.ProjectStatus:
    await call.change(lambda project: pausing.pause(project.store))
    return call.project.status()


@operation
async def unpause(call: Call) -> results.ProjectStatus:
    await call.project.catch_up()  # The pause does not end while the turns that it covers are unread.
    await call.change(lambda project: pausing.unpause(project.store))
    return call.project.status()
