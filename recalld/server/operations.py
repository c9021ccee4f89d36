"""What each request about a project does. The client has a method of the same name for each."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from recall_client import results
from recalld.clients.claude import past
from recalld.commands import forgetting, importing, logbook, notes
from recalld.errors import DaemonError
from recalld.events import NOTES, Event
from recalld.history.render import iso
from recalld.intake import pausing
from recalld.project import hook_output
from recalld.project.locate import Checkout, main_checkout
from recalld.project.project import Project
from recalld.project.worker import ProjectWorker
from recalld.report import page
from recalld.search import Query
from recalld.server import protocol
from recalld.server.registry import ProjectRegistry
from recalld.storage import git, team
from recalld.storage.context_file import CONTEXT
from recalld.storage.folder import Folder
from recalld.storage.journal import HISTORY
from recalld.storage.output_dirs import REPORT, TEAM


async def perform(hub: ProjectRegistry, request: protocol.ForProject, progress: Callable[[int, int], None]) -> Any:
    """Raises DaemonError. Each operation sees every turn that a hook had announced before it."""
    await hub.settled()
    if isinstance(request, protocol.Search) and request.all:
        return await _search_all(hub, request)
    try:
        worker, checkout = await hub.find(request.project)
    except DaemonError:
        former = hub.former(request.project)
        if not (former and isinstance(request, protocol.Forget)):
            raise
        if not await hub.blocking(former.root.is_dir):
            return await _forget_deleted(former, request)
        worker, checkout = former, await hub.blocking(partial(main_checkout, former.root))
    try:
        await worker.catch_up()
    except DaemonError:
        if isinstance(request, protocol.Save | protocol.Unpause):  # The others are of use on a full disk too.
            raise

    match request:
        case protocol.Check():
            return await _check(hub, worker)
        case protocol.Save():
            await worker.refresh(checkout, save=True)
            if error := worker.status()["last_error"]:
                raise DaemonError(error)
            return worker.status()
        case protocol.Show():
            handoff = (await worker.refresh(checkout, save=False)).handoff
            directory = worker.status()["directory"]
            return results.Shown(text=handoff.markdown if handoff else "", path=directory and f"{directory}/{CONTEXT}")
        case protocol.Log() if request.id:
            return await worker.run(lambda project: logbook.turn(project.store, request.id))
        case protocol.Log():
            chosen = request.session, int(request.since * 1000), int(request.until * 1000), request.last
            return await worker.run(lambda project: logbook.sessions(project.store, *chosen))
        case protocol.Search():
            return await _search(worker, request)
        case protocol.Notes():
            return [_note(note) for note in await worker.run(lambda project: project.memory().notes())]
        case protocol.Share():
            handoff = (await worker.refresh(checkout, save=False)).handoff
            own = handoff.shareable if handoff and handoff.sessions else ""
            return await worker.run(partial(_share, request.author, own, checkout))
        case protocol.Report():
            handoff = (await worker.refresh(checkout, save=False)).handoff
            return await worker.run(partial(_report, request.output, handoff.markdown if handoff else ""))
        case protocol.Forget():
            return await _forget(worker, checkout, request)
    result = await _change(worker, request, progress)
    await worker.refresh(checkout)
    worker.ring()
    return worker.status() if result is None else result


async def _change(worker: ProjectWorker, request: protocol.ForProject, progress: Callable[[int, int], None]) -> Any:
    match request:
        case protocol.Import():
            claude_dir = Path(request.claude_dir or past.default_claude_dir())
            paths = [Path(request.project, path) for path in request.transcripts]
            return await importing.run(worker, paths, claude_dir, progress)
        case protocol.Note():
            text = request.text[: 100 * notes.MAX_NOTE]
            return _note(await worker.run(lambda p: notes.pin(p.store, p.memory().notes(), p.clean_typed(text))))
        case protocol.Unnote():
            return _note(await worker.run(lambda p: notes.unpin(p.store, p.memory().notes(), request.id)))
        case protocol.Pause():
            return await worker.run(lambda project: pausing.pause(project.store))
        case protocol.Unpause():
            return await worker.run(lambda project: pausing.unpause(project.store))
        case _:
            await worker.run(lambda project: project.store.restore())
            status = worker.status()
            return results.Restored(sessions=status["sessions"], path=f"{status['directory']}/{HISTORY}")


async def _check(hub: ProjectRegistry, worker: ProjectWorker) -> results.ProjectStatus:
    def probe(project: Project) -> None:
        """macOS may let a daemon look a folder up, yet deny it a listing or a read."""
        os.listdir(project.main.root)
        project.store.place.own.read(HISTORY, 1)

    try:
        await worker.run(probe)
    except DaemonError as fault:
        return worker.status() | {"last_error": str(fault)}
    return worker.status(await hub.blocking(worker.backlog.pending))


async def _search(worker: ProjectWorker, request: protocol.Search) -> list[results.Hit]:
    file = request.file.removeprefix(f"{worker.root}/")
    times = int(request.since * 1000), int(request.until * 1000)
    query = Query(request.query, file, request.branch, *times, request.kind, request.limit)
    hits = await worker.ask_index(lambda index: index.search(query), lambda project: project.store.exists)
    return [
        results.Hit(
            id=hit.id,
            project=str(worker.root),
            session=hit.session,
            date=iso(hit.at),
            kind=hit.kind,
            branch=hit.branch,
            text=hit.text,
            score=hit.score,
        )
        for hit in hits
    ]


async def _search_all(hub: ProjectRegistry, request: protocol.Search) -> list[results.Hit]:
    """Projects that are gone, broken or excluded by now are passed over."""
    with suppress(DaemonError):
        await hub.find(request.project)
    hits = []
    for root in list(hub.workers):
        with suppress(DaemonError):
            worker, _ = await hub.find(str(root))
            if worker.root == root:
                await worker.catch_up()
                hits += await _search(worker, request)
    return sorted(hits, key=lambda hit: (hit["score"], hit["date"]), reverse=True)[: request.limit]


async def _forget(worker: ProjectWorker, checkout: Checkout, request: protocol.Forget) -> results.Forgotten:
    def forget(project: Project) -> results.Forgotten:
        result = forgetting.forget(project, request.text, request.session, request.all, request.yes)
        if request.yes:
            hook_output.withdraw_from_shim(worker.home, project.main.root, project.state.facts.project)
        return result

    await worker.refresh(checkout, save=False)  # Pins what was added to context.md, so that it is searched too.
    result = await worker.run(forget)
    if request.yes:
        await worker.refresh(checkout, save=True)
        worker.ring()
    return result


async def _forget_deleted(worker: ProjectWorker, request: protocol.Forget) -> results.Forgotten:
    if not request.all:
        raise DaemonError(
            f"{worker.root} is gone; `recall forget --all --project` drops Recall's copy of it", "missing"
        )
    sessions = worker.desk.facts.sessions
    if request.yes:
        await worker.expire(keep=0)
    preview = [f"Recall's copy of {worker.root}, which is gone"]
    return results.Forgotten(done=request.yes, matches=sessions or 1, sessions=[], preview=preview, copies=[])


def _share(author: str, markdown: str, checkout: Checkout, project: Project) -> results.Shared:
    if not markdown:
        raise DaemonError(
            "there is no hand-off to share yet; work in a session or run `recall import` first", "not_found"
        )
    place = project.store.place
    project.state.facts.author = team.share(place, author or git.user_name(checkout.top), markdown)
    project.state.save()
    path = place.output.path / TEAM / project.state.facts.author
    return results.Shared(path=str(path), ignored=git.ignores(project.main.root, path))


def _report(output: str, markdown: str, project: Project) -> results.Written:
    store, facts = project.store, project.state.facts
    entries = store.catalog.entries
    if not store.catalog.sessions:
        raise DaemonError("there is no session to report yet; work in one or run `recall import` first", "not_found")
    newest = sorted(entries.keys() - {NOTES}, key=lambda session: (entries[session].end, session), reverse=True)
    chunks = page(project.main.root.name, markdown, filter(None, map(store.events, newest)))
    path = project.main.root / output if output else store.place.own.path / REPORT
    if not path.parent.is_dir() or path.is_dir():
        raise DaemonError(f"cannot write {path}: name a file in a folder that exists", "bad_request")
    folder = Folder(path.parent) if output else store.place.own
    folder.replace(path.name, (chunk.encode(errors="replace") for chunk in chunks), sync=False)
    if output:
        facts.copies = sorted({*facts.copies, str(path)})
        project.state.save()
    return results.Written(path=str(path))


def _note(note: Event) -> results.Note:
    return results.Note(id=note.ref, date=iso(note.at), text=note.text)
