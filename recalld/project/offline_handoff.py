"""The copy of a checkout's hand-off in `handoffs/`, with which the shim answers when the daemon does not."""

import json
from contextlib import suppress
from pathlib import Path

from recall_shim import name_for
from recall_shim.checkouts import CONFIG, Checkout
from recall_shim.shared import PAUSE_MARKER, write_private
from recalld.clients.registry import ADAPTERS
from recalld.events import DEFAULT_CLIENT
from recalld.history.memos import INSTRUCTION
from recalld.project import hook_output
from recalld.project.config import Config
from recalld.project.hook_output import without_loaded_instructions
from recalld.project.snapshot import CachedHandoff
from recalld.storage import branches
from recalld.storage.journal import LEDGER
from recalld.storage.state_dir import ProjectRecord


def write_copy(home: Path, checkout: Checkout, cached: CachedHandoff, config: Config, record: ProjectRecord) -> None:
    """Write the copy, or remove it if there is no hand-off. Raises OSError."""
    path = _path(home, checkout)
    if not (cached.handoff and record.project):
        path.unlink(missing_ok=True)
        return
    adapter = ADAPTERS[DEFAULT_CLIENT]
    handoff, stamps = without_loaded_instructions(cached.handoff, adapter, checkout.top, checkout.root)
    attended, unattended, for_any_agent = (
        hook_output.at_start(given, config, asks=asks, now=None, notices=())
        for given, asks in ((handoff, True), (handoff, False), (cached.handoff, False))
    )
    # Only a daemon can tell the notices, and look into other worktrees, whose names may be private. A stamp that never
    # matches makes the shim wait for one.
    needs_daemon = hook_output.pending_notices(record) or (config.include_git and branches.other_checkouts(checkout))
    saved = {
        "root": record.root,
        "id": record.project,
        "ledger": f"{record.directory}/{LEDGER}",
        "shared": bool(checkout.git_dir),
        "stamps": {record.root: ()} if needs_daemon else {**cached.stamps, **stamps},
        "attended": adapter.format_reply("start", attended),
        "unattended": adapter.format_reply("start", unattended),
        "context": for_any_agent.context,
    }
    if config.memos and config.capture_history and not record.paused:
        # The shim asks for memos even with an outdated hand-off, but only while these files are unchanged.
        deciding = {path: seen for path, seen in cached.stamps.items() if Path(path).name in (CONFIG, PAUSE_MARKER)}
        saved["memos"] = {"request": INSTRUCTION, "stamps": deciding}
    write_private(path, json.dumps(saved))


def context(home: Path, checkout: Checkout) -> str:
    """Return what the copy gives to the model; nothing if there is none."""
    with suppress(OSError, ValueError, TypeError, LookupError):
        return str(json.loads(_path(home, checkout).read_bytes())["context"])
    return ""


def _path(home: Path, checkout: Checkout) -> Path:
    return home / "handoffs" / f"{name_for(str(checkout.top))}.json"
