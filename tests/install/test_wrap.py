"""The saved prompt for `/recall:wrap` is installed and removed in every agent."""

import tomllib

import pytest

from recall_client.install import agents
from recall_client.install.installer import wrap_prompt
from recalld.history.memos import WRAP_OPENING, asks_for_wrap

PLACES = {
    "claude": "commands/recall/wrap.md",
    "codex": "skills/recall-wrap/SKILL.md",
    "gemini": "commands/recall/wrap.toml",
    "opencode": "commands/recall:wrap.md",
}


@pytest.fixture(params=PLACES)
def installer(request, local, monkeypatch):
    monkeypatch.setenv("PATH", str(local.path))  # No installed agent is asked for its version.
    return agents.INSTALLERS[request.param](str(local.home / request.param))


def test_the_prompt_is_written_updated_and_removed(local, installer):
    path = installer.folder / PLACES[installer.name]
    list(installer.add(str(local.state)))
    text = path.read_text()
    if path.suffix == ".toml":
        assert tomllib.loads(text) == dict(zip(("description", "prompt"), wrap_prompt(), strict=True))
    else:
        assert text.endswith(f"\n---\n{wrap_prompt()[1]}") and "makes one request" in text
    path.write_text(f"{WRAP_OPENING} These are an earlier release's words.")
    list(installer.add(str(local.state)))
    assert path.read_text() == text
    list(installer.remove())
    assert not (installer.folder / PLACES[installer.name].partition("/")[0]).exists()


def test_a_prompt_of_the_users_own_is_left_alone(local, installer):
    path = installer.folder / PLACES[installer.name]
    path.parent.mkdir(parents=True)
    path.write_text("Mine")
    list(installer.add(str(local.state)))
    list(installer.remove())
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "Mine"


def test_a_prompt_that_cannot_be_written_leaves_the_agent_not_done(local, installer):
    path = installer.folder / PLACES[installer.name]
    path.parent.parent.mkdir(parents=True, exist_ok=True)
    path.parent.write_text("A file stands where the folder should be.")
    list(installer.add(str(local.state)))
    assert installer.undone == [f"Make {path.parent} a folder that you can write to, then try again."]
    assert installer.script.exists()


def test_a_wrap_is_recognised_as_each_agent_records_it():
    asked = ["/recall:wrap", "$recall:wrap please", "[$recall:wrap](/home/ada/SKILL.md)", wrap_prompt()[1]]
    assert all(map(asks_for_wrap, asked))
    assert not any(map(asks_for_wrap, ["/recall:wrapper", "What does /recall:wrap do?", "Wrap up this session."]))
