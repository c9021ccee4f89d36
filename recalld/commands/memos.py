"""`recall memos`: says whether sessions are asked for memos, or turns them on or off in the user's config."""

import json
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from anyio import to_thread

from recall_client import results
from recall_shim.shared import write_private
from recalld.commands.request import Caller, operation
from recalld.errors import DaemonError, explain
from recalld.project.config import read_keys
from recalld.project.registry import ProjectRegistry


@operation
async def memos(caller: Caller, on: bool | None = None) -> results.MemoSetting:
    projects = caller.projects
    path = projects.settings.paths[0]
    if on is not None:
        if on != (await to_thread.run_sync(projects.settings.load)).config.memos:
            await _take_in_waiting_turns(projects, turning_on=on)
        await to_thread.run_sync(partial(_store_setting, path, on=on))
        await _renew_handoffs(projects)
    chosen = (await to_thread.run_sync(partial(read_keys, path, confined=False))).get("memos")
    return results.MemoSetting(on=chosen is True, chosen=isinstance(chosen, bool), config=str(path))


async def _take_in_waiting_turns(projects: ProjectRegistry, *, turning_on: bool) -> None:
    """Store every announced turn under the setting that it was written under. Nothing stops `memos off`."""
    for handle in [handle for handle in projects.handles.values() if handle.followed]:
        try:
            await handle.catch_up()
        except DaemonError as error:
            if turning_on and error.code != "missing":
                reason = f"memos stay off, since earlier turns in {handle.root} cannot be stored first: {error}"
                raise DaemonError(reason, error.code) from None


async def _renew_handoffs(projects: ProjectRegistry) -> None:
    """Make the open projects' hand-offs again, so that the shim's copies follow the setting."""
    for handle in list(projects.handles.values()):
        for checkout in handle.snapshot.handoffs if handle.snapshot.is_open else ():
            with suppress(DaemonError):
                await handle.refresh(checkout, write=False)


def _store_setting(path: Path, *, on: bool) -> None:
    """Set "memos" in a config file. The file keeps its other text, its mode and any link to it. Raises DaemonError."""
    target, entry = Path(os.path.realpath(path)), f'"memos": {json.dumps(on)}'
    try:
        keys = read_keys(path, confined=False)
        if keys.get("memos") is on:
            return
        exists = target.exists()
        before = target.read_bytes().decode("utf-8-sig") if exists else "{}\n"
        if "memos" in keys:
            after = re.sub(r'"memos"\s*:\s*(?:"[^"]*"|[\w.-]+)', entry, before, count=1)
        elif json.loads(before):
            after = re.sub(r"\{(\s*)", rf"{{\1{entry},\1", before, count=1)
        else:
            after = f"{{\n  {entry}\n}}\n"
        if json.loads(after) != json.loads(before) | {"memos": on}:
            raise DaemonError(f"{path} was left as it is: put {entry} into it by hand")
        mode = target.stat().st_mode if exists else 0o600
        if exists and not os.access(target, os.W_OK):
            raise DaemonError(f"{path} is read-only: put {entry} into it wherever you manage it")
        write_private(target, after)
        target.chmod(mode)
    except OSError as error:
        raise explain(error) from None
    except UnicodeError:
        raise DaemonError(f"{path} is not in UTF-8: put {entry} into it by hand") from None
