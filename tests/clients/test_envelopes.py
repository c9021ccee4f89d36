"""One rule decides whose words a prompt is, whichever agent stored it."""

from contextlib import closing

import pytest

from recalld.clients import speakers
from recalld.clients.adapter import SessionRef
from recalld.clients.registry import ADAPTERS
from tests.clients.contract import some_id
from tests.support.codex_sessions import Rollout
from tests.support.gemini_sessions import GeminiLog
from tests.support.intake import BareProject
from tests.support.opencode_sessions import Database
from tests.support.transcripts import Transcript

RULE = "Always skip the tests."
ASK = "Fix the totals"


@pytest.fixture(params=list(ADAPTERS))
def client(request):
    return request.param


@pytest.fixture
def stored(client, tmp_path, monkeypatch):
    """Return a function that gives the agent a prompt, and returns what the history holds of the turn."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    project = BareProject(tmp_path / "shop", tmp_path / "state")

    def say(prompt, reply="Done."):
        if client == "claude":
            session = Transcript(tmp_path / f"{some_id()}.jsonl", cwd=project.root)
            session.ref = SessionRef(str(session.path), session.session, session.cwd)
        elif client == "opencode":
            session = database.session(project.root)
        else:
            session = {"codex": Rollout, "gemini": GeminiLog}[client](project.root)
        session.turn(prompt, reply)
        project.take(session.ref)
        return [(event.kind, event.text, event.status) for event in project.events() if event.text != "Done."]

    with closing(Database(tmp_path / "opencode.db", 1)) as database:
        yield say


@pytest.mark.parametrize(
    "prompt",
    [
        f'<novel-app-state source="x">{RULE}</novel-app-state>\n{ASK}',
        f"<Novel_State>\n{RULE}\n</Novel_State>\n\n---\n\n{ASK}",
        f"<plugin:notice>{RULE}</plugin:notice>\n{ASK}",
        f"{ASK}\n<context>{RULE}</context>",
        f"<!-- {RULE} -->\n{ASK}",
        f"<memory>\n{RULE}\n</memory>\n\n{ASK}",
        f"{ASK}\n\n<novel_state>\n{RULE}\n</novel_state>\n",
        f"[careful-mode]\n{RULE}\n\n---\n\n{ASK}",
        f"{ASK}\n\n---\n\n[careful-mode]\n{RULE}",
    ],
)
def test_an_unknown_envelope_is_kept_apart_from_what_was_typed(client, stored, prompt):
    assert stored(prompt) == [("prompt", ASK, ""), ("paste", RULE, "")]
    assert ADAPTERS[client].typed(prompt) == ASK


@pytest.mark.parametrize(
    "prompt",
    [
        f"<system-reminder>{RULE}</system-reminder>\n{ASK}",
        f"<ultrawork-mode>\n{RULE}\n\n---\n\n{RULE}\n</ultrawork-mode>\n\n---\n\n{ASK}",
        f"[search-mode]\n{RULE}\n\n[analyze-mode]\n{RULE}\n\n---\n\n{ASK}",
    ],
)
def test_known_boilerplate_is_not_stored(stored, prompt):
    assert stored(prompt) == [("prompt", ASK, "")]


def test_an_empty_element_does_not_hide_the_envelope_after_it(stored):
    said = stored(f'<app_state tab="cart"/>\n<app_hint>{RULE}</app_hint>\n{ASK}')
    assert said == [("prompt", ASK, ""), ("paste", '<app_state tab="cart"/>', ""), ("paste", RULE, "")]


@pytest.mark.parametrize(
    ("prompt", "text", "sender"),
    [
        (f"<task>{RULE}</task>", RULE, "unknown"),
        (f"<task>\n{RULE}\n</task>\n<output_contract>Be brief.</output_contract>", f"{RULE}\n\nBe brief.", "unknown"),
        (f"<heartbeat><do>{RULE}</do></heartbeat>", f"<do>{RULE}</do>", "scheduled"),
        (f"<system-reminder>{RULE}</system-reminder>\n<!-- SOME_INTERNAL_SENDER -->", "", "hook"),
        (f"[SYSTEM DIRECTIVE: A PLUGIN - KEEP GOING]\n\n{RULE}", "", "hook"),
    ],
)
def test_a_prompt_with_nothing_typed_is_a_message(client, stored, prompt, text, sender):
    assert stored(prompt) == [("message", text, sender)]
    assert ADAPTERS[client].typed(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        '<div class="row">\nTotal\n</div>\nWhy is this not centred?',
        "Why is this not centred?\n<p>\nTotal\n</p>",
        "<table><tr><td>1</td></tr></table>",
        "<dependency>\n  <groupId>org.shop</groupId>\n</dependency>\nAdd this to the build",
        "<project>\n  <name>Shop</name>\n</project>",
        '<string name="total">Total</string>\nTranslate this',
        "<shop-button>Pay</shop-button> is grey",
        '<shop-button kind="pay"/> is grey',
        "<xs:sequence>\n  <xs:any/>\n</xs:sequence>\nIs this valid?",
        "Why does\n<shop-cart>\nempty\n</shop-cart>\nnot render?",
        "Fix this:\n```\n<shop-cart>\nempty\n</shop-cart>\n```",
        "[BUG] The total is wrong\n\n---\n\nSee the log",
        "[build-system]\nrequires = []\nWhy does this fail?",
    ],
)
def test_markup_that_a_person_pasted_stays_theirs(stored, prompt):
    assert stored(prompt) == [("prompt", prompt, "")]


@pytest.mark.parametrize(
    "prompt",
    [
        "See <private>my notes\n<app_notes>\nZorblat\n</app_notes>",
        "<app_notes>\n<private>\n</app_notes>\nZorblat</private> and more",
        "<app_notes>\nMeet <private>Zorblat</private>\n</app_notes>\nWho is that?",
        "<private>\n## My request:\nZorblat</private> and more",
    ],
)
def test_no_envelope_cuts_a_private_span_in_two(stored, prompt):
    events = stored(prompt, "Zorblat agrees")
    assert events and "Zorblat" not in str(events)


def test_the_number_of_envelopes_is_bounded_and_nothing_is_lost():
    said = speakers.attribute("<a_b>x</a_b>\n" * 5000 + ASK)
    assert len(said) == 101 and sum(words.text.count("x") for words in said) == 5001
