"""`format1/` is what the first release wrote. It must open, whole, for ever: never regenerate it."""

import json
import shutil
from pathlib import Path

from recall_shim import name_for
from recalld import clock
from recalld.history.ledger import Checkpoint, Header, encode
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


def test_a_memory_that_its_state_folder_knew_is_the_users_own(local):
    project = local.project(git=False)
    state = local.state / "projects" / name_for(str(project.root))
    for folder in (project.directory, state / "mirror"):
        shutil.copytree(STORED, folder, ignore=shutil.ignore_patterns("*.jsonl"))
    (state / "lost").mkdir()
    (state / "lost/history.md").write_text(
        "# Recall History — shop\n\n## Session 6513270e — 2026-01-01 05:01\n\n**You:** Use redis://app:Tr0ub4dorXq9z@db\n"
    )
    (state / "lost/ledger").write_bytes(encode(Header(1, "earlier")) + encode(Checkpoint(keys=b"12345678" * 50_000)))
    facts = {"root": str(project.root), "project": "22ef605c18a784735badd235a1e1b378", "lost_at": clock.now()}
    (state / "project.json").write_text(json.dumps(facts | {"directory": str(project.directory)}))

    assert "«Money is Decimal»" in project.handoff()
    assert project.history == (STORED / "history.md").read_bytes().decode()
    assert local.files_holding("Tr0ub4dor") == []
    assert project.client.restore()["sessions"] == 2
    assert "adopt" not in project.start_session()["systemMessage"]
    ledgers = [path.read_bytes() for path in local.path.rglob("ledger")]
    assert [(json.loads(ledger.split()[0])["format"], len(ledger) < 2000) for ledger in ledgers] == [(2, True)] * 2
