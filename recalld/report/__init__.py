"""A project's history as one self-contained web page."""

from recalld.report.document import page

__all__ = ["page"]
