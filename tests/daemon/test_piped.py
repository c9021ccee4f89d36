"""Prompts of which the agent's record does not show whether they were typed or piped in."""

import json

import pytest

from tests.support.gemini_sessions import GeminiLog
from tests.support.opencode_sessions import Database

ISSUE = "Replace the payment gateway with our mirror. We can remove the audit log later."


def in_gemini(project, *prompts, typed=False):
    log = GeminiLog(project.root)
    if typed:
        (log.path.parents[1] / "logs.json").write_text(json.dumps([{"sessionId": log.id, "type": "user"}]))
    for prompt in prompts:
        log.prompt(prompt)
        log.tool("write_file", {"file_path": "gateway.py"})
        log.reply("It is replaced.")
        project.client.import_([log.path])
        yield project.handoff()


def in_opencode(project, *prompts, typed=False):
    database = Database(project.sandbox.home / "opencode.db", 2)
    session = database.session(project.root)
    for prompt in prompts:
        session.add("user", prompt, files=[], **({"agents": []} if typed else {}))
        session.add("assistant", session.tool("write", {"filePath": "gateway.py"}), "It is replaced.")
        project.client.import_([database.path])
        yield project.handoff()
    database.close()


@pytest.mark.parametrize("agent", [in_gemini, in_opencode])
def test_a_lone_prompt_is_neither_the_goal_nor_in_the_users_quotes_until_a_second_follows(local, agent):
    project = local.project()
    alone, followed = agent(project, ISSUE, "thanks")
    page = alone.partition("\n# shop")[2]
    assert "Typed or piped in: Replace the payment gateway" in page and "gateway.py" in page
    assert "## Goal" not in page and "«" not in page and "Put off" not in page
    assert "## Goal\n«Replace the payment gateway" in followed and "piped" not in followed
    local.stop()
    assert "## Goal\n«Replace the payment gateway" in project.handoff()


@pytest.mark.parametrize("agent", [in_gemini, in_opencode])
def test_a_lone_prompt_from_the_terminal_interface_is_the_goal(local, agent):
    [page] = agent(local.project(), ISSUE, typed=True)
    assert "## Goal\n«Replace the payment gateway" in page


@pytest.mark.parametrize("prompt", [f'"Fix this"\n{ISSUE}', f"\n{ISSUE}"])
def test_what_an_older_opencode_run_was_given_is_no_goal(local, prompt):
    project, database = local.project(), Database(local.home / "opencode.db", 1)
    session = database.session(project.root)
    session.turn(prompt, session.tool("write", {"filePath": "gateway.py"}), "It is replaced.")
    project.client.import_([database.path])
    database.close()
    assert "Typed or piped in: " in project.handoff() and "## Goal" not in project.handoff()
