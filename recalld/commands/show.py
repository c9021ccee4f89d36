"""`recall show`: gives out the hand-off."""

from msgspec.structs import replace

from recall_client import results
from recalld.commands import overviews, session_ids
from recalld.commands.call import Call
from recalld.commands.conversions import item_result
from recalld.commands.request import Name, operation
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.handoff.layout import Handoff
from recalld.project.project import Project
from recalld.storage.context_file import CONTEXT
from recalld.text.json import FilePath


@operation
async def show(call: Call, branch: FilePath = "", session: Name = "") -> results.Shown:
    """Return the hand-off, or what it would be if the work of a branch or session were the latest."""
    handoff, directory = await call.handoff(), call.project.status()["directory"]
    if branch or session:
        branch = branch and await overviews.full_branch(call.project, branch)
        handoff, directory = await _led_by(call, branch, session), None
    return results.Shown(
        text=handoff.markdown if handoff else "",
        path=directory and f"{directory}/{CONTEXT}",
        items=[item_result(item) for item in handoff.items] if handoff else [],
    )


async def _led_by(call: Call, branch: str, session: str) -> Handoff:
    def job(project: Project) -> Handoff:
        lead = session_ids.resolve(project.store.catalog.extents.keys() - {NOTES}, session)[-1] if session else ""
        surroundings = replace(project.surroundings(call.checkout), lead_branch=branch, lead_session=lead)
        if (handoff := project.memory().handoff(surroundings)) and handoff.at:
            return handoff
        if session:
            raise DaemonError(f"session {lead[:8]} has no work to hand on; `recall log` shows it", "not_found")
        raise DaemonError(f"no session ended on the branch {branch!r}; `recall sessions` lists them", "not_found")

    return await call.run(job)
