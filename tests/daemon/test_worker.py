"""The worker in this process, where a test can cancel it at a chosen moment."""

import asyncio
from contextlib import asynccontextmanager

import anyio
import pytest

from recalld.commands import importing
from recalld.history.parse import parse
from recalld.intake import jsonl_reader
from recalld.server.registry import ProjectRegistry
from recalld.storage import journal
from tests.support.transcripts import Transcript


@asynccontextmanager
async def worker_for(tmp_path):
    (tmp_path / "shop").mkdir(exist_ok=True)
    async with anyio.create_task_group() as tasks:
        worker, _ = await ProjectRegistry(tmp_path / "state", tasks).find(str(tmp_path / "shop"))
        yield worker
        await worker.cool()
        tasks.cancel_scope.cancel()


@pytest.mark.asyncio
async def test_a_cancelled_import_goes_on_later_and_a_long_ledger_is_folded(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl_reader, "_STEP", 1000)
    monkeypatch.setattr(journal, "_COMPACT_AFTER", 20)
    session, files = Transcript(tmp_path / "s.jsonl", start="2026-01-01"), tmp_path / "shop/.recall"
    for number in range(60):
        session.user(f"Ask {number}").bash(f"step {number}").reply("Done")
    loop = asyncio.get_running_loop()
    async with worker_for(tmp_path) as worker:
        with anyio.CancelScope() as scope:

            def progress(done, total):
                if done > total / 2:
                    loop.call_soon_threadsafe(scope.cancel)

            await importing.run(worker, [session.path], tmp_path, progress)
        assert 0 < len(parse((files / "history.md").read_text())) < 180
    async with worker_for(tmp_path) as worker:
        await importing.run(worker, [session.path], tmp_path, lambda done, total: None)
    async with worker_for(tmp_path) as worker:
        again = await importing.run(
            worker, [session.fork(tmp_path / "f.jsonl").path], tmp_path, lambda done, total: None
        )
        assert again["events"] == 0
    assert parse((files / "history.md").read_text()) == session.events()
    assert (files / "ledger").read_text().count('"append"') == 0
