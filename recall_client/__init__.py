"""Recall's Python API and command line. Neither imports the daemon."""

from recall_client.api import Client
from recall_client.connection import RecallError

__all__ = ["Client", "RecallError"]
