"""The ledger stays small, and every turn is taken once when the ledger or the state folder fails."""

import errno
import random
import shutil
import threading
import tracemalloc

import pytest

from recall_shim.checkouts import Checkout
from recalld.events import Event
from recalld.history.ledger import Checkpoint, Header, encode
from recalld.history.parse import parse
from recalld.storage import folder
from recalld.storage.folder import Folder
from recalld.storage.history_store import HistoryStore
from recalld.storage.journal import Journal
from recalld.storage.output_dirs import resolve_output_dirs
from recalld.storage.reloading import Reloader
from recalld.storage.state_dir import StateDir


def test_a_ledger_that_has_grown_is_shrunk_in_bounded_memory(tmp_path):
    keys = random.Random(1).randbytes(8 * 1000)
    (tmp_path / "ledger").write_bytes(encode(Header(1, "p")) + encode(Checkpoint(keys=keys * 50)) * 60)
    tracemalloc.start()
    ledger = Journal(Folder(tmp_path), sync=False).load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6_000_000  # The file had 32 MB.
    assert (tmp_path / "ledger").stat().st_size < 2 * len(keys)
    assert ledger.has_keys([keys[:8], keys[-8:], b"8 others"]) == [True, True, False]


@pytest.mark.parametrize("state", ["kept", "deleted"])
@pytest.mark.parametrize("share", [0, 0.005, 0.1, 0.5, 0.9])
def test_a_cut_ledger_repeats_no_turn(local, share, state):
    project = local.project(git=False)
    session, ledger = project.session(), project.directory / "ledger"
    for number in range(5):
        project.work(f"Job {number}", session=session)
    local.stop()
    ledger.write_bytes(ledger.read_bytes()[: int(ledger.stat().st_size * share)])
    if state == "deleted":
        shutil.rmtree(local.state)
    project.work("Job 5", session=session)
    assert parse(project.history) == session.events()


def test_an_older_ledger_brings_back_no_deleted_or_paused_turn(local):
    project = local.project(git=False)
    session, ledger = project.work("Before"), project.directory / "ledger"
    older = ledger.read_bytes()
    project.client.pause()
    project.work("Quillfeather", session=session)
    project.client.unpause()
    project.work("Keep this", session=project.work("Regrettable", session=session))
    local.stop()
    (project.directory / "history.md").write_text(project.history.replace("Regrettable", "Reworded"))
    ledger.write_bytes(older)
    assert project.client.import_()["events"] == 0


def test_two_daemons_that_create_the_folder_at_once_keep_both_turns(tmp_path):
    (root := tmp_path / "shop").mkdir()
    main, looked, finish = Checkout(root, root, None), threading.Event(), threading.Event()

    def daemon(name, wait):
        dirs = resolve_output_dirs(main, ".recall")
        store = HistoryStore(main, StateDir(tmp_path / name, root), dirs)
        with dirs.own.locked():
            Reloader(store).catch_up(dirs)
            wait()
            store.record(Checkpoint(), [Event("prompt", 1000, name, session=name)])
        finish.set()

    first = threading.Thread(target=daemon, args=("first", lambda: (looked.set(), finish.wait(0.2))))
    first.start()
    looked.wait()
    daemon("second", lambda: None)
    first.join()
    assert [event.text for event in parse((root / ".recall/history.md").read_text())] == ["first", "second"]


def test_a_full_state_disk_stops_neither_capture_nor_forget(local, monkeypatch):
    project = local.project(git=False)
    session, opened = project.work("Write to Quillfeather"), Folder._file

    def full(self, name, flags):
        if self.root == local.state and flags & folder.os.O_WRONLY and "caches" not in self.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        return opened(self, name, flags)

    with monkeypatch.context() as patched:
        patched.setattr(Folder, "_file", full)
        project.work("During", session=session)
        project.client.forget("Quillfeather", yes=True)
        assert local.files_holding("Quillfeather") == []
    project.work("After", session=session)
    before = project.history
    local.stop()
    shutil.rmtree(project.directory)
    project.client.restore()
    assert project.history == before
    assert [event.text for event in parse(before)][::2] == ["Write to [forgotten]", "During", "After"]
