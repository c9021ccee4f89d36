"""Removes from a hand-off the instructions that the agent loads by itself, as from CLAUDE.md."""

from pathlib import Path

from recall_shim.shared import Stamp, stamp
from recalld.clients.adapter import Adapter
from recalld.handoff.injection import without_known
from recalld.handoff.layout import Handoff


def without_loaded_instructions(
    handoff: Handoff, adapter: Adapter, directory: Path, root: Path
) -> tuple[Handoff, dict[str, Stamp]]:
    """Drop the notes and rules that the agent's instruction files already give a session in `directory`.

    Returns the hand-off, and the stamps of those files.
    """
    if not any(item.section.holds_instructions for item in handoff.items):
        return handoff, {}
    texts = adapter.instructions(directory, root)
    return without_known(handoff, "\n\n".join(texts.values())), {str(path): stamp(path) for path in texts}
