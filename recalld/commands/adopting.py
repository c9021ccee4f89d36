"""`recall adopt`: makes a memory that came from elsewhere the user's own."""

from recalld.errors import DaemonError
from recalld.storage.history_store import HistoryStore


def adopt(store: HistoryStore) -> int:
    """Return how many sessions were adopted, the notes aside. Adopting again changes nothing."""
    if not store.exists:
        raise DaemonError("there is nothing to adopt: this project has no memory yet", "not_found")
    return store.adopt()
