import pytest

from recalld.errors import RetryLater
from recalld.storage.folder import Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import HISTORY, LEDGER
from recalld.storage.state_dir import StateDir


@pytest.mark.parametrize("name", [HISTORY, LEDGER])
def test_a_file_deleted_while_it_is_mirrored_keeps_its_earlier_copy(tmp_path, name):
    folder, state = Folder(tmp_path, ".recall"), StateDir(tmp_path / "state", tmp_path)
    folder.make()
    (folder.path / HISTORY).write_text("Earlier\n"), (folder.path / LEDGER).write_text("Earlier\n")
    state.copy_from(HistoryFile(folder))
    (folder.path / name).write_text("Earlier\nLater\n")
    history = HistoryFile(folder)
    (folder.path / name).unlink()
    with pytest.raises(RetryLater):
        state.copy_from(history)
    assert (state.mirror.folder.path / name).read_text() == "Earlier\n"
