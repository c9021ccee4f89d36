import json

import pytest

from recalld.events import Event
from recalld.history.subjects import session_title
from recalld.history.turns import turns_of

ASSIGNMENT = json.dumps({"type": "task_assignment", "taskId": "2", "subject": "Round the tax totals"})
SHUTDOWN = json.dumps({"type": "shutdown_request", "reason": "All done"})
ROLE = 'You are the "tester" on the team shop.'


def title(*said, headless=False):
    events = [
        Event(kind, at, text, "agent" if kind == "message" else "", headless=headless)
        for at, (kind, text) in enumerate(said)
    ]
    return session_title(turns_of(events))


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([("message", ASSIGNMENT)], "Another agent: Round the tax totals"),
        ([("message", f"{ROLE} Wait for a task."), ("message", ASSIGNMENT)], "Another agent: Round the tax totals"),
        ([("message", f"{ROLE}\n\nCover the cart with tests.")], "Another agent: Cover the cart with tests."),
        ([("message", SHUTDOWN), ("reply", "Shutting down.")], "Shutting down."),
        ([("message", SHUTDOWN)], ""),
    ],
)
def test_a_teammates_session_is_named_for_its_task(said, expected):
    assert title(*said, headless=True) == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([("slash", "/model"), ("prompt", "You are a careful engineer"), ("prompt", "Drop Redis")], "Drop Redis"),
        ([("prompt", "Drop Redis"), ("message", ASSIGNMENT)], "Drop Redis"),
        ([("prompt", "q"), ("prompt", "@src/"), ("slash", "/phase 12"), ("prompt", "Fix 181")], "Fix 181"),
        ([("prompt", "You are wrong about Redis. Keep it.")], "You are wrong about Redis. Keep it."),
        ([("prompt", "fix ci"), ("commit", "Compare in UTC")], "Compare in UTC"),
        ([("prompt", "fix ci"), ("reply", "Done.")], "fix ci"),
    ],
)
def test_the_users_session_is_named_for_what_says_most(said, expected):
    assert title(*said) == expected
