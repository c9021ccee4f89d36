import time

import anyio
import pytest

from recall_shim import launcher
from recalld.server import hooks, sessions
from tests.support.sandbox import context_of, eventually


def test_spooled_sessions_reach_the_history_in_the_order_of_their_hooks(local, monkeypatch):
    """Together the slow ones take longer than a hook waits for the one before it."""
    project, requests = local.project(), [f"Price route number {number}" for number in range(10)]
    *slow, last = (project.session().turn(request) for request in requests)
    local.stop()
    with monkeypatch.context() as no_daemon:
        no_daemon.setattr(launcher, "start", lambda *_, **__: False)
        for session in (*slow, last):
            project.hook("Stop", session)
    locate = sessions.locate_session

    def slow_but_for_the_last(ref, *others):
        if ref.path != str(last.path):
            time.sleep(0.25)
        return locate(ref, *others)

    monkeypatch.setattr(sessions, "locate_session", slow_but_for_the_last)
    monkeypatch.setattr(sessions, "_ORDER_SECONDS", 1.5)
    local.start()
    eventually(lambda: project.client.check() and all(request in project.history for request in requests))
    assert sorted(requests, key=project.history.index) == requests


def prompts(project, session):
    """Return what each of two prompts is answered with."""
    return [project.hook("UserPromptSubmit", session, prompt="go on") for _ in range(2)]


@pytest.mark.parametrize("has_copy", [False, True])
def test_a_start_that_no_daemon_answered_gets_its_hand_off_once(local, monkeypatch, has_copy):
    project = local.project()
    earlier, session = project.session().turn("Price the ferry route"), project.session()
    if has_copy:
        project.save(earlier)
    local.stop()
    with monkeypatch.context() as no_daemon:
        no_daemon.setattr(launcher, "start", lambda *_, **__: False)
        if not has_copy:
            project.hook("Stop", earlier)
        at_start = project.hook("SessionStart", session, source="startup")
    project.client.check()
    answers = [at_start, *prompts(project, session)]
    assert ["ferry" in context_of(answer) for answer in answers] == [has_copy, not has_copy, False]
    assert ("systemMessage" in answers[1]) != has_copy


def test_a_start_that_the_daemon_is_too_busy_for_gets_its_hand_off_with_the_next_prompt(local, monkeypatch):
    project = local.project()
    session = project.work("Price the ferry route. Never round the fares.")
    with monkeypatch.context() as busy:
        busy.setattr(hooks, "_IN_TIME", 0)
        busy.setattr(hooks.Hooks, "_start", lambda *_: anyio.sleep_forever())
        at_start = project.start_session("compact", session)
    assert not context_of(at_start) and "with your next prompt" in at_start["systemMessage"]
    assert ["Never round" in context_of(answer) for answer in prompts(project, session)] == [True, False]
