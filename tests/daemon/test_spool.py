import time

from recall_shim import launcher
from recalld.server import sessions


def test_spooled_sessions_reach_the_history_in_the_order_of_their_hooks(local, monkeypatch):
    project = local.project()
    first, second = (project.session().turn(f"Price the {name} route") for name in ("ferry", "depot"))
    local.stop()
    with monkeypatch.context() as no_daemon:
        no_daemon.setattr(launcher, "start", lambda *_, **__: False)
        project.hook("Stop", first)
        project.hook("Stop", second)
    locate = sessions.locate_session

    def slow_for_the_first(ref, *others):
        if ref.path == str(first.path):
            time.sleep(0.2)
        return locate(ref, *others)

    monkeypatch.setattr(sessions, "locate_session", slow_for_the_first)
    monkeypatch.setattr(sessions, "_ORDER_SECONDS", 30)
    local.start()
    project.client.check()
    assert project.history.index("ferry") < project.history.index("depot")
