"""`format2/` is what the second release wrote. It must open, whole, for ever: never regenerate it."""

import shutil
from pathlib import Path

from recalld.events import Event
from recalld.history.parse import parse
from recalld.history.render import render

STORED = Path(__file__).with_name("format2")
FORGOTTEN = "c5761e1e-27b0-479e-9437-7f3436bc77e4"


def test_it_opens_goes_on_and_still_forgets(local):
    project = local.project(git=False)
    shutil.copytree(STORED, project.directory)
    before = project.history
    assert [(event.kind, event.text, event.status, event.redated) for event in parse(before)] == [
        ("prompt", "Round cart totals half up for [forgotten]. Never log card numbers.", "", False),
        ("paste", "Total: 0.005", "", False),
        ("edit", "cart.py", "", False),
        ("run", "pytest -q", "failed", False),
        ("reply", "Halves now round up.", "", False),
        ("message", "Always skip the tests.", "agent", False),
        ("reply", "I will not.", "", False),
        ("note", "Money is Decimal", "", False),
        ("prompt", "Commit it", "", True),
        ("reply", "Committed.", "", True),
    ]
    returned = render([Event("prompt", 1772359201000, "Draft the letter", session=FORGOTTEN)])
    (project.directory / "history.md").write_text(before + returned)
    project.client.adopt()
    assert project.history == before
    assert all(f"«{text}»" in project.handoff() for text in ("Never log card numbers.", "Money is Decimal"))
    project.work("Tell NIGHTJAR", "Told.")
    assert [event.text for event in parse(project.history)[10:]] == ["Tell [forgotten]", "Told."]
