"""The real Gemini CLI with Recall installed."""

import time

import pytest

from recalld.history.parse import parse
from tests.support.installations import succeeded
from tests.support.real_gemini import gemini_in
from tests.support.sandbox import eventually

pytestmark = pytest.mark.process

GOAL = "Add a discount code to the checkout page"
FENCE = "⟦/recall-notes⟧"


@pytest.fixture
def gemini(project):
    with gemini_in(project) as gemini:
        gemini.settings = (gemini.folder / "settings.json").read_bytes()
        assert "trusted folders" in succeeded(project.sandbox.recall("install", "--no-service"))
        project.work(GOAL, "The field is there. Next: validate the code.")
        yield gemini


def history(project, last):
    """The kinds, texts and outcomes of Gemini's events, once the last has come."""
    eventually(lambda: last in project.history)
    return [(e.kind, e.text, e.status) for e in parse(project.history) if e.client == "gemini"]


def test_a_headless_session_is_given_the_memory_and_is_remembered(project, gemini):
    seen = gemini.session(
        "Validate the code",
        ("mcp_recall_search", {"query": "discount", "wait_for_previous": True}),
        ("write_file", {"file_path": "code.py", "content": "CODES = []\n"}),
        ("run_shell_command", {"command": "exit 3"}),
        ("write_todos", {"todos": [{"description": "List the codes", "status": "pending"}]}),
        "Validated.",
    )
    handoff, _, results = seen.partition(FENCE)
    assert GOAL in handoff.partition("⟦recall-notes⟧")[2]
    assert GOAL in results.partition("mcp_recall_search")[2]
    offered = {tool["name"] for group in gemini.api.turns[-1]["tools"] for tool in group["functionDeclarations"]}
    readers = {f"mcp_recall_{tool}" for tool in ("log", "search", "sessions", "show", "why")}
    assert {name for name in offered if "recall" in name} == readers

    assert "Validate the code" in gemini.session("Go on", "Went on.", options=("--resume", "latest"))
    assert history(project, "Went on.") == [
        ("prompt", "Validate the code", ""),
        ("edit", "code.py", ""),
        ("run", "exit 3", "failed"),
        ("task", "List the codes", "pending"),
        ("reply", "Validated.", ""),
        ("prompt", "Go on", ""),
        ("reply", "Went on.", ""),
    ]
    assert "runs hooks in this folder" in succeeded(project.sandbox.recall("doctor", cwd=project.root))
    succeeded(project.sandbox.recall("uninstall"))
    assert (gemini.folder / "settings.json").read_bytes() == gemini.settings
    assert not list(gemini.folder.glob("*/recalld.*"))


def test_the_hand_off_returns_after_compress_and_clear_and_a_write_asks_first(project, gemini):
    def enter(text):
        terminal.type(text)
        time.sleep(0.3)  # Sooner, the client takes Enter for a part of pasted text.
        terminal.press("Enter")

    def turn(prompt, reply):
        gemini.api.script = [reply]
        enter(prompt)
        history(project, reply)
        eventually(lambda: "esc to cancel" not in terminal.screen())
        return gemini.seen().count(FENCE)

    with gemini.terminal() as terminal:
        terminal.wait_for("Type your message")
        terminal.wait_for(f"Recall: {GOAL}")
        assert "recalld.toml" not in terminal.screen()
        assert turn("Never use floats for prices", "Noted once.") == 1
        assert "ask whether to resume" in gemini.seen()
        assert turn("Round them down", "Noted twice.") == 1
        enter("/compress")
        terminal.wait_for("compressed from")
        assert turn("What is left", "Little.") == 1
        assert "Never use floats" in gemini.seen().partition("⟦recall-notes⟧")[2]
        enter("/clear")
        eventually(lambda: "Little." not in terminal.screen())
        assert turn("Where were we", "At the prices.") == 1
        gemini.api.script = [("mcp_recall_note", {"text": "Prices are in cents"})]
        enter("Remember the unit")
        terminal.wait_for("Allow once")
    assert "Prices are in cents" not in project.history
    events = history(project, "At the prices.")
    assert [kind for kind, *_ in events[:9]] == ["prompt", "reply"] * 2 + ["summary"] + ["prompt", "reply"] * 2


def test_a_first_prompt_recalls_what_the_hand_off_lacks(project, gemini):
    project.work("Why does the zebra importer drop unicode invoices", "It drops them since it decodes them as latin1.")
    for number in range(12):
        project.work(f"Change the layout and colours of widget{number}. " * 9, f"Widget{number} is changed. " * 30)
    handoff, passages, _ = gemini.session("The zebra importer drops unicode invoices again").split(FENCE)
    assert "latin1" in passages
    assert "latin1" not in handoff


def test_off_holds_where_the_client_withholds_its_environment(project, gemini):
    gemini.env |= {"RECALL": "off", "GITHUB_SHA": "0"}
    assert GOAL not in gemini.session("A hidden matter", "Hidden too.")
    succeeded(project.sandbox.recall("import", cwd=project.root))
    assert GOAL in project.history
    assert "idden" not in project.history
