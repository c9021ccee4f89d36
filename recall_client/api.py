"""The Python API: one method for each operation of the daemon."""

# Replies are JSON, in the shapes that the daemon builds from the same `results` types.
# mypy: disable-error-code="no-any-return"

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from recall_client import connection
from recall_client.connection import Progress, request
from recall_shim import settings
from recall_shim.agents import AGENTS

TYPE_CHECKING = False  # Importing typing would be a tenth of the time that `recall status` takes.
if TYPE_CHECKING:
    from typing import Any

    from recall_client import results

StrPath = str | os.PathLike[str]


class Client:
    """Sends requests about the project that holds `project`, by default the working directory.

    Every method raises RecallError on failure, and all but `status` and `stop` start the daemon if none runs.
    `since` and `until` are seconds since the epoch; `until` is exclusive.

    If `on_progress` is set, it gets the bytes done and in all during an import, an export or a long rebuild.
    It gets (1, 1) when a request ends.
    """

    def __init__(self, project: StrPath = ".", *, home: StrPath | None = None) -> None:
        self.project = os.path.abspath(project)
        self.home = os.path.abspath(home) if home else settings.chosen_home()
        self.on_progress: Progress | None = None

    def status(self) -> results.Status:
        return request(self.home, {"op": "status"}, start=False)

    def start(self) -> results.Status:
        return request(self.home, {"op": "status"}, start=True)

    def stop(self) -> bool:
        """Stop the daemon, even one that hangs, and wait for it to exit. Returns whether one was running."""
        return connection.stop(self.home)

    def check(self) -> results.ProjectStatus:
        """The project's status, after the daemon has tried to list and read its folder."""
        return self._call("check")

    def save(self) -> results.ProjectStatus:
        """Write every known turn to history.md, and bring context.md up to date."""
        return self._call("save")

    def show(self, *, branch: str = "", session: str = "") -> results.Shown:
        """The hand-off; with `branch` or `session`, as it would be if that work were the latest."""
        return self._call("show", branch=branch, session=session)

    def log(
        self,
        id: str = "",
        *,
        session: str = "",
        since: float = 0,
        until: float = 0,
        last: int = 0,
        previous: bool = False,
    ) -> results.Log:
        """The turn around a search result's `id`, or whole sessions. The start of a session id is enough.

        `previous` chooses the latest session other than the one that is at work now.
        """
        return self._call("log", id=id, session=session, since=since, until=until, last=last, previous=previous)

    def import_(
        self,
        transcripts: Sequence[StrPath] = (),
        progress: Progress | None = None,
        *,
        force: bool = False,
        undelete: bool = False,
        yes: bool = False,
    ) -> results.Imported:
        """Take in these transcripts or exports, or else the project's past sessions.

        `progress` gets bytes done and in all. With `force`, an export is merged even if it seems another project's.
        With `undelete`, what was deleted from history.md comes back. Only with `yes` does an export's `forget --all`
        erase anything here.
        """
        paths = [os.path.abspath(path) for path in transcripts]
        return self._call("import", progress, transcripts=paths, force=force, undelete=undelete, yes=yes)

    def import_folder(
        self, folder: StrPath, *, force: bool = False, undelete: bool = False, yes: bool = False
    ) -> results.MergedAll:
        """Merge each export in the folder into its own project. The options are those of `import_`."""
        return self._call("import", folder=os.path.abspath(folder), force=force, undelete=undelete, yes=yes)

    def export(self, output: StrPath) -> results.Exported:
        """Write the project's memory to a file that `import_` merges on another machine."""
        return self._call("export", output=os.path.abspath(output))

    def export_all(self, folder: StrPath) -> results.ExportedAll:
        """Write every project's memory to a folder, for `import_folder` on another machine."""
        return self._call("export", output=os.path.abspath(folder), all=True)

    def import_all(self, progress: Progress | None = None) -> results.ImportedAll:
        """Take in the past sessions of every project."""
        return self._call("import", progress, all=True)

    def sessions(
        self, *, all: bool = False, since: float = 0, until: float = 0, limit: int = 0
    ) -> list[results.Session]:
        """The latest `limit` sessions, by default all, oldest first. With `all`, those of every project."""
        return self._call("sessions", all=all, since=since, until=until, limit=limit)

    def standup(self, since: float | None = None, *, limit: int = 0) -> list[results.Activity]:
        """Every project's work, by default since the start of the last working day.

        With a `limit`, `work` covers about that many sessions in all, and at least one of each project.
        """
        from recall_client import dates

        fields = {"op": "standup", "since": dates.last_working_day() if since is None else since, "limit": limit}
        return request(self.home, fields, start=True)

    def todos(self, *, all: bool = False) -> list[results.OpenItem]:
        """The open work on every branch. With `all`, that of every project."""
        return self._call("todos", all=all)

    def todo(self, text: str) -> results.Note:
        """Add a to-do, which stays on the hand-off until it is dismissed."""
        return self._call("todo", text=text, inside=_agents_around())

    def why(self, path: StrPath, line: int = 0, *, limit: int = 10) -> results.Why:
        """The latest requests behind a file, folder or line, oldest first. A relative path starts at `project`."""
        return self._call("why", path=os.fspath(path), line=line, limit=limit)

    def resume(self, query: str = "") -> results.Resumable:
        """How to continue the session with this id or these words, by default the latest. It runs nothing."""
        return self._call("resume", query=query)

    def search(
        self,
        query: str,
        *,
        all: bool = False,
        file: str = "",
        branch: str = "",
        since: float = 0,
        until: float = 0,
        kind: str = "",
        limit: int = 10,
    ) -> list[results.Hit]:
        if file.partition("/")[0] == ".." or file in (".", "./"):  # Any other path is matched by its end.
            file = os.path.normpath(os.path.join(self.project, file))
        filters = {"file": file, "branch": branch, "since": since, "until": until, "kind": kind}
        return self._call("search", None, query=query, all=all, limit=limit, **filters)

    def note(self, text: str, *, by_model: bool = False) -> results.Note:
        return self._call("note", text=text, by_model=by_model, inside=_agents_around())

    def notes(self) -> list[results.Note]:
        return self._call("notes")

    def unnote(self, id: str) -> results.Note:
        return self._call("unnote", id=id)

    def reword(self, id: str, text: str) -> results.Note:
        return self._call("reword", id=id, text=text, inside=_agents_around())

    def renote(self, id: str) -> results.Note:
        """Undo the latest `reword` or `unnote` of a note."""
        return self._call("renote", id=id)

    def dismiss(self, text: str) -> results.Item:
        """Take off the hand-off the one item with this id or these words."""
        return self._call("dismiss", text=text)

    def dismissed(self) -> list[results.Note]:
        return self._call("dismissed")

    def undismiss(self, text: str) -> results.Note:
        return self._call("undismiss", text=text)

    def goal(self, text: str = "", *, undo: bool = False) -> results.Correction:
        """Set the goal until new work replaces it, or with `undo` drop the one that was set."""
        return self._call("goal", text=text, undo=undo, inside=_agents_around())

    def fresh(self, *, undo: bool = False) -> results.Correction:
        """Start the hand-off over with only standing instructions and to-dos, or with `undo` bring the rest back."""
        return self._call("fresh", undo=undo)

    def memos(self, on: bool | None = None) -> results.MemoSetting:
        """Whether sessions are asked for memos. With `on`, set that in the user's config, for all projects."""
        return request(self.home, {"op": "memos", "on": on}, start=True)

    def pause(self) -> results.ProjectStatus:
        return self._call("pause")

    def unpause(self) -> results.ProjectStatus:
        return self._call("unpause")

    def forget(self, text: str = "", *, session: str = "", all: bool = False, yes: bool = False) -> results.Forgotten:
        """Erase one of `text`, `session` and `all`. Without `yes`, only report what would be erased."""
        return self._call("forget", text=text, session=session, all=all, yes=yes)

    def restore(self) -> results.Restored:
        return self._call("restore")

    def adopt(self) -> results.Adopted:
        """Make a copied memory the user's own, so that its notes and standing instructions count."""
        return self._call("adopt")

    def share(self, author: str = "") -> results.Shared:
        """Write the hand-off to a file that git can carry to the team. `author` defaults to git's user.name."""
        return self._call("share", author=author)

    def report(self, output: StrPath = "") -> results.Written:
        return self._call("report", output=output and os.path.abspath(output))

    def _call(self, op: str, progress: Progress | None = None, **fields: Any) -> Any:
        # The daemon's environment may not say where the caller's agents keep their sessions.
        homes = {name: agent.sessions_home() for name, agent in AGENTS.items()}
        fields = {"op": op, "project": self.project, "homes": homes, **fields}
        try:
            return request(self.home, fields, start=True, progress=progress or self.on_progress)
        finally:
            if self.on_progress:
                self.on_progress(1, 1)


def path_and_line(typed: str) -> tuple[str, int]:
    """Split "PATH:LINE", as a compiler or grep prints it, into the arguments of `Client.why`. No line gives 0."""
    path = os.path.expanduser(typed)
    if (place := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?:?", path)) and not os.path.lexists(path):
        return place[1], int(place[2])
    return path, 0


def _agents_around() -> list[str]:
    """Return the agents in whose shell this process runs. Their model may then have written what it says."""
    return [name for name, agent in AGENTS.items() if agent.shell_variable in os.environ]
