"""`format1/` is what the first release wrote. It must open, whole, for ever: never regenerate it."""

import shutil
from pathlib import Path

from recalld.history.parse import parse
from tests.support.transcripts import Transcript

STORED = Path(__file__).with_name("format1")


def test_it_opens_and_goes_on(local):
    project = local.project()
    project.directory.mkdir()
    for name in ("history.md", "ledger"):
        shutil.copyfile(STORED / name, project.directory / name)
    [transcript] = STORED.glob("*.jsonl")
    session = Transcript(
        shutil.copyfile(transcript, project.transcript_path().with_name(transcript.name)), cwd=project.root
    )
    before = project.history
    assert [(event.kind, event.text, event.status) for event in parse(before)] == [
        ("prompt", "Round cart totals half up for [forgotten].\nKeep <!-- this --> & \u2028 as typed", ""),
        ("edit", "cart.py", ""),
        ("run", "pytest -q\necho `x`", "failed"),
        ("task", "Round refunds too", "pending"),
        ("reply", "Halves now round up.", ""),
        ("note", "Money is Decimal", ""),
        ("prompt", "Commit it", ""),
        ("reply", "Committed.", ""),
    ]
    assert all(text in project.handoff() for text in ("Round cart totals", "Round refunds too", "Money is Decimal"))

    fork = shutil.copyfile(transcript, local.home / "copy.jsonl")
    assert project.client.import_([fork, session.path])["events"] == 0
    project.save(session.compact("Said in a pause").user("Tell NIGHTJAR"))
    assert [event.text for event in parse(project.history)[8:]] == ["Tell [forgotten]"]
    assert project.history.startswith(before)
