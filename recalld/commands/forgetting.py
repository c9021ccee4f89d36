"""`recall forget`: takes a text, a session or everything out of every file that Recall wrote."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from recall_client.results import Forgotten
from recalld.clients.claude import past
from recalld.commands import logbook
from recalld.errors import DaemonError
from recalld.history.catalog import Catalog
from recalld.history.erase import Eraser
from recalld.history.ledger import Forget
from recalld.history.parse import COMMENT, parse
from recalld.privacy.forgotten import fingerprint
from recalld.project.project import Project
from recalld.storage.context_file import CONTEXT, KEPT
from recalld.storage.folder import CHUNK, TEMPORARY, Folder
from recalld.storage.journal import HISTORY
from recalld.storage.output_dirs import REPORT, TEAM
from recalld.storage.state_dir import discard, known
from recalld.storage.team import shared_names

MAX_TEXT = 100_000

_PREVIEW_LINES = 10
_BESIDE = 60  # Characters shown on each side of a match.

Edit = Callable[[str, str], str]  # A stretch of one session's Markdown, with the session's id, to what remains of it.


@dataclass
class _Findings:
    matches: int = 0
    sessions: dict[str, None] = field(default_factory=dict)
    preview: list[str] = field(default_factory=list)

    def add(self, session: str, lines: list[str]) -> None:
        self.matches += len(lines)
        if lines and session:
            self.sessions[session] = None
        self.preview += [" ".join(line.split())[:200] for line in lines[: _PREVIEW_LINES - len(self.preview)]]


def forget(project: Project, text: str, session: str, everything: bool, confirmed: bool) -> Forgotten:
    text = text.strip()
    if sum(map(bool, (text, session, everything))) != 1:
        raise DaemonError("name one thing to forget: a text, a session or all", "bad_request")
    if text and (len(text) > MAX_TEXT or len(re.findall(r"\w", text)) < 2):
        raise DaemonError(f"the text must have two letters or digits, and at most {MAX_TEXT} characters", "bad_request")
    store, state = project.store, project.state
    histories = [folder for folder in (store.place.own, state.lost.folder) if folder.stamp(HISTORY)]
    found = _Findings()
    edit = _erase_text(text, found) if text else _erase_sessions(_chosen(histories, session), found)
    kept = [name for name in store.place.own.names() if name.startswith(KEPT)]
    for folder in histories:
        for _ in _edited(folder, edit):
            pass
    for name in kept if text else ():
        edit("", store.place.own.read(name, 16 * CHUNK).decode(errors="replace"))
    result = Forgotten(
        done=confirmed,
        matches=found.matches,
        sessions=list(found.sessions),
        preview=list(found.preview),
        copies=_copies(project, text, list(found.sessions)),
    )
    if not confirmed:
        return result

    if text:
        store.record(Forget(fingerprint(text, secrets.token_bytes(16))))
    for folder in histories if result["matches"] else ():
        folder.replace(HISTORY, _edited(folder, edit))
    for name in kept:
        _edit_kept(store.place.own, name, edit if text else None)
    if everything:
        state.drop_lost()
    project.drop_caches()
    discard(state.caches)
    for folder in (store.place.own, state.mirror.folder, state.lost.folder):
        for name in folder.names():
            if name in (CONTEXT, REPORT) or (name.startswith(".") and name.endswith(TEMPORARY)):
                folder.remove(name)
    store.detach()
    store.attach(store.place)
    state.save()
    return result


def _chosen(histories: list[Folder], session: str) -> set[str] | None:
    """None stands for all."""
    if not session:
        return None
    return set(logbook.resolve([name for folder in histories for name in _catalog(folder).entries], session))


def _erase_text(text: str, found: _Findings) -> Edit:
    eraser = Eraser(text)

    def edit(session: str, markdown: str) -> str:
        before = eraser.count
        erased = eraser.erase(markdown)
        if eraser.count > before:
            visible = COMMENT.sub("", markdown)
            lines = [_around(visible, match) for match in eraser.pattern.finditer(visible)]
            found.add(session, lines or [text])
        return erased

    return edit


def _around(text: str, match: re.Match[str]) -> str:
    before = text[max(match.start() - _BESIDE, 0) : match.start()].rpartition("\n")[2]
    after = text[match.end() : match.end() + _BESIDE].partition("\n")[0]
    before = "…" + before.partition(" ")[2] if len(before) == _BESIDE else before.lstrip("> ")
    return before + match[0] + (after.rpartition(" ")[0] + "…" if len(after) == _BESIDE else after)


def _erase_sessions(sessions: set[str] | None, found: _Findings) -> Edit:
    def edit(session: str, markdown: str) -> str:
        if not session or (sessions is not None and session not in sessions):
            return markdown
        found.add(session, [event.text[:200] for event in parse(markdown)] or [markdown])
        return ""

    return edit


def _catalog(folder: Folder) -> Catalog:
    catalog = Catalog()
    for chunk in folder.chunks(HISTORY):
        catalog.feed(chunk)
    return catalog


def _edited(folder: Folder, edit: Edit) -> Iterator[bytes]:
    catalog = _catalog(folder)
    spans = sorted((*span, session) for session, entry in catalog.entries.items() for span in entry.spans)
    for start, end, session in [(0, spans[0][0] if spans else catalog.size, ""), *spans]:
        markdown = folder.read(HISTORY, end - start, start).decode(errors="surrogateescape")
        yield edit(session, markdown).encode(errors="surrogateescape")


def _edit_kept(folder: Folder, name: str, edit: Edit | None) -> None:
    """An old hand-off does not say which session each line came from, so without a text to erase it goes whole."""
    if edit:
        folder.replace(name, [edit("", folder.read(name, 16 * CHUNK).decode(errors="replace")).encode()])
    else:
        folder.remove(name)


def _copies(project: Project, text: str, sessions: list[str]) -> list[str]:
    place, facts = project.store.place, project.state.facts
    pattern = Eraser(text).pattern if text else re.compile("")
    files = [(place.output / TEAM, name) for name in shared_names(place) if text or name == facts.author]
    files += [(place.output, name) for name in (HISTORY, CONTEXT) if name in place.tracked]
    copies = []
    for folder, name in files:
        with suppress(OSError, DaemonError):
            if any(pattern.search(chunk.decode(errors="replace")) for chunk in folder.chunks(name)):
                copies.append(f"{folder.path / name}: a shared file, with its git history and every clone")
    copies += [f"{path}: a report or an earlier copy" for path in facts.copies if os.path.exists(path)]
    twins = [
        other for other in known(project.state.home) if other.project == facts.project and other.root != facts.root
    ]
    copies += [f"{other.root}: a copy of this project; forget there too" for other in twins if other.project]
    claude, starts = past.default_claude_dir(), tuple(sessions)
    transcripts = sorted(path for path in claude.glob("projects/*/*.jsonl") if path.name.startswith(starts))
    copies += [f"{path}: Claude Code's transcript" for path in transcripts]
    if sessions:
        copies.append(f"{claude}: Claude Code's other records, such as history.jsonl and transcripts kept elsewhere")
    return copies
