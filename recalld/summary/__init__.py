"""Old import paths of `recalld.handoff`."""
