"""What the real Codex, OpenCode and Gemini CLI send and show when Recall speaks in the middle of a session."""

import pytest

from tests.support.installations import succeeded
from tests.support.moments import ASK, FINDING, RULE, SHOWN, remember
from tests.support.real_agents import text_of
from tests.support.real_codex import codex_in
from tests.support.real_gemini import gemini_in
from tests.support.real_opencode import opencode_in
from tests.support.sandbox import eventually

TASK = "Count the invoices"


def test_codex(project):
    with codex_in(project) as codex:
        succeeded(project.sandbox.recall("install", "--agent", "codex"))
        remember(project)
        with codex.terminal(trusting=True) as terminal:
            seen = codex.turn(terminal, ASK, "It will fail.")
            assert FINDING in seen.partition("Recall found earlier work")[2]
            terminal.wait_for(SHOWN)
            spawn = "collaboration.spawn_agent", {"task_name": "child", "message": TASK}
            codex.turn(terminal, "Go on", spawn, "Done.", "Done.")
            eventually(lambda: any(RULE in _for_subagent(turn["input"]) for turn in codex.api.turns))


@pytest.mark.parametrize("version", [1, 2])
def test_opencode(project, version):
    with opencode_in(project, version) as opencode:
        succeeded(project.sandbox.recall("install"))
        remember(project)
        task = {"description": "Count", "prompt": TASK}
        spawn = (
            ("task", task | {"subagent_type": "general"}) if version == 1 else ("subagent", task | {"agent": "general"})
        )
        seen = opencode.session(ASK, spawn, "Twelve.", "It will fail.")
        assert FINDING in seen.partition("Recall found earlier work")[2]
        [given] = filter(None, (_for_subagent(request["messages"]) for request in opencode.api.requests))
        assert RULE in given and FINDING not in given
        project.client.save()
        assert TASK not in project.history


def test_opencode_1_shows_what_a_prompt_was_given(project):
    with opencode_in(project) as opencode:
        succeeded(project.sandbox.recall("install"))
        remember(project)
        with opencode.terminal() as terminal:
            terminal.enter(ASK)
            terminal.wait_for(SHOWN)


def test_gemini(project):
    with gemini_in(project) as gemini:
        succeeded(project.sandbox.recall("install", "--no-service"))
        remember(project)
        with gemini.terminal() as terminal:
            terminal.wait_for("Type your message")
            gemini.api.script = ["It will fail."]
            terminal.enter(ASK)
            terminal.wait_for("It will fail.")
            assert SHOWN in terminal.screen()
        assert FINDING in gemini.seen().partition("Recall found earlier work")[2]


def _for_subagent(messages):
    return text_of(messages).partition("Recall's record of this project")[2]
