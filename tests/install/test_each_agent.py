"""`install` and `uninstall` treat each agent by itself."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.installations import is_running, succeeded

FILES = {"claude": ".claude/settings.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
FOLDERS = {"claude": ".claude", "codex": ".codex", "gemini": ".gemini", "opencode": ".config/opencode"}


@pytest.fixture
def home(local, monkeypatch):
    """Has all four agents. A file's mode counts even if the tests run as root."""
    for folder in FOLDERS.values():
        (local.home / folder).mkdir(parents=True)
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and os.stat(path).st_mode & mode << 6 != 0)
    return local.home


def with_script(home):
    return {name for name, folder in FOLDERS.items() if (home / folder / "hooks/recalld.sh").exists()}


def shown_entries(done):
    return "\n".join(re.findall(r"(?m)^    (.*)", done.stderr))


@pytest.mark.parametrize("agent", FILES)
def test_a_read_only_file_holds_up_nothing_and_its_lines_complete_the_install(local, home, agent):
    path = home / FILES[agent]
    path.write_text("")
    path.chmod(0o444)
    done = local.recall("install")
    assert done.returncode == 1 and f"{path} cannot be written" in done.stderr and "Add these" in done.stderr
    assert with_script(home) == set(FOLDERS) and is_running(local) and path.read_text() == ""
    assert done.stdout.count("not fully set up") == 1

    replace_read_only(path, shown_entries(done))
    succeeded(local.recall("install"))

    done = local.recall("uninstall")
    assert done.returncode == 1 and "Remove these" in done.stderr and shown_entries(done) == path.read_text()
    assert not with_script(home) and not local.state.exists()


def replace_read_only(path: Path, text):
    path.unlink()
    path.write_text(text)
    path.chmod(0o444)


@pytest.mark.parametrize("agent", FILES)
def test_uninstall_goes_on_past_a_broken_file_and_names_recalls_lines_in_it(local, home, agent):
    succeeded(local.recall("install"))
    path = home / FILES[agent]
    path.write_text(broken := path.read_text() + "}")
    done = local.recall("uninstall")
    assert done.returncode == 1 and str(path) in done.stderr and path.read_text() == broken
    number, line = re.search(r"(?m)^  (\d+): (.*)", done.stderr).groups()
    assert line in broken.split("\n")[int(number) - 1] and "recall" in line
    assert not with_script(home) and not local.state.exists()
    assert agent == "claude" or json.loads((home / FILES["claude"]).read_text()) == {}


def test_a_folder_that_cannot_be_used_holds_up_no_other_agent(local, home):
    (home / FOLDERS["opencode"] / "plugins").write_text("")
    (home / FOLDERS["claude"] / "hooks").write_text("")
    done = local.recall("install")
    assert done.returncode == 1 and "OpenCode is not done" in done.stderr and "recall_python=" in done.stderr
    assert {"codex", "gemini"} <= with_script(home)
