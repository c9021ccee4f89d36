"""`recall pause` and `recall unpause`: stop and restart a project's recording."""

from recall_client import results
from recalld.commands.call import Call
from recalld.commands.request import ForProject, operation
from recalld.intake import pausing


@operation
class Pause(ForProject):
    async def run(self, call: Call) -> results.ProjectStatus:
        await call.change(lambda project: pausing.pause(project.store))
        return call.project.status()


@operation
class Unpause(ForProject):
    def needs_every_turn(self) -> bool:
        return True

    async def run(self, call: Call) -> results.ProjectStatus:
        await call.change(lambda project: pausing.unpause(project.store))
        return call.project.status()
