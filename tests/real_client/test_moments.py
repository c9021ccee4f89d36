"""What the real Claude Code sends and shows when Recall speaks in the middle of a session."""

from tests.support.installations import succeeded
from tests.support.moments import ASK, EDITED, FINDING, RULE, SHOWN, remember
from tests.support.real_agents import text_of
from tests.support.sandbox import eventually

SPAWN = "Agent", {"description": "Count", "prompt": "Count the invoices", "subagent_type": "general-purpose"}


def test_a_prompt_and_a_subagent_are_given_what_they_need(sandbox, claude):
    succeeded(sandbox.recall("install", "--no-service"))
    remember(claude.project)
    claude.session("hi", "Hello.")

    def given_to_subagent():
        texts = (text_of(request.get("messages", [])) for request in claude.api.requests)
        return "".join(text.partition("Recall's record of this project")[2] for text in texts)

    with claude.interactive() as terminal:
        terminal.enter(ASK, "It will fail.")
        terminal.wait_for("It will fail.")
        assert SHOWN in terminal.screen()
        start, _, passages = claude.api.last_text().partition("Recall found earlier work")
        assert FINDING in passages and EDITED in passages and SHOWN not in start + passages

        terminal.enter("Go on", SPAWN, "Twelve.", "Counted.")
        eventually(given_to_subagent)
        assert RULE in given_to_subagent() and FINDING not in given_to_subagent()
