"""The commands that change a project's memory: pause, unpause, forget, restore and adopt."""

from recall_client import results
from recalld.commands import forgetting
from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.intake import pausing
from recalld.project.handle import ProjectHandle
from recalld.project.project import Project
from recalld.storage.journal import HISTORY


async def pause(call: Call) -> results.ProjectStatus:
    await call.change(lambda project: pausing.pause(project.store))
    return call.project.status()


async def unpause(call: Call) -> results.ProjectStatus:
    await call.change(lambda project: pausing.unpause(project.store))
    return call.project.status()


async def restore(call: Call) -> results.Restored:
    await call.change(lambda project: project.store.restore())
    status = call.project.status()
    return results.Restored(sessions=status["sessions"], path=f"{status['directory']}/{HISTORY}")


async def adopt(call: Call) -> results.Adopted:
    """Make a memory that came from elsewhere the user's own. Adopting again changes nothing."""

    def job(project: Project) -> int:
        if not project.store.exists:
            raise DaemonError("there is nothing to adopt: this project has no memory yet", "not_found")
        return project.store.adopt()

    return results.Adopted(sessions=await call.change(job))


async def forget(call: Call, text: str, session: str, everything: bool, confirmed: bool) -> results.Forgotten:
    await call.handoff()  # Pins what was added to context.md, so that it is searched too.
    result = await call.run(lambda project: forgetting.forget(project, text, session, everything, confirmed))
    if confirmed:
        await call.project.refresh(call.checkout, write=True)
        call.project.wake()
    return result


async def forget_deleted(project: ProjectHandle, everything: bool, confirmed: bool) -> results.Forgotten:
    """Drop the state folder's copy of a project whose folder is gone."""
    if not everything:
        message = f"{project.root} is gone; `recall forget --all --project` drops Recall's copy of it"
        raise DaemonError(message, "missing")
    sessions = project.snapshot.record.sessions
    if confirmed:
        await project.worker.submit_unopened(lambda gone: gone.expire(keep=0))
    preview = [f"Recall's copy of {project.root}, which is gone"]
    return results.Forgotten(done=confirmed, matches=sessions or 1, sessions=[], preview=preview, copies=[])
