"""Registering Recall with the coding agents and the service manager, and undoing it."""

from recall_client.install.shim import refresh_shim

__all__ = ["refresh_shim"]
