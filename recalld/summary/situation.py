from recalld.handoff.situation import Commit, Git, Handoff, Situation, Teammate

__all__ = ["Commit", "Git", "Handoff", "Situation", "Teammate"]
