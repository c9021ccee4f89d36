import pytest

from recall_shim.checkouts import Checkout
from recalld.errors import RetryLater
from recalld.history.ledger import Ledger
from recalld.storage.folder import Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.mirror import Mirror
from recalld.storage.state_dir import StateDir


@pytest.mark.parametrize("name", [HISTORY, LEDGER])
def test_a_file_deleted_while_it_is_mirrored_keeps_its_earlier_copy(tmp_path, name):
    folder, state = Folder(tmp_path, ".recall"), StateDir(tmp_path / "state", tmp_path)
    folder.make()
    (folder.path / HISTORY).write_text("Earlier\n"), (folder.path / LEDGER).write_text("Earlier\n")
    mirror = Mirror(Checkout(tmp_path, tmp_path, None), state)
    mirror.update(HistoryFile(folder), Ledger())
    (folder.path / name).write_text("Earlier\nLater\n")
    history = HistoryFile(folder)
    (folder.path / name).unlink()
    with pytest.raises(RetryLater):
        mirror.update(history, Ledger())
    assert (state.mirror.folder.path / name).read_text() == "Earlier\n"
