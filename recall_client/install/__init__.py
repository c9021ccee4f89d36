"""Registering Recall with Claude Code and the service manager, and undoing it."""

from recall_client.install.shim import refresh_shim

__all__ = ["refresh_shim"]
