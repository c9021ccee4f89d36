"""The statements that still hold: a later one replaces what it repeats or reverses."""

from collections.abc import Iterable

import msgspec

from recalld.summary.statements import Force, Statement, topic
from recalld.summary.terms import Terms, heft, terms

Book = tuple[Statement, ...]

_KEPT: dict[Force, int] = {"rule": 40, "preference": 12, "choice": 12, "answer": 8, "remark": 8, "retraction": 8}
_JUST_NOW = 3_600_000


def amended(book: Book, additions: Iterable[Statement]) -> Book:
    """The book with these statements in it, oldest first."""
    for new in additions:
        subject = _subject(new) | {*new.replaced}
        rivals = [old for old in book if not subject.isdisjoint(old.topic or subject) and _clash(old, new)]
        if not any(old.at > new.at or _obeys(new, old) for old in rivals):
            book = _replacing(book, rivals or _last_choice(book, new), new)
    return book


def _replacing(book: Book, rivals: list[Statement], new: Statement) -> Book:
    if new.reverses or new.force == "choice":
        picks = {old.pick for old in rivals if old.pick}
        picks |= {term for old in rivals for term in old.replaced}
        new = msgspec.structs.replace(
            new, replaced=tuple(sorted({*new.replaced, *picks} - {new.pick or "".join(new.topic[:1])}))
        )
    if new.force == "retraction" and any(old.force in ("rule", "preference", "choice") for old in rivals):
        new = msgspec.structs.replace(new, force="preference")
    kept = [old for old in book if old not in rivals] if rivals else list(book)
    kept.append(new)
    kept.sort(key=lambda statement: statement.at)
    alike = [statement for statement in kept if statement.force == new.force]
    if len(alike) > _KEPT[new.force]:
        kept.remove(alike[0])
    return tuple(kept)


def _subject(statement: Statement) -> Terms:
    return frozenset(statement.topic) or terms(statement.words)


def _clash(one: Statement, other: Statement) -> bool:
    """Whether both speak of one thing, so that only the later holds."""
    if one.at == other.at:
        return one.about == other.about and (one.words in other.words or other.words in one.words)
    earlier, later = (one, other) if one.at < other.at else (other, one)
    first, second = _subject(earlier), _subject(later)
    common, smaller = heft(first & second), min(heft(first), heft(second))
    if common >= 0.7 * max(heft(first), heft(second)):
        return True
    if later.reverses and earlier.pick and earlier.pick != later.pick and earlier.pick in (*second, *later.replaced):
        return True
    if later.reverses and later.force == "choice" and "rule" not in (earlier.force, later.force):
        return common >= 0.5 * smaller
    if earlier.force == later.force == "choice" and common >= 1 and earlier.topic[1:] == later.topic[1:]:
        return True  # Another pick for the same purpose.
    opposed = later.reverses or earlier.forbids != later.forbids
    return opposed and common >= 0.6 * smaller and common >= 0.3 * heft(first | second)


def _is_bare(reversal: Statement) -> bool:
    """Whether it gives a name and at most a reason, but does not say what the name is for."""
    first = next(filter(None, map(topic, reversal.words.split(","))), ())
    return len(first) == 1


def _obeys(new: Statement, old: Statement) -> bool:
    """Asking for what a rule already demands does not replace the rule, and a remark replaces nothing firmer."""
    if new.force == "remark" and old.force != "remark":
        return True
    return old.force == "rule" and new.force != "rule" and old.forbids == new.forbids and not new.reverses


def _last_choice(book: Book, new: Statement) -> list[Statement]:
    """A bare "no, SQLite after all" names nothing that it replaces: it means the choice made last."""
    if not new.reverses or new.force != "choice" or new.replaced:
        return []
    last = [old for old in book if old.pick and old.at < new.at][-1:]
    if heft(_subject(new)) <= 1 or _is_bare(new):
        return last
    return [old for old in last if new.at - old.at < _JUST_NOW and min(heft(_subject(old)), heft(_subject(new))) <= 2]
