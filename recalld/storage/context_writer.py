"""Keeps `context.md` current, and takes a person's edits of it as corrections.

The file's last line, the trailer, has a short hash of each line above. That tells what was edited, even if the editor
had an older version open or the daemon's state is gone.
"""

import json
import re
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from zlib import crc32

from recall_shim.shared import Stamp
from recalld.errors import DaemonError, RetryLater
from recalld.handoff.edits import MAX_ADDED, Edits, edits_of, line_hashes
from recalld.handoff.layout import Handoff
from recalld.handoff.memory import Memory
from recalld.handoff.surroundings import Surroundings
from recalld.history import legacy
from recalld.privacy.text_filter import MARKS
from recalld.storage.context_file import CONTEXT, EDITED_PREFIX, keep_copy, without_deleted_lines
from recalld.storage.corrections import Corrector
from recalld.storage.folder import Folder
from recalld.storage.history_store import HistoryStore
from recalld.text.private_tags import TAG

_REMEMBERED = 400  # Hashes of lines that were written lately, which stand in if the file has lost its trailer.
_MAX_BYTES = 8 << 20
_TRAILER = "<!-- Lines that you add here become notes; items that you delete or change stay so. recall/2 {} -->\n"
_TRAILER_PATTERN = re.compile(r"<!--\s+Lines\s+that\s+you\s+add[^>]{0,200}?\srecall/([12])\s+([\w\s.-]*?)\s*-->")


class _SavedPage:
    """`context.md` as it is on disk, and what has been edited in it since Recall wrote it."""

    def __init__(self, store: HistoryStore, handoff: Handoff | None, clean: Callable[[str], str]) -> None:
        folder, written = store.dirs.own, store.state.record.context_lines
        self.stamp = folder.stamp(CONTEXT)
        self.text = text = decoded(folder.read(CONTEXT, _MAX_BYTES))
        self.edits = self.earlier_edits = Edits()
        self.earlier_copy = ""  # The name of the copy that was kept of an earlier save of this very page.
        self.worth_keeping = ""  # Its filtered text, if a copy of it should be kept.
        if not text or _checksum(text) == written.partition(" ")[0]:
            return
        # An editor may have had the file open since before a `forget`. It then still quotes what was forgotten.
        predates_forget = _forgets_token(store).strip() not in text
        filtered, current = _filtered(text, clean), line_hashes(handoff) if handoff else ""
        self.edits = _with_filtered_words(
            as_saved=_edits(text, written, current, rewording=not predates_forget),
            as_filtered=_edits(filtered, written, current, rewording=not predates_forget),
        )
        self.earlier_copy, self.earlier_edits = _earlier_save(folder, text)
        if self.edits.touched and text.strip() and not predates_forget:
            self.worth_keeping = filtered

    @property
    def has_corrections(self) -> bool:
        return any(replace(edits, touched=False) != Edits() for edits in (self.edits, self.earlier_edits))


def current_handoff(
    store: HistoryStore,
    memory: Callable[[], Memory],
    surroundings: Surroundings,
    clean: Callable[[str], str],
    *,
    save: bool,
) -> Handoff | None:
    """Make the hand-off, and with `save` write it. An edit of the file is recorded, and the file rewritten, either way.

    `memory` returns the hand-off's memory, brought up to date. A copy of an edited file is kept beside the new one.
    This changes the project's record but does not save it. If that change is lost, the trailer still shows any edits.
    """
    handoff = memory().handoff(surroundings)
    if not store.exists:
        return handoff
    if handoff:
        Corrector(store, memory().corrections()).renew_dismissals(handoff)
    try:
        page = _SavedPage(store, handoff, clean)
    except (OSError, DaemonError):
        if save:
            raise
        return handoff  # A session still gets its hand-off.
    models_write = _models_write_token(memory())
    if page.has_corrections:
        corrector = Corrector(store, memory().corrections())
        if models_write.strip() in page.text:  # Either no model has written to the file, or Recall has done so since.
            corrector.apply(page.edits, page.earlier_edits, handoff)
        else:
            corrector.apply_models(page.edits)
        handoff = memory().handoff(surroundings)
    if save or page.has_corrections:
        _replace_page(store, page, text_of(handoff, _forgets_token(store) + models_write) if handoff else "")
    return handoff


def _replace_page(store: HistoryStore, old: _SavedPage, text: str) -> None:
    """Write the new text, or with none delete the file. Raises RetryLater if someone has saved it meanwhile."""
    folder, record = store.dirs.own, store.state.record
    if folder.stamp(CONTEXT) != old.stamp:
        raise RetryLater(f"{folder.path / CONTEXT} is being edited; try again")
    store.expect_unchanged()  # A file left in a folder that is being deleted would have no `.gitignore`.
    if old.earlier_copy:
        folder.remove(old.earlier_copy)
    if old.worth_keeping:
        keep_copy(folder, without_deleted_lines(old.worth_keeping.encode(errors="replace"), record))
    if not text:
        folder.remove(CONTEXT)
    elif text != old.text:
        _write(store, text.encode(errors="replace"), old.stamp)
        record.context_lines, record.deleted_lines = _with_written_lines(record.context_lines, text), set()


