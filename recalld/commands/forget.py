"""`recall forget`: takes a text, a session or everything out of every file that Recall wrote."""

import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from recall_client.results import Forgotten
from recall_shim.places import Holds
from recalld import clock
from recalld.clients.registry import copies_of
from recalld.commands import session_ids
from recalld.commands.call import Call
from recalld.commands.request import Caller, Name, operation
from recalld.errors import DaemonError
from recalld.events import NOTES
from recalld.history import ledger
from recalld.history.erase import Erasure
from recalld.history.ledger import ForgetSession
from recalld.history.parse import COMMENT, parse
from recalld.privacy.forgotten import MAX_TEXT, fingerprint
from recalld.project.handle import ProjectHandle
from recalld.project.locate import main_checkout
from recalld.project.project import Project
from recalld.storage import erasing, places
from recalld.storage.context_file import CONTEXT
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore
from recalld.storage.output_dirs import TEAM
from recalld.tasks import in_thread
from recalld.text.json import FilePath

_SEARCHED = (Holds.TURNS, Holds.QUOTES)  # All other copies hold only what the history does.
_PREVIEW_LINES = 10
_BESIDE = 60  # Characters shown on each side of a match.


@operation
async def forget(
    caller: Caller, project: FilePath, text: str = "", session: Name = "", all: bool = False, yes: bool = False
) -> Forgotten:
    """Without `yes`, the answer is a preview. The project is found even if it has since been deleted or excluded."""
    try:
        handle, checkout = await caller.projects.find(project)
    except DaemonError:
        if not (former := await caller.projects.find_former(project)):
            raise
        if not await in_thread(former.root.is_dir):
            return await _forget_deleted(former, all, yes)
        handle, checkout = former, await in_thread(main_checkout, former.root)
    call = Call(handle, checkout, caller.progress)
    with suppress(DaemonError):
        await handle.catch_up()
    with handle.reporting_rebuilds(caller.progress):
        await call.handoff()  # Pins what was added to context.md, so that it is searched too.
        had_context = await call.run(lambda opened: bool(opened.store.dirs.own.stamp(CONTEXT)))
        result = await call.run(lambda opened: forget_in(opened, text, session, all, yes))
        if yes:
            await handle.refresh(checkout, write=True if had_context else None)
            handle.wake()
    return result


async def _forget_deleted(project: ProjectHandle, everything: bool, confirmed: bool) -> Forgotten:
    """Drop the state folder's copy of a project whose folder is gone."""
    if not everything:
        message = f"{project.root} is gone; `recall forget --all --project` drops Recall's copy of it"
        raise DaemonError(message, "missing")
    sessions = project.snapshot.record.sessions
    if confirmed:
        await project.worker.submit_unopened(lambda gone: gone.expire(keep=0))
    preview = [f"Recall's copy of {project.root}, which is gone"]
    return Forgotten(done=confirmed, matches=sessions or 1, sessions=[], preview=preview, copies=[])


@dataclass
class _Findings:
    matches: int = 0
    sessions: dict[str, None] = field(default_factory=dict)  # In the order found. "" stands for text outside any.
    preview: list[str] = field(default_factory=list)

    def add(self, session: str, lines: list[str]) -> None:
        self.matches += len(lines)
        self.sessions[session] = None
        self.preview += [" ".join(line.split())[:200] for line in lines[: _PREVIEW_LINES - len(self.preview)]]


def forget_in(project: Project, text: str, session: str, everything: bool, confirmed: bool) -> Forgotten:
    """Say what would be erased, and erase it if `confirmed`. Raises DaemonError unless one thing is named."""
    text, store = text.strip(), project.store
    if len([named for named in (text, session, everything) if named]) != 1:
        raise DaemonError("name one thing to forget: a text, a session or all", "bad_request")
    if text and (len(text) > MAX_TEXT or len(re.findall(r"\w", text)) < 2):
        raise DaemonError(f"the text must have two letters or digits, and at most {MAX_TEXT} characters", "bad_request")
    files = _files(store)
    lines: list[ledger.Forget | ForgetSession]
    if text:
        found, erasure = _find_text(files, text), Erasure(text=text)
        lines = [ledger.Forget(fingerprint(text, secrets.token_bytes(16)))]
    else:
        names = list(
            dict.fromkeys([*(name for file in files for name in file.catalog.extents), *store.ledger.checksums])
        )
        names = session_ids.resolve(names, session) if session else names
        lines = [_forget_session(files, name, store.ledger.ends.get(name, 0), single=not everything) for name in names]
        found, erasure = _find_sessions(files, names), Erasure(lines)
    sessions = list(filter(None, found.sessions))
    copies = _out_of_reach(store, text, sessions)

    if confirmed:
        erasing.forget(store, lines, erasure, found.sessions)
    return Forgotten(done=confirmed, matches=found.matches, sessions=sessions, preview=found.preview, copies=copies)


