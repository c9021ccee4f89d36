"""The adapters, by name."""

from collections.abc import Sequence

from recalld.clients.adapter import Adapter, client_of, native_id
from recalld.clients.claude.adapter import ClaudeCode
from recalld.clients.codex.adapter import Codex
from recalld.clients.gemini.adapter import GeminiCli
from recalld.clients.opencode.adapter import OpenCode
from recalld.errors import DaemonError

ADAPTERS: dict[str, Adapter] = {each.name: each for each in (ClaudeCode(), Codex(), OpenCode(), GeminiCli())}


def adapter_for(client: str) -> Adapter:
    """Return a client's adapter. Raises DaemonError for a name that has none."""
    if client not in ADAPTERS:
        raise DaemonError(f"unknown agent {client!r}; choose from {', '.join(ADAPTERS)}", "bad_request")
    return ADAPTERS[client]


def speaker_name(client: str) -> str:
    """Return the name that a client's replies stand under. A history from elsewhere may name a client that we lack."""
    return ADAPTERS[client].speaker if client in ADAPTERS else client.capitalize()


def may_be_piped(client: str) -> bool:
    """Whether what this client stores as a typed prompt may in fact have been piped in by a script."""
    return client not in ADAPTERS or not ADAPTERS[client].records_origin


def copies_of(sessions: Sequence[str]) -> list[str]:
    """Return a line "PATH: what it is" for each of the agents' own files that hold these sessions."""
    lines = []
    for client, adapter in ADAPTERS.items():
        if ids := [native_id(client, session) for session in sessions if client_of(session) == client]:
            lines += adapter.copies(ids)
    return lines
