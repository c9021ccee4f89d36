"""A project's history as one self-contained web page."""

from recalld.report.document import page
from recalld.report.handoff_cards import Card, cards_of

__all__ = ["Card", "cards_of", "page"]
