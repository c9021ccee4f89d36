"""Finds passages of a project's history: on request, and for a session's first prompt."""

from recalld.search.index import Index
from recalld.search.query import Hit, Query

__all__ = ["Hit", "Index", "Query"]
