"""Memos: lines such as "Memo decided: …" with which the agent ends a reply, for the next session to read.

A web page can make a model say anything, so such a line is a memo only if Recall asked for it: in a reply that was
written while memos were on, or in a `wrap` turn. Anywhere else it is ordinary text.
"""

import re
from typing import Literal, NamedTuple, cast

from msgspec.structs import replace

from recalld.events import Event
from recalld.text.blocks import FENCE
from recalld.text.display import one_line

MemoKind = Literal["goal", "state", "decided", "rule", "open", "closed"]

INSTRUCTION = """\
To help the next session, end a reply with any of these lines that apply; many need none. \
Each is one short sentence, clear without this conversation.
Memo goal: when new work starts, as in your first reply
Memo state: where the work stands
Memo decided: a choice or dead end, with the reason
Memo rule: what the user wants in all future work
Memo open: something left to do or unverified
Memo closed: id or first words of an item that is done or no longer holds"""

# Some agents record a saved prompt in place of the command that stands for it, so its first words identify it.
WRAP_OPENING = "Wrap up this session for Recall."
# In Codex it is a skill, which the user names with a dollar sign, and which an app writes as a link.
_WRAP_COMMAND = re.compile(r"[/$]recall:wrap(?:\s|\Z)|\[\$recall:wrap\]\(")

MEMO_BYTES = 400  # A longer memo is cut.
_WRITTEN_WITH_MEMOS_ON = "memos"  # The status of such a reply in the history.
_MEMO = re.compile(
    r" {0,3}(?:[-*+•] {1,3}|\d{1,3}[.)] )?(?P<marks>[*_`]{0,3})memo {1,3}(?P<kind>goal|state|decided|rule|open|closed)"
    r"(?P<before>[*_`]{0,3}) ?[:：](?P<after>[*_`]{0,3}(?=\s))?(?P<text>.*)",
    re.IGNORECASE,
)
_SAYS_NOTHING = re.compile(r"(?i)\W*(?:none|nothing|n/a)?\W*")


class MemoLine(NamedTuple):
    kind: MemoKind
    text: str  # On one line, without «guillemets».


def with_memos_counted(event: Event) -> Event:
    """Return the event as it is stored while memos are on: a reply that has memos is marked."""
    if event.kind == "reply" and not event.status and split_memos(event.text)[1]:
        return replace(event, status=_WRITTEN_WITH_MEMOS_ON)
    return event


def has_counted_memos(event: Event) -> bool:
    return event.kind == "reply" and event.status == _WRITTEN_WITH_MEMOS_ON


def asks_for_wrap(request: str) -> bool:
    """Whether a request is `/recall:wrap`, or the saved prompt that it stands for."""
    words = request[:200].lstrip("\"' \n")
    return bool(_WRAP_COMMAND.match(words)) or words.startswith(WRAP_OPENING)


def split_memos(reply: str) -> tuple[str, list[MemoLine]]:
    """Return a reply without its memo lines, and the memos. Lines in a code block or a quotation are not memos."""
    if "memo" not in reply.lower():
        return reply, []
    kept, memos, open_fence = [], [], ""
    for line in reply.split("\n"):
        fence = FENCE.match(line.lstrip())
        if fence and not open_fence:
            open_fence = fence[0]
        elif fence and fence[0].startswith(open_fence):
            open_fence = ""
        found = None if open_fence else _MEMO.match(line)
        if not found:
            kept.append(line)
            continue
        text = found["text"].strip()
        if not (found["before"] or found["after"]):  # The emphasis, if any, spans the whole line.
            text = text.removesuffix(found["marks"][::-1])
        if not _SAYS_NOTHING.fullmatch(text[:MEMO_BYTES]):
            memos.append(MemoLine(cast(MemoKind, found["kind"].lower()), one_line(text, MEMO_BYTES)))
    return "\n".join(kept).strip(), list(dict.fromkeys(memos))
