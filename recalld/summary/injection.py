from recalld.handoff.injection import announce, fence, inject

__all__ = ["announce", "fence", "inject"]