def _files(store: HistoryStore) -> list[HistoryFile]:
    """Return the history, and every other file that may hold turns which it lacks."""
    others = [copy for copy in places.copies(store.dirs, store.state) if copy.holds in _SEARCHED and copy.is_text]
    return [store.file, *(HistoryFile(copy.folder, copy.name) for copy in others)]


def _find_text(files: list[HistoryFile], text: str) -> _Findings:
    erasure, found = Erasure(text=text), _Findings()
    for file in files:
        for session, data in file.spans():
            markdown = data.decode(errors="replace")
            if erasers := [eraser for eraser in erasure.erasers(markdown) if eraser.erase(markdown) != markdown]:
                visible = COMMENT.sub("", markdown)
                matches = {match.start(): match for eraser in erasers for match in eraser.matches(visible)}
                found.add(session, [_around(visible, matches[start]) for start in sorted(matches)] or [text])
    return found


def _around(text: str, match: re.Match[str]) -> str:
    before = text[max(match.start() - _BESIDE, 0) : match.start()].rpartition("\n")[2]
    after = text[match.end() : match.end() + _BESIDE].partition("\n")[0]
    before = "…" + before.partition(" ")[2] if len(before) == _BESIDE else before.lstrip("> ")
    return before + match[0] + (after.rpartition(" ")[0] + "…" if len(after) == _BESIDE else after)


def _find_sessions(files: list[HistoryFile], sessions: list[str]) -> _Findings:
    found = _Findings()
    for file in files:
        for session in sessions:
            if markdown := file.text(session).decode(errors="replace"):
                lines = [event.text[:200] or f"({event.status or event.kind})" for event in parse(markdown)]
                found.add(session, lines or [markdown])
    return found


def _forget_session(files: list[HistoryFile], session: str, end: int, *, single: bool) -> ForgetSession:
    """Return the ledger line that forgets a session's turns up to now, but not those that it may have later.

    Notes are named one by one, because another machine may have earlier ones that were never seen here.
    """
    times, now = {entry.at for file in files for entry in file.entries(session)}, clock.now()
    until = 0 if session == NOTES else min(max([end, *times]) or now, now)
    return ForgetSession(session, until, frozenset(at for at in times if at > until), single)


def _out_of_reach(store: HistoryStore, text: str, sessions: list[str]) -> list[str]:
    """Name the places that may hold it too, and that Recall cannot or must not change."""
    dirs, state, record = store.dirs, store.state, store.state.record
    erasure, copies = Erasure(text=text), []
    for folder, name in places.shared_files(dirs):
        if not text and folder.parts[-1] == TEAM and name != record.author:
            continue  # A teammate's hand-off holds none of the user's sessions.
        with suppress(OSError, DaemonError):
            if any(not text or erasure.apply("", chunk) != chunk for chunk in folder.chunks(name)):
                copies.append(f"{folder.path / name}: a shared file, with its git history and every clone")
    for copy in places.in_output(dirs, state):
        if copy.holds in _SEARCHED and not copy.is_text:
            copies.append(f"{copy.path}: not UTF-8 text, so it was not searched")
    copies += [f"{path}: a report or an earlier copy" for path in record.copies if os.path.exists(path)]
    copies += [f"{path}: an export" for path in record.exports if os.path.exists(path)]
    if record.exports:
        copies.append("your other machines, and exports moved there: `recall export` here, then `recall import` there")
    for other in (relative.record for relative in state.relatives(*record.ids)):
        if other.project in record.ids and other.original_exists():
            copies.append(f"{other.root}: a copy of this project; forget there too")
    return copies + copies_of(sessions)
