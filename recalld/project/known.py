"""Keeps from a session's hand-off the instructions that its agent loads by itself."""

from pathlib import Path

from recall_shim.shared import Stamp, stamp
from recalld.clients.adapter import Adapter
from recalld.handoff.injection import without_known
from recalld.handoff.situation import Handoff


def unless_known(handoff: Handoff, adapter: Adapter, directory: Path, root: Path) -> tuple[Handoff, dict[str, Stamp]]:
    """Return the hand-off for a session in `directory`, and the stamps of the files on which that depends."""
    if all(item.kind == "step" for item in handoff.items):
        return handoff, {}
    texts = adapter.instructions(directory, root)
    return without_known(handoff, "\n\n".join(texts.values())), {str(path): stamp(path) for path in texts}
