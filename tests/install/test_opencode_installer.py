"""Installing, checking and removing OpenCode's plugin, without OpenCode."""

import pytest

from recall_client import RecallError
from recall_client.install.opencode.installer import OpenCodeInstaller
from tests.support.installations import stand_in, succeeded

pytestmark = pytest.mark.usefixtures("local")


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("neighbour", ["opencode.jsonc", "plugins/recall.js"])
def test_removing_restores_the_folder(tmp_path, neighbour):
    folder = tmp_path / 'it\'s "mine"/opencode'
    (folder / neighbour).parent.mkdir(parents=True)
    (folder / neighbour).write_text("// The user's own")
    before, installer = files_in(folder), OpenCodeInstaller(str(folder))
    assert "written to" in "\n".join(installer.add(str(tmp_path / "state")))
    assert "already in" in "\n".join(installer.add(str(tmp_path / "state")))
    assert installer.is_set_up()
    list(installer.remove())
    assert files_in(folder) == before
    assert not installer.is_set_up()


def test_another_plugin_of_the_same_name_is_left_alone(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/recalld.js").write_text("export default {}")
    before, installer = files_in(tmp_path), OpenCodeInstaller(str(tmp_path))
    with pytest.raises(RecallError, match="not Recall's"):
        list(installer.add(str(tmp_path / "state")))
    list(installer.remove())
    assert files_in(tmp_path) == before


def test_install_finds_it_and_doctor_follows_the_plugin(sandbox):
    folder, project = sandbox.path / "config/opencode", sandbox.project()
    folder.mkdir(parents=True)
    sandbox.env["XDG_CONFIG_HOME"] = str(folder.parent)
    assert "New OpenCode sessions" in succeeded(sandbox.recall("install"))
    assert "the hook reaches the daemon" in succeeded(sandbox.recall("doctor", cwd=project.root))

    plugin = folder / "plugins/recalld.js"
    plugin.write_text(plugin.read_text() + "// Changed\n")
    assert "was edited" in sandbox.recall("doctor", cwd=project.root).stdout
    plugin.unlink()
    assert "recalld.js is missing" in sandbox.recall("doctor", cwd=project.root).stdout

    succeeded(sandbox.recall("uninstall"))
    assert not files_in(folder)


def test_a_version_that_the_plugin_would_break_is_left_alone(sandbox):
    stand_in(sandbox, "opencode", "echo 1.3.2")
    assert "run `opencode upgrade`" in succeeded(sandbox.recall("install"))
    assert not (sandbox.home / ".config/opencode").exists()
