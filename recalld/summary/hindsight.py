"""What has happened since a turn, and so which of its words no longer hold."""

from dataclasses import dataclass

from recalld.summary.excerpts import Excerpt
from recalld.summary.terms import Terms, share
from recalld.summary.turn import Turn

_REWORKED = 0.4  # The share of a passage's terms.


@dataclass
class Hindsight:
    """Told of each turn, newest first: `reach` before its passages are judged, and `leave` after."""

    edited_at: int = 0
    committed_at: int = 0
    shared_at: int = 0
    agreed: bool = False  # The very next turn did what was proposed.
    _report: Terms = frozenset()  # The words in which the session's next change was reported.
    _edited: frozenset[str] = frozenset()  # By the session's later turns.

    def reach(self, turn: Turn, *, ends_session: bool) -> None:
        if ends_session:
            self._report, self._edited = frozenset(), frozenset()
        self.edited_at = max(self.edited_at, turn.edited_at)
        self.committed_at = max(self.committed_at, turn.commits[-1].at if turn.commits else 0)
        self.shared_at = max(self.shared_at, turn.shared_at)

    def leave(self, turn: Turn, closing: Terms) -> None:
        if turn.edited:
            self._report = closing
            self._edited |= turn.edited
        self.agreed = bool(turn.edited) and len(turn.request.gist) < 3

    def overtook(self, excerpt: Excerpt) -> bool:
        """Whether the kind of action that would end what it describes has been taken since."""
        if excerpt.nature != "status":
            return self.edited_at > excerpt.at
        if "sharing" in excerpt.passage.cues and "commit" not in excerpt.passage.terms:
            return self.shared_at > excerpt.at
        return max(self.edited_at, self.committed_at) > excerpt.at

    def reworked(self, excerpt: Excerpt, turn: Turn) -> bool:
        """Whether it tells how things were before the session went on to change them."""
        return turn.edited <= self._edited and share(excerpt.passage.terms, self._report) >= _REWORKED
