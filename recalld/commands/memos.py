"""`recall memos`: says whether sessions are asked for memos, or turns them on or off in the user's config."""

from contextlib import suppress
from functools import partial

from anyio import to_thread

from recall_client import results
from recalld.commands.request import Caller, Projects, operation
from recalld.errors import DaemonError
from recalld.project import user_config


@operation
async def memos(caller: Caller, on: bool | None = None) -> results.MemoSetting:
    projects = caller.projects
    path = projects.settings.paths[0]
    if on is not None:
        if on != (await to_thread.run_sync(projects.settings.load)).config.memos:
            await _take_in_waiting_turns(projects, turning_on=on)
        await to_thread.run_sync(partial(user_config.set_switch, path, "memos", on=on))
        await _renew_handoffs(projects)
    chosen = await to_thread.run_sync(user_config.read_switch, path, "memos")
    return results.MemoSetting(on=bool(chosen), chosen=chosen is not None, config=str(path))


async def _take_in_waiting_turns(projects: Projects, *, turning_on: bool) -> None:
    """Store every announced turn under the setting that it was written under. Nothing stops `memos off`."""
    for handle in [handle for handle in projects.handles.values() if handle.followed]:
        try:
            await handle.catch_up()
        except DaemonError as error:
            if turning_on and error.code != "missing":
                reason = f"memos stay off, since earlier turns in {handle.root} cannot be stored first: {error}"
                raise DaemonError(reason, error.code) from None


async def _renew_handoffs(projects: Projects) -> None:
    """Make the open projects' hand-offs again, so that the shim's copies follow the setting."""
    for handle in list(projects.handles.values()):
        for checkout in handle.snapshot.handoffs if handle.snapshot.is_open else ():
            with suppress(DaemonError):
                await handle.refresh(checkout, write=False)
