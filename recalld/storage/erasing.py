"""Takes words out of the history and its copies: after `forget`, and after a person has edited the history."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from recall_shim.places import PLACES, Holds
from recalld.history.erase import Erasure
from recalld.history.ledger import Forget, ForgetSession, encode
from recalld.history.parse import COMMENT
from recalld.storage import places
from recalld.storage.context_file import CONTEXT, is_unedited, line_checksum
from recalld.storage.history_file import HistoryFile
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.output_dirs import OutputDirs
from recalld.storage.places import Copy
from recalld.storage.state_dir import StateDir
from recalld.text.words import STOP_WORDS, words

_MAX_QUOTES = 8 << 20  # Bytes that are read of a hand-off.


def forget(
    store: HistoryStore, lines: Sequence[Forget | ForgetSession], erasure: Erasure, sessions: Collection[str]
) -> None:
    """Record `lines` in the ledger, then erase from these `sessions` of the history, and from all other files.

    If anything interrupts it once the lines are recorded, `forget_again` finishes the work.
    """
    if store.exists or any(isinstance(line, Forget) for line in lines):
        store.create()
        store.dirs.own.append(LEDGER, b"".join(map(encode, lines)), sync=True)
    for line in lines:
        store.ledger.apply(line)
    if not store.exists:
        store.state.add_to_lost_ledger(store.ledger)
    history = store.file
    history.edit(erasure.apply, sessions)
    _erase_from_copies(store, history, erasure)
    store.switch_to(history)
    store.state.record.erased = store.ledger.forgets_checksum()
    store.state.save()


def forget_again(store: HistoryStore, history: HistoryFile, changed: Collection[str]) -> bool:
    """Erase what was forgotten from a history that has just been read, and return whether there was anything to do.

    An old copy may have brought it back in the `changed` sessions. After an interrupted `forget` it may be anywhere.
    """
    record, forgets, checksum = store.state.record, store.ledger.forgets(), store.ledger.forgets_checksum()
    interrupted, erasure = record.erased != checksum, Erasure(forgets)
    needed = bool(forgets) and (history.edit(erasure.apply, None if interrupted else changed) or interrupted)
    if needed:
        _erase_from_copies(store, history, erasure)
    record.erased = checksum
    return needed


def _erase_from_copies(store: HistoryStore, history: HistoryFile, erasure: Erasure) -> None:
    """Erase from every other file, once `history` is clean. Repeating it is harmless, so a crash only delays it."""
    dirs, state = store.dirs, store.state
    if store.exists:
        store.mirror.update(history, store.ledger)
        if not store.mirror.is_current:  # The disk has no room for a clean copy.
            state.mirror.folder.remove(HISTORY)
    for copy in places.copies(dirs, state):
        # A hand-off does not say which session each of its lines came from.
        if copy.holds in (Holds.PAGE, Holds.CACHE) or (copy.holds is Holds.QUOTES and erasure.sessions):
            copy.folder.remove(copy.name)
        else:
            _edit(copy, erasure)
    for each in (state, *state.relatives(*state.record.ids)):
        if each.restorable:
            each.prune_lost()
            each.save()
    state.record.checked = {str(copy.path): copy.folder.stamp(copy.name) for copy in _other_files(dirs, state)}


def erase_from_new_files(dirs: OutputDirs, state: StateDir, erasure: Erasure) -> None:
    """Erase from the files that have come into the output folder since `forget` ran, as from a sync service."""
    record, checked = state.record, {}
    for copy in _other_files(dirs, state):
        path = str(copy.path)
        if record.checked.get(path) != copy.folder.stamp(copy.name):
            if copy.holds is Holds.CACHE or (copy.holds is Holds.PAGE and path not in record.copies):
                copy.folder.remove(copy.name)
            else:
                _edit(copy, erasure)
        checked[path] = copy.folder.stamp(copy.name)
    record.checked = checked


def delete_caches(state: StateDir) -> None:
    for copy in list(places.in_state(state)):
        if copy.holds is Holds.CACHE:
            copy.folder.remove(copy.name)


def erase_deleted(dirs: OutputDirs, state: StateDir, history: HistoryFile, before: HistoryFile) -> None:
    """Take what a person has deleted from the history out of the pages and hand-offs that quote it.

    Other copies of the history stay as they are, since they are how a slip in the editor is undone.
    """
    quoting = [copy for copy in places.in_output(dirs, state) if copy.holds in (Holds.PAGE, Holds.QUOTES)]
    changed = before.differing(history) if quoting else set()
    if not any(_phrases_of(before, session) - _phrases_of(history, session) for session in changed):
        return
    for copy in quoting:
        is_edited_page = copy.name == CONTEXT and not is_unedited(copy.folder, state.record)
        if copy.holds is Holds.PAGE and not is_edited_page:
            copy.folder.remove(copy.name)
        elif history.catalog.extents:  # If all is gone, the user's own lines cannot be told from quotations.
            lines = copy.folder.read(copy.name, _MAX_QUOTES).splitlines(keepends=True)
            deleted = _deleted_lines(lines, history, before, changed)
            if is_edited_page:  # Removing them now would look like an edit. They are left out of its kept copy instead.
                state.record.deleted_lines |= set(map(line_checksum, deleted))
            elif deleted:
                copy.folder.replace(copy.name, [line for line in lines if line not in deleted])


def _other_files(dirs: OutputDirs, state: StateDir) -> list[Copy]:
    """Return the files in the output folder other than the history and the pages that Recall makes from it."""
    own = {dirs.own.path / place.pattern for place in PLACES if place.holds in (Holds.HISTORY, Holds.PAGE)}
    return [copy for copy in places.in_output(dirs, state) if copy.path not in own]


def _edit(copy: Copy, erasure: Erasure) -> None:
    if copy.holds in (Holds.TURNS, Holds.QUOTES) and copy.is_text:
        HistoryFile(copy.folder, copy.name).edit(erasure.apply)


def _deleted_lines(lines: list[bytes], history: HistoryFile, before: HistoryFile, changed: Iterable[str]) -> set[bytes]:
    """Return the lines with a phrase that the history had before, and now has nowhere."""
    quoted = _phrases(b"".join(lines))
    deleted = {phrase for session in changed for phrase in quoted & _phrases_of(before, session)}
    for session in history.catalog.extents:
        if deleted:
            deleted -= _phrases_of(history, session)
    return {line for line in lines if not deleted.isdisjoint(_phrases(line))}


def _phrases_of(history: HistoryFile, session: str) -> set[str]:
    return _phrases(history.text(session))


def _phrases(markdown: bytes) -> set[str]:
    """Return each word, and each pair of neighbouring words on a line. Stop words and comments do not count."""
    found: set[str] = set()
    for line in COMMENT.sub("", markdown.decode(errors="replace")).split("\n"):
        telling = [word for word in words(line) if word not in STOP_WORDS]
        found.update(telling, map(" ".join, pairwise(telling)))
    return found
