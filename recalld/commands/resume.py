"""`recall resume`: finds a session, and the command and folder with which its agent continues it."""

import os
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path

from recall_client import results
from recall_shim.checkouts import worktrees
from recalld.clients.adapter import Adapter, PastSession, native_id
from recalld.clients.registry import ADAPTERS, adapter_for
from recalld.commands import overviews, session_ids
from recalld.commands.call import Call
from recalld.commands.conversions import session_result
from recalld.commands.request import Caller, operation
from recalld.errors import DaemonError
from recalld.search import Query
from recalld.storage.overview_cache import Summary
from recalld.tasks import in_thread
from recalld.text.json import FilePath

_SHORTEST_ID = 4  # Characters. Fewer are taken as a word.


@operation
async def resume(caller: Caller, project: FilePath, query: str = "") -> results.Resumable:
    """Find a session, and return how to continue it.

    `query` is a session's id or its start, a search result's id, words, or "" for the latest session.
    """
    async with caller.open(project) as call:
        known = {name: each for name, each in (await overviews.of_one(call.project)).items() if each.end}
        summary = await _choose(call, known, query.strip())
    return await in_thread(_resumable, call.project.root, summary, caller.stores)


async def _choose(call: Call, known: Mapping[str, Summary], query: str) -> Summary:
    if not known:
        raise DaemonError("this project has no session yet; `recall import` brings in past ones", "not_found")
    if not query:
        return max(known.values(), key=lambda each: (not each.headless, each.end))
    if len(query) >= _SHORTEST_ID and session_ids.matching(known, query):
        return known[session_ids.resolve(known, query)[-1]]
    hits = await call.project.ask_index(lambda index: index.search(Query(query))) or []
    if not (found := [known[hit.session] for hit in hits if hit.session in known]):
        raise DaemonError(f"no session matches {query[:80]!r}; `recall sessions` lists them", "not_found")
    return min(found, key=lambda each: each.headless)


def _resumable(root: Path, summary: Summary, homes: Mapping[str, Path]) -> results.Resumable:
    """Look the session up in its agent's store, and build the command that continues it.

    Only what that store has gets into the command, since a history may come from anywhere.
    """
    adapter, short = adapter_for(summary.client), summary.session[:8]
    errors: list[str] = []
    past = _stored(adapter, root, homes, errors).get(summary.session)
    instead = f"`recall show --session {short}` has its hand-off"
    if not past and errors:
        raise DaemonError(errors[0])
    if not past:
        raise DaemonError(f"{adapter.name} no longer has session {short} on this machine; {instead}", "not_found")
    if not os.path.isdir(past.directory):
        raise DaemonError(f"session {short} ran in {past.directory or 'a folder'}, which is gone; {instead}", "missing")
    command = adapter.resume_command(native_id(past.client, past.session))
    return results.Resumable(session=session_result(root, summary), directory=past.directory, command=command)


def resume_commands(root: Path, sessions: Collection[str], homes: Mapping[str, Path]) -> dict[str, str]:
    """Return a line for the shell for each of these sessions that its agent can still continue."""
    found = {}
    for adapter in ADAPTERS.values():
        stored = _stored(adapter, root, homes, errors=[])
        for session in stored.keys() & sessions:
            past = stored[session]
            if os.path.isdir(past.directory):
                command = adapter.resume_command(native_id(past.client, past.session))
                found[session] = f"cd {shlex.quote(past.directory)} && {shlex.join(command)}"
    return found


def _stored(adapter: Adapter, root: Path, homes: Mapping[str, Path], errors: list[str]) -> dict[str, PastSession]:
    """Return an agent's stored sessions by id. Of several copies, take the largest whose folder still exists."""
    stored = adapter.discover(homes.get(adapter.name) or adapter.default_home(), [root, *worktrees(root)], errors)
    found = {}
    for past in sorted(stored, key=lambda past: (os.path.isdir(past.directory), past.size)):
        if not native_id(past.client, past.session).startswith("-"):  # The agent would read it as an option.
            found[past.session] = past
            found[past.session[:8]] = past  # The original plugin kept only the start of an id.
    return found
