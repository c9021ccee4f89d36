"""Answers a query: scores passages in their context, then reads the best and puts them in order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from recalld.search.index_file import IndexFile, PassageRow
from recalld.search.match import Match, best
from recalld.search.passages import Kind, by_kind, line_start
from recalld.search.periods import periods
from recalld.search.query import PASSAGE, Hit, Query
from recalld.search.table import Floats, Ints, checksum
from recalld.text.terms import terms

_QUERY_READ = 4000  # Characters of a query that count.
_TERMS = 32  # The most terms of a query that are looked up.
_ROUNDING = 0.001  # More than rounding can have added to a hit's score.

# A passage's own score has weight 1. These are added: its turn's score, its session's, and the share of the query
# that it has in the same word order.
TURN, SESSION, PHRASE = 0.3, 0.5, 0.3
# The user's words and a turn's outcome are what is usually sought; the rest mostly repeats them.
WEIGHTS = by_kind(1, {Kind.PROMPT: 1.15, Kind.COMMAND: 0.75, Kind.ERROR: 0.85, Kind.SUMMARY: 0.85, Kind.PASTE: 0.85})
CLOSING = 1.1  # For a reply that closes a turn.
_OVERRULED = 0.7  # For what the user rejected in the next turn.
SAME_SESSION = 0.95  # Applied once for each better hit from the same session, up to three times.

_Scored = tuple[float, int, PassageRow]

_PATH = re.compile(r"[\w./@-]++")
_TOUCHING = frozenset(terms("touched edited changed modified"))


def _encodable(text: str) -> str:
    """Replace lone surrogates, which SQLite refuses. They stand for undecodable bytes of a command line."""
    return text.encode(errors="replace").decode()


def _spread_over_sessions(found: Iterable[_Scored]) -> list[_Scored]:
    """Sort best first, lowering repeated hits from one session so that it does not fill the list."""
    better: Counter[str] = Counter()
    spread = []
    for score, number, passage in sorted(found, key=itemgetter(0), reverse=True):
        spread.append((score * SAME_SESSION ** min(3, better[passage.session]), number, passage))
        better[passage.session] += 1
    return sorted(spread, key=itemgetter(0), reverse=True)


class Search:
    """One query, run against one project's index."""

    def __init__(self, file: IndexFile, query: Query) -> None:
        self._file, self._table, self._query = file, file.table, query
        self._text = _encodable(query.text[:_QUERY_READ].strip())
        self._edited = self._edited_files()

    def hits(self) -> list[Hit]:
        """Return the best hits first, each text once."""
        if not len(self._table) or self._query.limit < 1:
            return []
        asked = terms(self._text)
        distinct: dict[str, Hit] = {}
        for hit in self._ranked(asked) if asked else self._newest():
            distinct.setdefault(hit.text, hit)
            if len(distinct) == self._query.limit:
                break
        return list(distinct.values())

    def _edited_files(self) -> dict[str, list[int]]:
        """Return the files that the query names, with the turns that edited each."""
        names = [name.rstrip(".").removeprefix("./") for name in _PATH.findall(self._text)[:_TERMS]]
        found = {name: self._file.turns_touching(name, edited=True) for name in names if "." in name or "/" in name}
        return {name: turns for name, turns in found.items() if turns}

    def _periods(self) -> list[Ints]:
        """Return, for each date in the query, the passages that were written then."""
        at, today = self._table.at, date.today()
        found = periods(self._text, today, range(today.year - 9, today.year + 1))
        return [np.flatnonzero(np.any([(at >= start) & (at < end) for start, end in spans], axis=0)) for spans in found]

    def _filtered(self, numbers: Ints) -> Ints:
        """Keep the passages that pass the filters. An edit passes only if the query names a file of its turn."""
        table, query = self._table, self._query
        kinds = table.kind.take(numbers)
        kept: NDArray[np.bool_] = kinds != Kind.HIDDEN
        edits = np.flatnonzero(kinds == Kind.EDIT)
        editing = [turn for turns in self._edited.values() for turn in turns]
        kept[edits] = np.isin(table.turn[numbers[edits]], editing) if editing else False
        if query.kind:
            kept &= np.array([kind.label == query.kind for kind in Kind])[kinds]
        if query.branch:
            kept &= table.branch[numbers] == checksum(query.branch)
        if query.since:
            kept &= table.at[numbers] >= query.since
        if query.until:
            kept &= table.at[numbers] < query.until
        if query.file:
            turns = self._file.turns_touching(_encodable(query.file).removeprefix("./").rstrip("/"))
            kept &= np.isin(table.turn[numbers], turns)
        return numbers[kept]

    def _newest(self) -> Iterator[Hit]:
        """Yield the newest passages, for a query with no terms. Stop words or punctuation are matched literally."""
        numbers = self._filtered(np.argsort(-self._table.at, kind="stable").astype(np.int32))
        for number, passage in self._file.scan(numbers, self._text):
            yield self._file.hit(number, passage, 0.0)

    def _scored(self, asked: list[int]) -> tuple[Match, Ints, Floats]:
        """Return the matching passages that pass the filters, and their scores as far as those need no text."""
        table = self._table
        weights = WEIGHTS.copy()
        if self._edited and _TOUCHING.intersection(asked):  # "Who touched x.py" is answered by edits, not by the word.
            asked = [term for term in asked if term not in _TOUCHING] or asked
            weights[Kind.EDIT] = 1.5
        match = Match(self._file, asked, _TERMS, self._periods())
        numbers = self._filtered(np.flatnonzero(match.passages > 0))
        context = TURN * match.turns + SESSION * match.sessions()[table.turn_session]
        scores = match.passages.take(numbers) + context.take(table.turn.take(numbers))
        return match, numbers, scores * weights.take(table.kind.take(numbers))

    def _ranked(self, asked: list[int]) -> Iterator[Hit]:
        """Yield the hits in order. The first error is followed by its outcome, and so is a prompt that ranks first."""
        table = self._table
        match, numbers, scores = self._scored(asked)
        found = self._rescored(match, numbers, scores)
        error_followed = False
        for rank, (score, number, passage) in enumerate(_spread_over_sessions(found)):
            kind = table.kind.item(number)
            yield self._file.hit(number, self._with_context(number, passage) if kind == Kind.EDIT else passage, score)
            if (kind == Kind.ERROR and not error_followed) or (kind == Kind.PROMPT and rank == 0):
                error_followed = kind == Kind.ERROR
                for outcome, reply in self._file.scan(self._filtered(self._outcome(match, number))):
                    yield self._file.hit(outcome, reply, score)

    def _rescored(self, match: Match, numbers: Ints, scores: Floats) -> Iterator[_Scored]:
        """Read the best distinct passages, and score them again with the order of their words."""
        wanted = 30 + 2 * self._query.limit
        places = best(self._table.at[numbers], scores, 40 * wanted)  # One command may have been run hundreds of times.
        places = places[self._table.distinct(numbers[places])[:wanted]]
        numbers, scores = numbers[places], scores[places]
        weights = np.where(self._table.closing(numbers), CLOSING, 1.0)
        before_reading = dict(zip(numbers.tolist(), zip(scores.tolist(), weights.tolist(), strict=True), strict=True))
        highest_possible = (scores + PHRASE * match.most_phrased()) * weights
        for number, passage in self._file.scan(numbers[highest_possible >= self._query.least_score - _ROUNDING]):
            if self._table.kind.item(number) != Kind.EDIT or self._is_named(passage.text):
                score, weight = before_reading[number]
                if self._file.is_overruled(number):
                    weight *= _OVERRULED
                yield (score + PHRASE * match.share(match.phrased(terms(passage.text)))) * weight, number, passage

    def _is_named(self, path: str) -> bool:
        """Whether the query names this file, or a folder that it is in."""
        return any(f"/{name.strip('/')}/" in f"/{path}/" for name in self._edited)

    def _outcome(self, match: Match, number: int) -> Ints:
        """Return the best passage of the turn's closing reply. For an error, the reply right after it comes first."""
        table = self._table
        replies = table.in_turns(table.turn[number : number + 1])
        replies = replies[(table.kind[replies] == Kind.REPLY) & (replies > number)]
        closing = replies[table.closing(replies)]
        closing = closing[np.argsort(-match.passages[closing], kind="stable")[:1]]
        return np.append(replies[:1], closing) if table.kind[number] == Kind.ERROR else closing

    def _with_context(self, number: int, edit: PassageRow) -> PassageRow:
        """Add to an edit's path the request of its turn, and the reply that closed the turn."""
        numbers = self._table.in_turns(self._table.turn[number : number + 1])
        asked = numbers[np.isin(self._table.kind[numbers], (Kind.PROMPT, Kind.PLAN))]
        lines = [f"Edited {line_start(edit.text, 150)}"]
        for label, found in (("Asked", asked), ("Outcome", numbers[self._table.closing(numbers)])):
            lines += [f"{label}: {line_start(passage.text, 210)}" for _, passage in self._file.scan(found[:1])]
        return edit._replace(text="\n".join(lines)[:PASSAGE])
