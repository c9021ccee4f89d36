from recalld.handoff.memory import Memory

__all__ = ["Memory"]
