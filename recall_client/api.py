"""The Python API: one method for each operation of the daemon."""

from __future__ import annotations

import os
from collections.abc import Sequence

from recall_client.connection import Progress, request
from recall_shim import settings

TYPE_CHECKING = False  # Importing typing would be a tenth of the time that `recall status` takes.
if TYPE_CHECKING:
    from typing import Any, cast

    from recall_client import results
else:

    def cast(_, value):
        return value


StrPath = str | os.PathLike[str]


class Client:
    """Sends requests about the project that holds `project`, by default the working directory.

    Every method raises RecallError on failure, and all but `status` and `stop` start the daemon if none runs.
    `since` and `until` are seconds since the epoch; `until` is exclusive.
    """

    def __init__(self, project: StrPath = ".", *, home: StrPath | None = None) -> None:
        self.project = os.path.abspath(project)
        self.home = os.path.abspath(home) if home else settings.chosen_home()

    def status(self) -> results.Status:
        return cast("results.Status", request(self.home, {"op": "status"}, start=False))

    def start(self) -> results.Status:
        return cast("results.Status", request(self.home, {"op": "status"}, start=True))

    def stop(self) -> bool:
        """Return once the daemon has exited, and whether one was running. It stops a daemon that hangs, too."""
        from recall_client.stopping import stop

        return stop(self.home)

    def check(self) -> results.ProjectStatus:
        """The project's status, after the daemon has tried to list and read its folder."""
        return cast("results.ProjectStatus", self._call("check"))

    def save(self) -> results.ProjectStatus:
        """Return once every known turn is in history.md and context.md is current."""
        return cast("results.ProjectStatus", self._call("save"))

    def show(self) -> results.Shown:
        return cast("results.Shown", self._call("show"))

    def log(self, id: str = "", *, session: str = "", since: float = 0, until: float = 0, last: int = 0) -> results.Log:
        """The turn around a search result's `id`, or whole sessions. The start of a session id is enough."""
        return cast("results.Log", self._call("log", id=id, session=session, since=since, until=until, last=last))

    def import_(self, transcripts: Sequence[StrPath] = (), progress: Progress | None = None) -> results.Imported:
        """Take in these transcripts, or else the project's past sessions. `progress` gets bytes done and in all."""
        claude = os.path.abspath(settings.folder())
        paths = [os.path.abspath(path) for path in transcripts]
        return cast("results.Imported", self._call("import", progress, transcripts=paths, claude_dir=claude))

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
        filters = {"file": file, "branch": branch, "since": since, "until": until, "kind": kind}
        return cast("list[results.Hit]", self._call("search", None, query=query, all=all, limit=limit, **filters))

    def note(self, text: str) -> results.Note:
        return cast("results.Note", self._call("note", text=text))

    def notes(self) -> list[results.Note]:
        return cast("list[results.Note]", self._call("notes"))

    def unnote(self, id: str) -> results.Note:
        return cast("results.Note", self._call("unnote", id=id))

    def pause(self) -> results.ProjectStatus:
        return cast("results.ProjectStatus", self._call("pause"))

    def unpause(self) -> results.ProjectStatus:
        return cast("results.ProjectStatus", self._call("unpause"))

    def forget(self, text: str = "", *, session: str = "", all: bool = False, yes: bool = False) -> results.Forgotten:
        """Give one of `text`, `session` and `all`. Without `yes`, this only tells what would go."""
        return cast("results.Forgotten", self._call("forget", text=text, session=session, all=all, yes=yes))

    def restore(self) -> results.Restored:
        return cast("results.Restored", self._call("restore"))

    def adopt(self) -> results.Adopted:
        """Make a copied memory the user's own, so that its notes and standing instructions count."""
        return cast("results.Adopted", self._call("adopt"))

    def share(self, author: str = "") -> results.Shared:
        """`author` defaults to git's user.name."""
        return cast("results.Shared", self._call("share", author=author))

    def report(self, output: StrPath = "") -> results.Written:
        return cast("results.Written", self._call("report", output=output and os.path.abspath(output)))

    def _call(self, op: str, progress: Progress | None = None, **fields: Any) -> Any:
        return request(self.home, {"op": op, "project": self.project, **fields}, start=True, progress=progress)
