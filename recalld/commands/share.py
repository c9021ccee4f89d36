"""`recall share`: writes the hand-off to a file that git can carry to the team."""

from recall_client import results
from recalld.commands.call import Call
from recalld.commands.request import Name, operation
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.storage import git, team
from recalld.storage.output_dirs import TEAM


@operation
async def share(call: Call, author: Name = "") -> results.Shared:
    """Write the hand-off, without what teammates wrote, to a file that git does not ignore."""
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
