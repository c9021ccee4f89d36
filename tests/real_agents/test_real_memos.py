"""Memos and `wrap` in the real clients: what the model is asked, and what the next session is told."""

import time
from contextlib import contextmanager

import pytest

from recalld.history.memos import INSTRUCTION, WRAP_OPENING
from recalld.project.hook_output import WRAP_HELD
from tests.real_client.conftest import Claude, claude_binary  # noqa: F401
from tests.support.installations import stand_in, succeeded
from tests.support.mock_api import MockApi
from tests.support.real_codex import codex_in
from tests.support.real_gemini import gemini_in
from tests.support.real_opencode import opencode_in
from tests.support.sandbox import eventually

pytestmark = pytest.mark.process

REQUEST = "Add VAT to the invoices of the shop"
DECISION = "Tax is rounded per line, because the auditor adds up lines."
REPLY = f"Memo decided: {DECISION}\n\nThe rate is in."
RULE = "Never log card numbers"
WRAP_REPLY = "Memo open: The reduced rate for books is untested.\n\nMemo goal: Invoices show VAT."


class Typist:
    """Types into one client's terminal, and waits until each reply is in the history."""

    def __init__(self, project, terminal, api, requests, seen, wrap="/recall:wrap"):
        self.project, self.terminal, self.api, self.wrap = project, terminal, api, wrap
        self.requests, self.seen = requests, seen

    def turn(self, prompt, reply):
        """Return what the model saw, and how many requests of the conversation the turn took."""
        before, last_words = self.requests(), reply.splitlines()[-1]
        self.api.script = [reply]
        self.terminal.press("-l", f"{prompt} ")  # The space closes a menu of commands.
        self.terminal.wait_for(prompt)
        eventually(lambda: self.requests() > before or self._press_enter(), 60)
        eventually(lambda: self.project.client.save() and last_words in self.project.history, 60)
        return self.seen(), self.requests() - before

    def _press_enter(self):
        time.sleep(1)  # A client takes an Enter that follows at once for part of a paste.
        self.terminal.press("Enter")
        time.sleep(1)


def install(project):
    succeeded(project.sandbox.recall("install"))


def with_tools(api):
    return len([request for request in api.requests if request.get("tools")])


@contextmanager
def in_claude(project, binary):
    stand_in(project.sandbox, "claude", f'exec {binary} "$@"')
    with MockApi() as api:
        claude = Claude(binary, project, api)
        install(project)
        with claude.interactive() as terminal:
            yield Typist(project, terminal, api, lambda: with_tools(api), api.last_text), claude


@contextmanager
def in_codex(project):
    with codex_in(project) as codex:
        install(project)
        with codex.terminal(trusting=True) as terminal:
            yield Typist(project, terminal, codex.api, lambda: len(codex.api.turns), codex.seen, "$recall:wrap"), codex


@contextmanager
def in_gemini(project):
    with gemini_in(project) as gemini:
        install(project)
        with gemini.terminal() as terminal:
            terminal.wait_for("Type your message")
            yield Typist(project, terminal, gemini.api, lambda: len(gemini.api.turns), gemini.seen), gemini


@contextmanager
def in_opencode(project, version):
    with opencode_in(project, version) as opencode:
        install(project)
        with opencode.terminal() as terminal:
            yield Typist(project, terminal, opencode.api, lambda: with_tools(opencode.api), opencode.seen), opencode


@pytest.fixture
def open_agent(project, claude_binary):  # noqa: F811
    return {
        "claude": lambda: in_claude(project, claude_binary),
        "codex": lambda: in_codex(project),
        "gemini": lambda: in_gemini(project),
        "opencode1": lambda: in_opencode(project, 1),
        "opencode2": lambda: in_opencode(project, 2),
    }


AGENTS = ["claude", "codex", "gemini", "opencode1", "opencode2"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_session_is_asked_for_memos_and_can_wrap_up_with_them_off(project, open_agent, agent):
    project.client.memos(True)
    with open_agent[agent]() as (typist, client):
        seen, _ = typist.turn(REQUEST, REPLY)
        assert seen.count(INSTRUCTION) == 1
        assert WRAP_OPENING not in seen
        assert "recall:wrap" not in seen  # The saved prompt costs nothing until it is used.
        seen, _ = typist.turn("Now print the rate on each invoice", "It is printed.")
        assert seen.count(INSTRUCTION) == 1
        assert f"## Decisions\n- {DECISION}" in project.handoff()
        assert INSTRUCTION not in client.session("List the tax rates")

        project.client.memos(False)
        rule = project.client.note(RULE)
        seen, requests = typist.turn(typist.wrap, WRAP_REPLY)
        assert requests == 1
        assert WRAP_OPENING in seen
        assert DECISION in seen.partition(WRAP_HELD)[2]
        assert f"[{rule['id']}]" in seen.partition(WRAP_HELD)[2]

    handoff = project.handoff()
    assert "## Goal\nInvoices show VAT." in handoff
    assert "The reduced rate for books is untested." in handoff.partition("## Next steps")[2].partition("\n## ")[0]
    assert "## Decisions" not in handoff
    assert WRAP_OPENING not in handoff


def test_memos_and_a_wrap_reach_another_agent(project, open_agent):
    project.client.memos(True)
    with open_agent["claude"]() as (typist, _):
        typist.turn(REQUEST, REPLY)
    with open_agent["codex"]() as (typist, _):
        assert f"{DECISION} (Claude's memo" in typist.turn("Go on with the invoices", "They are fine.")[0]
        typist.turn(typist.wrap, WRAP_REPLY)
    with open_agent["gemini"]() as (typist, _):
        assert "Invoices show VAT. (Codex's memo" in typist.turn("Where were we", "At the invoices.")[0]
