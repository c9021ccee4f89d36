import pytest

from recalld.events import Event
from recalld.search import Index

START = 1_767_268_800_000  # 2026-01-01 12:00 UTC


@pytest.fixture
def index():
    return Index.in_memory()


@pytest.fixture
def session():
    """Makes a session's events, a second apart, from (kind, text) or (kind, text, fields)."""

    def make(name, *steps, day=0, branch="main"):
        start = START + day * 86_400_000
        return [
            Event(kind, start + 1000 * number, text, session=name, branch=branch, **dict(*fields))
            for number, (kind, text, *fields) in enumerate(steps)
        ]

    return make


@pytest.fixture
def shop(index, session):
    """A small invented project."""
    failed = {"status": "failed", "detail": "ModuleNotFoundError: No module named 'psycopg'"}
    for events in [
        session(
            "cache",
            ("prompt", "Should we keep Redis for the session cache?"),
            ("read", "shop/cache.py"),
            ("reply", "Let me look at the eviction settings of the cache."),
            ("reply", "We dropped Redis because its eviction policy lost carts. Sessions now live in Postgres."),
            ("commit", "Store carts in a partitioned table", {"ref": "a1b2c3d"}),
        ),
        session(
            "login",
            ("prompt", "People are signed out at midnight"),
            ("edit", "shop/auth.py"),
            ("edit", "shop/auth.py"),
            ("edit", "shop/oauth.py"),
            ("reply", "Token expiry compared local time with UTC. It now uses UTC on both sides."),
            ("prompt", "Now tidy the footer"),
            ("edit", "web/footer.html"),
            ("reply", "I touched only the footer links."),
            day=40,
            branch="fix-login",
        ),
        session(
            "deps",
            ("prompt", "run the tests"),
            ("run", "pytest -q", failed),
            ("reply", "The driver is not installed."),
            ("run", "pip install -e .[db]", {"status": "ok"}),
            ("reply", "The database extra was missing from the lock file; adding it made everything pass."),
            ("prompt", "commit and push"),
            ("reply", "Committed everything and pushed the branch upstream."),
            day=70,
        ),
    ]:
        index.add(events[0].session, events)
    return index