def _with_written_lines(context_lines: str, text: str) -> str:
    """Return the record's `context_lines` after `text` was written: its checksum, then the newest lines' hashes."""
    in_trailer = text.rpartition("recall/2 ")[2].split()[:-1]
    hashes = dict.fromkeys([*in_trailer, *context_lines.split()[1:]])
    return " ".join([_checksum(text), *list(hashes)[:_REMEMBERED]])


def _write(store: HistoryStore, data: bytes, seen: Stamp) -> None:
    """Write context.md. A new name in the folder would make an `rm -rf` that has just listed it fail.

    So the file is made elsewhere, and exchanged for the old one. The first one has to be a new name. It is moved in
    only if the other files are still there at the last moment, and taken out again if they went meanwhile.
    """

    def chunks() -> Iterator[bytes]:
        yield data
        store.expect_unchanged()

    replace_file = partial(store.dirs.own.replace, CONTEXT, sync=False, unless_changed=seen)
    try:
        replace_file(chunks(), via=store.state.make(store.state.caches))
    except OSError:  # The state folder is on another disk, or is full.
        replace_file(chunks())
    if not store.dirs.has_gitignore:
        store.dirs.own.remove(CONTEXT)


def text_of(handoff: Handoff, tokens: str = "") -> str:
    """Return the text of `context.md`. A trailer inside quoted text is altered, so that it cannot pass for ours."""
    markdown = re.sub(r"<!--(?=\s+Lines)", "<!-\u2010", handoff.markdown)
    markdown = TAG.sub(r"`\g<0>`", markdown)  # A quoted <private> must not hide the lines that the user adds below.
    return f"{markdown.rstrip()}\n\n{_TRAILER.format(tokens + line_hashes(handoff))}"


def decoded(data: bytes) -> str:
    """Return the text of a file, in whichever encoding and with whichever line ends an editor has saved it."""
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def without_trailer(text: str) -> str:
    return _TRAILER_PATTERN.sub("", text)


def _forgets_token(store: HistoryStore) -> str:
    """Return a word for the trailer that changes with each `forget`; empty before the first."""
    forgets = store.ledger.forgets_checksum()
    return f"f{_checksum(forgets)} " if forgets else ""


def _models_write_token(memory: Memory) -> str:
    """Return a word for the trailer that changes when a model writes to the file; empty if none has lately.

    An edited file without this word was edited by the model, since Recall has not written it after that.
    """
    at = memory.model_wrote_handoff_at()
    return f"m{at:x} " if at else ""


def _earlier_save(folder: Folder, text: str) -> tuple[str, Edits]:
    """Return the name and the edits of the kept copy that has the same trailer, if there is one.

    That happens when an editor stays open, and the same version of the page is saved twice.
    """
    if found := _TRAILER_PATTERN.search(text):
        for name in folder.names():
            if name.startswith(EDITED_PREFIX) and found[0] in (kept := decoded(folder.read(name, _MAX_BYTES))):
                return name, _edits(kept, "")
    return "", Edits()


def _filtered(text: str, clean: Callable[[str], str]) -> str:
    """Pass the page through the privacy filter as one text, since a secret or a private span can have many lines."""
    found = _TRAILER_PATTERN.search(text)
    parts = [text[: found.start()], text[found.end() :]] if found else [text]
    body = clean("".join(parts))
    if body == "".join(parts):
        return text
    return f"{body}\n{found[0]}\n" if found else body


def _with_filtered_words(as_saved: Edits, as_filtered: Edits) -> Edits:
    """Take what was changed from the page as it was saved, and the new words from the filtered page.

    The filter may alter one of Recall's own lines too, which must not pass for something that the user typed.
    """
    typed = _words(" ".join([*as_saved.notes, *as_saved.to_dos]))
    notes, to_dos = (
        [line for line in lines if _words(line) and _words(line) <= typed]
        for lines in (as_filtered.notes, as_filtered.to_dos)
    )
    return replace(as_saved, notes=notes, to_dos=to_dos, goal=as_saved.goal and as_filtered.goal)


def _words(text: str) -> set[str]:
    """Return the words of a text, without the marks that the privacy filter leaves."""
    return set(re.findall(r"[^\W_]+", MARKS.sub(" ", text)))


def _edits(text: str, lately_written: str, current: str = "", *, rewording: bool = True) -> Edits:
    """Work out what was edited. Without its last line the file may be cut short, so then only additions count."""
    found, body = _TRAILER_PATTERN.search(text), without_trailer(text)
    if text.startswith(legacy.CONTEXT_TITLE):
        return Edits(touched=True)
    if found and found[1] == "1":
        return _added_in_format_1(body, found[2])
    return edits_of(
        body, found[2] if found else lately_written, current=current, whole=bool(found), rewording=rewording
    )


def _added_in_format_1(body: str, hashes: str) -> Edits:
    """Find the lines added to a file of format 1, whose trailer has four characters for each line."""
    known, added = {hashes[start : start + 4] for start in range(0, len(hashes), 4)}, []
    for line in body.split("\n"):
        words = line.encode(errors="replace").translate(None, b" \t\r*_\\+-")
        if words and urlsafe_b64encode(crc32(words).to_bytes(4)[:3]).decode() not in known:
            added.append(line.strip())
    notes = [re.sub(r"^(?:[-*+]|\d+[.)])\s+", "", line) for line in added if not re.match(r"#+ |>", line)]
    return Edits(touched=bool(added), notes=notes if len(notes) <= MAX_ADDED else [])


def _checksum(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"
