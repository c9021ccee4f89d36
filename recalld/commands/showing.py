"""The commands that give out a project's state or hand-off: check, save, show and share."""

import os

from msgspec.structs import replace

from recall_client import results
from recalld.commands import overviews, session_ids
from recalld.commands.call import Call
from recalld.commands.conversions import item_result
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.handoff.situation import Handoff
from recalld.project.project import Project
from recalld.storage import git, team
from recalld.storage.context_file import CONTEXT
from recalld.storage.journal import HISTORY
from recalld.storage.output_dirs import TEAM


async def check(call: Call) -> results.ProjectStatus:
    """Return the project's status after a listing and a read, which macOS may deny to a daemon."""
    sessions = call.project.sessions

    def probe(project: Project) -> int:
        os.listdir(project.root)
        project.store.dirs.own.read(HISTORY, 1)
        return project.snapshot.progress.pending(sessions)

    try:
        return call.project.status(await call.run(probe))
    except DaemonError as error:
        return call.project.status() | {"last_error": str(error)}


async def save(call: Call) -> results.ProjectStatus:
    await call.project.refresh(call.checkout, write=True)
    status = call.project.status()
    if status["last_error"]:
        raise DaemonError(status["last_error"])
    return status


async def show(call: Call, branch: str, session: str) -> results.Shown:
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
        lead = session_ids.resolve(project.store.catalog.entries.keys() - {NOTES}, session)[-1] if session else ""
        situation = replace(project.situation(call.checkout), lead_branch=branch, lead_session=lead)
        if (handoff := project.memory().handoff(situation)) and handoff.at:
            return handoff
        if session:
            raise DaemonError(f"session {lead[:8]} has no work to hand on; `recall log` shows it", "not_found")
        raise DaemonError(f"no session ended on the branch {branch!r}; `recall sessions` lists them", "not_found")

    return await call.run(job)


async def share(call: Call, author: str) -> results.Shared:
    """Write the hand-off, less what teammates wrote, to a file that git sees."""
    handoff = await call.handoff()
    if not (handoff and handoff.sessions and handoff.shareable):
        message = "there is no hand-off to share yet; work in a session or run `recall import` first"
        raise DaemonError(message, "not_found")

    def write(project: Project) -> results.Shared:
        dirs, record = project.store.dirs, project.state.record
        record.author = team.share(dirs, author or git.user_name(call.checkout.top), handoff.shareable)
        project.state.save()
        path = dirs.output.path / TEAM / record.author
        return results.Shared(path=str(path), ignored=git.ignores(project.root, path))

    return await call.run(write)
