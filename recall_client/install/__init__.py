"""Registering Recall with the coding agents and the service manager, and undoing it."""
