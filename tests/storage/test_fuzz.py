"""Damaged histories and ledgers: no reader fails in an unexpected way. `RECALL_FUZZ_ROUNDS` runs longer."""

import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from recalld.errors import DaemonError
from recalld.history import entries, render
from recalld.history.catalog import Catalog
from recalld.history.erase import Erasure
from recalld.history.ledger import Forget, ForgetSession
from recalld.history.parse import parse
from recalld.privacy import forgotten
from recalld.storage.folder import Folder
from recalld.storage.history_file import HistoryFile
from recalld.storage.journal import Journal

ROUNDS = int(os.environ.get("RECALL_FUZZ_ROUNDS", "60"))
SAMPLES = Path(__file__).parents[1] / "history"
ORIGINAL = "\n## Session 6513270e — 2026-01-01 05:01\n\n**You:** Halves\n  - `Bash: make`\n".encode()
MARKDOWN = [
    b"<!-- ",
    b" -->",
    b"\n",
    b"\r\n",
    b"> ",
    b"\0",
    b"\xff",
    b"`",
    b"&#xD800;",
    b"&#x10FFFF;",
    b"9999",
    ORIGINAL,
]
MARKDOWN += [b"<!-- recall/1 session=x -->", b"<!-- recall/1 -->", b"<!-- detail -->", b"<!-- run 0000- -->", b"Halves"]
JSON = [b"\n", b"-", b"9" * 19, b"9" * 40, b"0", b"null", b"[" * 3000, b"\\ud800", b'"', b"\xff", b'{"is":"written"}\n']


def mutated(chance, data, pieces):
    for _ in range(chance.randint(1, 5)):
        start = chance.randrange(len(data) + 1)
        end, other = start + chance.choice([0, 0, 1, 5, 60]), chance.randrange(len(data) + 1)
        data = data[:start] + chance.choice([b"", chance.choice(pieces), data[other : other + 200]]) + data[end:]
    return data


def samples(name):
    return [path.read_bytes() for path in sorted(SAMPLES.glob(f"format*/{name}"))]


def test_history(tmp_path):
    chance, folder, sources = random.Random(1), Folder(tmp_path), samples("history.md")
    by_text, by_fingerprint = Erasure(text="halves"), Erasure([Forget(forgotten.fingerprint("halves", b"salt"))])
    for _ in range(ROUNDS):
        whole = chance.choice(sources)
        (tmp_path / "whole.md").write_bytes(whole)
        (tmp_path / "history.md").write_bytes(data := mutated(chance, whole, MARKDOWN))
        history, earlier = HistoryFile(folder), HistoryFile(folder, "whole.md")
        assert b"".join(span for _, span in history.spans()) == data
        render.readable(parse(data.decode(errors="replace")))
        list(history.without_secrets())
        for session in history.catalog.extents:
            history.events(session, "/project")
            erased = by_text.apply(session, text := history.text(session))
            assert by_text.apply(session, erased) == erased == by_fingerprint.apply(session, erased)
            assert not any("halves" in event.text.lower() for event in parse(erased.decode(errors="replace")))
            assert Erasure([ForgetSession(session, 1 << 60)]).apply(session, text) == b""
        history.has_lost_from(earlier, None)
        history.merge(earlier)
        for session in earlier.catalog.extents:
            assert {e.comment for e in earlier.entries(session)} <= {e.comment for e in history.entries(session)}, data


def test_a_marker_on_an_entrys_line_opens_a_block():
    data = b"<!-- run 2026-01-01 --> <!-- recall/1 session=x -->\n<!-- reply 2026-01-02 -->\n"
    assert [(entry.comment, entry.marker) for entry in entries.split(data)] == [
        (b"<!-- reply 2026-01-02 -->", b"<!-- recall/1 session=x -->")
    ]


def test_ledger(tmp_path):
    chance, journal, sources = random.Random(2), Journal(Folder(tmp_path), sync=False), samples("ledger")
    for _ in range(4 * ROUNDS):
        (tmp_path / "history.md").write_bytes(samples("history.md")[0])
        data = mutated(chance, chance.choice(sources), JSON)
        (tmp_path / "ledger").write_bytes(data[: chance.choice([len(data), chance.randrange(len(data) + 1)])])
        with suppress(DaemonError):
            ledger = journal.load()
            assert list(ledger.lines_to_add(again := journal.load())) == list(again.lines_to_add(ledger)) == []
            forgotten.remove("Round the totals for Nightjar", ledger.forgotten)
            ledger.has_keys([b"12345678"]), ledger.paused_at(1), ledger.forgets_checksum()


@pytest.mark.parametrize(
    "unit", [b"<!-- recall/1 session=x --> ", b"<!-- run 2026-01-01 -->", b"\n>", b"<!-- ", b"halves "]
)
def test_one_very_long_line_is_read_whole(unit):
    data, catalog = b"<!-- recall/1 session=x -->\n" + unit * 20_000, Catalog()
    catalog.feed(data)
    assert catalog.extents["x"].length == len(data)
    assert len(entries.split(data)) <= 1
    assert b"halves" not in Erasure(text="halves").apply("x", data)
