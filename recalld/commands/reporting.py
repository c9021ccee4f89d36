"""`recall report`: writes a project's history as one web page."""

from recall_client.results import Written
from recalld.errors import DaemonError
from recalld.project.project import Project
from recalld.report import page
from recalld.storage.folder import Folder
from recalld.storage.output_dirs import REPORT


def report(project: Project, output: str, handoff: str) -> Written:
    """Write the page to `output`, or else into the project's own folder. `handoff` is Markdown.

    A page written elsewhere is recorded, so that `forget` can name it.
    """
    store, record = project.store, project.state.facts
    if not store.catalog.sessions:
        raise DaemonError("there is no session to report yet; work in one or run `recall import` first", "not_found")
    path = project.main.root / output if output else store.place.own.path / REPORT
    if not path.parent.is_dir() or path.is_dir():
        raise DaemonError(f"cannot write {path}: name a file in a folder that exists", "bad_request")
    chunks = page(project.main.root.name, handoff, map(store.events, list(store.catalog.entries)))
    folder = Folder(path.parent) if output else store.place.own
    folder.replace(path.name, (chunk.encode(errors="replace") for chunk in chunks), sync=False)
    if output:
        record.copies = sorted({*record.copies, str(path)})
        project.state.save()
    return Written(path=str(path))
