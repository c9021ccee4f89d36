"""One piece of work goes through the four real clients, and each is told where the one before it stopped."""

from recalld.history.parse import parse
from tests.real_client.conftest import Claude, claude_binary  # noqa: F401
from tests.support.installations import stand_in, succeeded
from tests.support.mock_api import MockApi
from tests.support.real_codex import code, codex_in
from tests.support.real_gemini import gemini_in
from tests.support.real_opencode import opencode_in

GOALS = {
    "claude": "Add VAT to the invoices of the shop",
    "codex": "Export the monthly invoices as CSV files",
    "opencode": "Send the exported files to the accountant by mail",
    "gemini": "Archive the mails that were sent to the accountant",
}
STEPS = {
    "claude": "Round the tax per line",
    "codex": "Quote the commas in addresses",
    "opencode": "Retry when the server is busy",
    "gemini": "Compress the archive each year",
}
THANKS = "thanks"  # A session of one turn in OpenCode or Gemini CLI could be a script's.


def handed_over(seen, agent):
    """Whether the hand-off has an agent's goal and open step. Passages recalled for the prompt come after it."""
    handoff = seen.partition("Recall's record of earlier sessions")[2].partition("/recall-notes")[0]
    print(handoff)
    return f"## Goal\n«{GOALS[agent]}»" in handoff and f"Open task: {STEPS[agent]}" in handoff


def test_work_goes_from_claude_code_through_the_others_and_back(project, claude_binary):  # noqa: F811
    stand_in(project.sandbox, "claude", f'exec {claude_binary} "$@"')
    project.commit({"tax.py": ""})
    project.git("switch", "-c", "vat")  # Only Claude Code records the branch throughout.
    with MockApi() as api, codex_in(project) as codex, opencode_in(project) as opencode, gemini_in(project) as gemini:
        claude = Claude(claude_binary, project, api)
        claude.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
        succeeded(project.sandbox.recall("install"))

        with claude.interactive() as terminal:
            task = "TaskCreate", {"subject": STEPS["claude"], "description": "To whole cents"}
            terminal.enter(GOALS["claude"], task, "The rate is in.")
            terminal.wait_for("The rate is in.")

        with codex.terminal(trusting=True) as terminal:
            plan = code("update_plan", {"plan": [{"step": STEPS["codex"], "status": "pending"}]})
            assert handed_over(codex.turn(terminal, GOALS["codex"], plan, "The export runs."), "claude")

        todo = {"content": STEPS["opencode"], "status": "pending", "priority": "high"}
        work = GOALS["opencode"], ("todowrite", {"todos": [todo]}), "The mails are sent."
        assert handed_over(opencode.typed_session(work, (THANKS, "You are welcome.")), "codex")

        todo = {"description": STEPS["gemini"], "status": "pending"}
        assert handed_over(gemini.session(GOALS["gemini"], ("write_todos", {"todos": [todo]}), "Kept."), "opencode")
        gemini.session(THANKS, "You are welcome.", options=["--resume", "latest"])

        assert handed_over(claude.session("Go on"), "gemini")
        succeeded(project.sandbox.recall("doctor", cwd=project.root))

    project.client.save()
    assert [(event.client, event.text) for event in parse(project.history) if event.opens_turn] == [
        *list(GOALS.items())[:3],
        ("opencode", THANKS),
        ("gemini", GOALS["gemini"]),
        ("gemini", THANKS),
        ("claude", "Go on"),
    ]
    assert "Recall's record" not in project.history
