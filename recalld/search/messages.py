"""Reads messages back from the index, which stores them cut into passages."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from recalld.history.subjects import names_a_subject
from recalld.search.index_file import IndexFile
from recalld.search.passages import REQUESTS, Kind
from recalld.search.table import Ints

_PASSAGES = 5  # The most that are read of one message.
_TURNS_BACK = 6  # How far back to look for the request that a "yes" or a "commit" serves.


class Message(NamedTuple):
    """A message put together from its passages, the first of which is `number`. Not `whole` if its end was not read."""

    number: int
    session: str
    turn: int
    at: int
    kind: Kind
    speaker: str
    text: str
    whole: bool


def read_messages(file: IndexFile, spans: Sequence[Ints]) -> Iterator[Message]:
    """Yield the message that each span of passage numbers begins with."""
    table, heads = file.table, [span[: _PASSAGES + 1].tolist() for span in spans]
    passages = dict(file.scan(np.array([number for head in heads for number in head])))
    for number, *others in heads:
        first = passages[number]
        rest = takewhile(lambda passage: not passage.speaker, map(passages.__getitem__, others))
        texts = [first.text, *(passage.text for passage in rest)]
        turn, at, kind = table.turn.item(number), table.at.item(number), Kind(table.kind.item(number))
        text, whole = "".join(texts[:_PASSAGES]), len(texts) <= _PASSAGES
        yield Message(number, first.session, turn, at, kind, first.speaker, text, whole)


class Context(NamedTuple):
    """The messages without which a quotation from a turn would mislead."""

    request: Message | None
    objection: Message | None  # The user's next prompt, if it overruled the turn.


def context_of(file: IndexFile, turn: int) -> Context:
    objection = None
    if later := file.overruled_by.get(turn):
        [objection] = read_messages(file, [file.table.turn_first[later : later + 1]])
    return Context(_request_of(file, turn), objection)


def _request_of(file: IndexFile, turn: int) -> Message | None:
    """Read the start of the request that a turn serves: its own or, if that names no subject, an earlier one."""
    table, nearest = file.table, None
    own = np.flatnonzero(table.turn_session[: turn + 1] == table.turn_session[turn])
    for number in table.turn_first[own[::-1][:_TURNS_BACK]].tolist():
        if table.kind.item(number) in REQUESTS:
            [request] = read_messages(file, [np.array([number])])
            if names_a_subject(request.text):
                return request
            nearest = nearest or request
    return nearest
