"""Finds private keys in PEM and similar formats, however they were wrapped, indented, escaped or cut."""

from collections.abc import Iterator

from recalld.privacy.secret_values import compiled
from recalld.privacy.spans import Span

WORDS = frozenset({"private", "secret", "openvpn"})  # Text without one of these holds no key.

_LABEL = r"(?:(?:[A-Z0-9]+ ){0,3}(?:PRIVATE|SECRET) KEY(?: BLOCK)?|OpenVPN [\w -]{1,30}key(?: V1)?)"
_EDGE = rf"(BEGIN|END) {_LABEL} ?-*|Private-Lines: \d+"
# What may part two lines of a key: space, escaped line ends, the quotes and joins of source code, line numbers.
_GAP = r"""(?:[\s"',>#*|]|\\+[nrt]?|[+-](?=\s)|(?<=\n)-(?!-)|\d{1,5}[\t→:]){0,60}+"""
_HEADERS = rf"(?:{_GAP}(?:Proc-Type: \S{{1,11}}|DEK-Info: [\w,-]+|(?:Version|Comment): [^\n\\]{{0,100}})){{0,4}}"
_BODY = rf"{_HEADERS}{_GAP}((?:[\w+/=]{{16,}}+)(?:{_GAP}[A-Za-z0-9+/=]{{16,}}+)*+)"
_LAST_LINES = rf"(?:{_GAP}[A-Za-z0-9+/=]{{1,15}}+){{1,2}}?(?=…|\.\.\.|\Z|{_GAP}(?:-+ ?END|Private-MAC))"
# Read backwards from the closing line, where the opening one was cut off.
_BACK_GAP = r"""(?:[nr]\\+|[\s"',>])*+"""
_BACK_CHAR = r"(?:(?![nr]\\)[A-Za-z0-9+/=])"
_BACK_BODY = rf" ?-+{_BACK_GAP}((?:{_BACK_CHAR}{{1,15}}+{_BACK_GAP}){{0,2}}(?:{_BACK_GAP}{_BACK_CHAR}{{16,}}+)++)"


def find(text: str) -> Iterator[Span]:
    done = 0
    for edge in compiled(_EDGE).finditer(text):
        if edge[1] == "END":
            if body := compiled(_BACK_BODY).match(text[done : edge.start()][::-1]):
                yield edge.start() - body.end(1), edge.start() - body.start(1)
        elif body := compiled(_BODY).match(text, edge.end()):
            last = compiled(_LAST_LINES).match(text, body.end())
            done = (last or body).end()
            yield body.start(1), done
        done = max(done, edge.end())
