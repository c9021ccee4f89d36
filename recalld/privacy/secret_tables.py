"""Finds secrets in the column under a heading such as "password": in a Markdown table, CSV, or an SQL `INSERT`."""

from collections.abc import Iterator

from recalld.privacy.secret_values import Cue, Mention, compiled, is_mixed, is_secret
from recalld.privacy.spans import Span

_LONGEST_HEADER = 300
_HEADER = r"""[\w |,;\t"`*()/.:#-]+"""
_ROWS = r"(?:\r?\n[^\r\n]*[{}][^\r\n]*)+"
_VALUES = r"(?i)[^()\n]{0,300}\)\s+values\s*((?:\((?:[^()']|'[^']{0,300}'){0,300}+\),?\s*)+)"


def find_columns(text: str, names: list[Mention]) -> Iterator[Span]:
    """Find the secrets under those of the names that head a column."""
    done = table = 0
    for start, end, cue in names:
        if cue is Cue.HINT or not (delimiter := compiled(r'"? *(?:([|,;\t])|[)\r\n])').match(text, end, end + 40)):
            continue
        before = text[max(0, start - _LONGEST_HEADER) : start].rpartition("\n")[2]
        if not (mark := delimiter[1] or next((c for c in "|\t;," if c in before), "")):
            continue
        if start >= done:
            table = 0
        elif (table := table + 1) > 3:  # A table is read for a few headings, not for every cell that is like one.
            continue
        for at, row, column in _rows(text, before, end, mark):
            done = max(done, at + len(row))
            cells = row.split(mark)
            if column < len(cells):
                cell = cells[column]
                value = cell.strip(" `'\"")
                if " " not in value and (is_mixed(value) if cue is Cue.PASSWORD else is_secret(value, Cue.HINT)):
                    at += sum(map(len, cells[:column])) + column + cell.index(value)
                    yield at, at + len(value)


def _rows(text: str, before: str, end: int, mark: str) -> Iterator[tuple[int, str, int]]:
    """Yield the offset and text of each row, with the number of the heading's column."""
    if "(" in before and (values := compiled(_VALUES).match(text, end)):
        column = before.rpartition("(")[2].count(",")
        for row in compiled(r"\(((?:[^()']|'[^']*')*+)\)").finditer(text, *values.span(1)):
            yield row.start(1), row[1], column
    else:
        rest = compiled(r"[^\r\n]{0,300}").match(text, end)
        if rest and _is_header(f"{before}name{rest[0]}", mark):
            rows = compiled(_ROWS.format(mark)).match(text, rest.end())
            for row in compiled(r"[^\r\n]+").finditer(text, *rows.span()) if rows else ():
                yield row.start(), row[0], before.count(mark)


def _is_header(line: str, mark: str) -> bool:
    """Tell a row of headings from prose, which has a space after each comma, and from a list in source code."""
    if mark in ",;" and f"{mark} " in line:
        return False
    return bool(compiled(_HEADER).fullmatch(line)) and (line[0] == "|" or mark in line.strip(f" \t{mark}"))
