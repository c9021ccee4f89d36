"""The former name of `recalld.clients.jsonl`."""

import sys

from recalld.clients import jsonl
from recalld.clients.adapter import SessionRef as SessionRef
from recalld.clients.adapter import Unreadable as Unreadable

sys.modules[__name__] = jsonl
