"""`recall report`, while its project goes on."""

from pathlib import Path

import pytest
from anyio import to_thread

from recall_client import RecallError
from recalld.commands.call import Call


@pytest.fixture
def project(local):
    project = local.project()
    project.save(project.work("Rename the cart"), project.work("The code word is marzipan"))
    return project


def meanwhile(monkeypatch, action):
    """Does `action` after the report's history and hand-off are chosen, and before its page is written."""
    handoff = Call.handoff

    async def interrupted(call):
        monkeypatch.setattr(Call, "handoff", handoff)
        found = await handoff(call)
        await to_thread.run_sync(action)
        return found

    monkeypatch.setattr(Call, "handoff", interrupted)


def test_turns_are_taken_in_meanwhile(project, monkeypatch):
    session = project.work("Add a wish list")
    meanwhile(monkeypatch, lambda: project.save(project.work("Now gift cards", session=session)))
    page = Path(project.client.report()["path"]).read_text()
    assert "marzipan" in page and "wish list" in page and "gift cards" not in page
    assert "gift cards" in project.history


def test_what_is_forgotten_meanwhile_is_in_no_file(project, monkeypatch):
    meanwhile(monkeypatch, lambda: project.client.forget("marzipan", yes=True))
    with pytest.raises(RecallError, match="run `recall report` again"):
        project.client.report()
    assert not (project.root / ".recall/report.html").exists()
    assert "marzipan" not in Path(project.client.report()["path"]).read_text()


@pytest.mark.parametrize("name", ["history.md", "ledger", "context.md"])
def test_the_page_replaces_none_of_the_memorys_own_files(project, name):
    before = (project.directory / name).read_bytes()
    with pytest.raises(RecallError, match="Recall's own"):
        project.client.report(project.directory / name)
    assert (project.directory / name).read_bytes() == before


def test_a_session_has_its_resume_command_while_its_agent_has_it(project):
    kept, gone = project.work("Add a wish list"), project.work("Add gift cards")
    project.save(kept, gone)
    gone.path.unlink()
    page = Path(project.client.report()["path"]).read_text()
    assert f"cd {project.root} && claude --resume {kept.path.stem}" in page
    assert f"--resume {gone.path.stem}" not in page and f"recall show --session {gone.path.stem}" in page


def test_the_page_has_every_item_of_recall_todo(project):
    for number in range(40):
        project.client.todo(f"Tell the support team in region {number} about the new error and what to answer")
    page = Path(project.client.report()["path"]).read_text()
    items = project.client.todos()
    assert len(items) >= 40 and all(f"`{item['id']}`" in page for item in items)
