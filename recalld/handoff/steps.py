"""Finds what a conversation leaves open: questions that wait, plans not carried out, and work that it announces."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recalld.events import in_project
from recalld.handoff import cues
from recalld.handoff.layout import item_key
from recalld.handoff.passages import Passage
from recalld.handoff.turns import StudiedTurn, once_for_each_turn
from recalld.history.speakers import speaker_of
from recalld.text.blocks import shortened
from recalld.text.display import both_ends, one_line, size
from recalld.text.sentences import sentences
from recalld.text.terms import terms

_TURNS_READ = 20  # The latest of a session.
_EARLIER_BYTES = 330  # Of a step that is no longer the next one.
_TITLE_BYTES = 36
_COMMIT_TERMS = 12  # A step with more is about something besides committing.
_LIST_BYTES = 600
_SENTENCE_BYTES = 300
_SELF_CONTAINED = 8  # Terms. A question with fewer is quoted with what it refers to.
_LEAD_IN = re.compile(r"\A.{0,60}[:：]\n")  # Such as "Next steps:", which says nothing of what they are.
_BULLET = re.compile(r"\n *[-*+•] ")
_CODE_SPAN = re.compile("`[^`]*`")
_FIRST_ITEM = re.compile(r"(?m)^(?:[-*+•|]|\d+[.)]) ")
_NO_WORK = re.compile(r"(?i)\[x\]|(?:none|nothing|n/a)\W*$")
_MANUAL_CHECK = re.compile(r"(?im)^[ \t]*(?:[-*]|\d+\.) (\W{0,2}manual(?:ly)?\b.{10,}[^:*\s])\**$")
_TITLE_OR_STEP = re.compile(r"(?m)(?:\A# (?:Plan: )?|^#{2,4} (?=(?:Step |Phase |Task )?\d+(?!\.\d)))(.+)")
_SHELL_WORK = 4  # Commands after a plan that show it to have been taken up.


class Step(NamedTuple):
    """Something that a session left open."""

    key: str
    at: int
    session: str
    branch: str
    text: str  # How the page gives it as a next step.
    words: str  # What was said, without the page's label.
    is_current: bool = True  # Nothing that followed in its own session can have settled it.
    earlier_text: str = ""  # How the page gives it once later work may have settled it, if not as `text`.
    former_key: str = ""
    passages: tuple[Passage, ...] = ()  # Those that it quotes whole.
    is_listed: bool = True  # It was set down as work to do, unlike a question or a remark in passing.
    is_task: bool = False

    @property
    def is_about_committing(self) -> bool:
        return cues.has(cues.SHIPPING, self.words) and len(terms(self.words)) <= _COMMIT_TERMS


def left_open(turns: Sequence[StudiedTurn]) -> list[Step]:
    """Return what a session's conversation leaves open: at its end, and then on the way there."""
    turns = [turn for turn in turns[-_TURNS_READ:] if not turn.is_wrap]
    if not turns or turns[-1].events[-1].foreign:
        return []
    last = turns[-1]
    unspoken = [*_plans(turns), *_manual_checks(turns), *_tool_questions(last), *_unfinished(last)]
    question = list(_closing_question(last))
    asked = [passage for step in question for passage in step.passages]
    announced = [step for step in _announced(turns) if step.passages[0] not in asked]
    at_end = [*unspoken, *announced, *question] or _recapped(last)
    return [*at_end, *_on_the_way(turns)]


def seems_done(step: str, later: Sequence[StudiedTurn]) -> bool:
    """Whether one of these turns changed something, and spoke of most of what the step names, as done."""
    wanted = set(terms(_LEAD_IN.sub("", step)))
    for turn in later:
        if turn.changed_something and 2 * len(wanted & turn.account_terms) > len(wanted):
            denials = (one for one in sentences(turn.account) if cues.has(cues.NOT_DONE, one))
            if not any(2 * len(wanted.intersection(terms(one))) > len(wanted) for one in denials):
                return True
    return False


def _step(turn: StudiedTurn, letter: str, place: int, label: str, words: str, former_origin: str) -> Step:
    """Make a step of a turn. `place` tells it from the turn's other steps with this letter."""
    first, last = turn.events[0], turn.events[-1]
    key = item_key(letter, f"{first.session} {turn.start} {place}")
    earlier_label = label.replace(", and has no answer", "").replace(", no file changed since", "")
    run_in = _BULLET.sub("; ", words).replace(":; ", ": ")
    earlier = f"{earlier_label}: {both_ends(' '.join(run_in.split()), _EARLIER_BYTES)}"
    text, former_key = f"{label}: {words}", item_key(letter, former_origin)
    return Step(
        key, turn.end, first.session, last.branch, text, words, True, earlier, former_key, is_listed=letter == "d"
    )


def _on_the_way(turns: Sequence[StudiedTurn]) -> Iterator[Step]:
    """Yield what the user put off and what earlier replies listed as remaining, unless later turns did it."""
    for number, turn in reversed(list(enumerate(turns))):
        later = turns[number + 1 :]
        is_untouched = not any(other.changed_something for other in later)
        steps = [
            _step(turn, "d", place, "Put off by the user", f"«{one_line(text, _SENTENCE_BYTES)}»", text)._replace(
                is_current=is_untouched
            )
            for place, text in enumerate(turn.put_off)
        ]
        if later:
            steps += [_quoting(turn, passage)._replace(is_current=False) for passage in _listed(turn)[-2:]]
        yield from (step for step in steps if not seems_done(step.words, later))


def _plans(turns: Sequence[StudiedTurn]) -> Iterator[Step]:
    commands = 0
    for turn in reversed(turns[-3:]):
        for event in reversed(turn.events):
            if event.kind == "run":
                commands += 1
            if event.kind == "commit" or (event.kind == "edit" and in_project(event.text)) or commands >= _SHELL_WORK:
                return
            if event.kind == "plan":
                title = _outline(event.text)
                yield _step(turn, "p", 0, f"Plan {one_line(event.status, 20)}, no file changed since", title, title)
                return


def _manual_checks(turns: Sequence[StudiedTurn]) -> Iterator[Step]:
    """Yield the manual checks of a plan that was just carried out, until the user makes a new request."""
    last = next((turn for turn in reversed(turns) if turn.names_a_subject), turns[-1])
    for plan in [event for event in last.events if event.kind == "plan" and last.edited][-1:]:
        if found := _MANUAL_CHECK.findall(plan.text[-4000:]):
            text = one_line("; ".join(found).replace("**", ""), _SENTENCE_BYTES)
            yield _step(last, "m", 0, "The plan leaves a check by hand", text, text)


def _outline(plan: str) -> str:
    """A plan's title and the headings of its steps; without those, its start."""
    headings = _TITLE_OR_STEP.findall(plan[:20_000].lstrip())
    return one_line("; ".join(headings) if len(headings) > 1 else plan.lstrip("# "), 420)


def _tool_questions(turn: StudiedTurn) -> Iterator[Step]:
    waiting = []
    for event in turn.events:
        if event.kind == "question":
            waiting.append(event)
        elif event.kind not in ("interrupt", "summary"):
            waiting = []
    for place, event in enumerate(waiting, 1):
        options = f" ({one_line(event.detail.replace(chr(10), ' / '), 240)})" if event.detail else ""
        question = one_line(event.text, _SENTENCE_BYTES)
        label = f"{speaker_of(event)} asked, and has no answer"
        yield _step(turn, "q", place, label, f'"{question}"{options}', f"{event.at} {question}")


def _unfinished(turn: StudiedTurn) -> Iterator[Step]:
    is_answered = turn.reply or turn.kinds & {"plan", "question", "commit"}
    if turn.is_users and "prompt" in turn.kinds and not is_answered:
        words = turn.passages.items[0].in_one_line(160)
        yield _step(turn, "u", 0, "The session stopped in the middle of", words, f"{turn.start}")


def _recapped(turn: StudiedTurn) -> list[Step]:
    """Return the last sentence of the client's recap, if it names a next step."""
    speaker = speaker_of(turn.events[-1])
    last = [one_line(sentence, _SENTENCE_BYTES) for sentence in sentences(turn.recap)[1:][-1:]]
    return [_step(turn, "n", -1, speaker, text, text) for text in last if cues.has(cues.NEXT, text)]


def _closing_question(turn: StudiedTurn) -> Iterator[Step]:
    """Yield the question at the end of the last reply, with the options that it offers or what it refers to."""
    reply = [passage for passage in turn.passages.items if passage.kind == "reply"]
    if turn.events[-1].kind == "aside":  # The user has typed since.
        return
    for place, passage in list(enumerate(reply))[:-4:-1]:
        asked = [one for one in sentences(_prose(passage)) if cues.asks(one) or cues.has(cues.WAITS, one)]
        if all(cues.has(cues.NEEDS_NO_ANSWER, one) for one in asked):
            continue
        lists = {n for n, other in enumerate(reply) if other.block.shape in ("list", "table")}
        leans = len(terms(passage.text)) < _SELF_CONTAINED and place not in lists
        if place + 1 in lists:
            quoted = reply[place : place + 2]
        elif place and (_chooses(passage, reply[place - 1]) if place - 1 in lists else leans):
            quoted = reply[place - 1 : place + 1]
        else:
            quoted = [passage]
        text = _quote(quoted, heading=len(quoted) > 1)
        if asked[-1][-20:] not in text:
            text, quoted = " ".join(asked), []
        label = f"{passage.speaker} asked, and has no answer" if cues.asks(text) else f"{passage.speaker} said"
        yield _step(turn, "q", 0, label, text, f"{turn.start}")._replace(passages=tuple(quoted))
        return


def _chooses(question: Passage, options: Passage) -> bool:
    """Whether a question asks to choose from the list before it."""
    return cues.has(cues.CHOICE, question.text) or cues.has(cues.OFFERS, _prose(options).rstrip())


def _announced(turns: Sequence[StudiedTurn]) -> list[Step]:
    """Return what the last reply leaves to do. After a turn that only committed, what the reply before it does."""
    turn = turns[-1]
    passages = remaining(turn)
    if not passages and len(turns) > 1 and turn.commits and not turn.edited:
        turn = turns[-2]
        passages = [passage for passage in remaining(turn) if not cues.has(cues.SHIPPING, passage.text)]
    return [_quoting(turn, passage) for passage in passages[-2:]]


def _quoting(turn: StudiedTurn, passage: Passage) -> Step:
    step = _step(turn, "n", passage.place, f"{passage.speaker} said", _quote([passage]), passage.text)
    return step._replace(passages=(passage,), is_listed=passage in _listed(turn))


@once_for_each_turn
def remaining(turn: StudiedTurn) -> list[Passage]:
    """Return the reply's lists of what remains, and those of its last paragraphs that leave something to do."""
    found = []
    for passage in _statements(turn):
        opening = "\n".join(_titles(passage))
        says_so = cues.has(cues.REMAINING, opening) and not cues.has(cues.NOTHING_LEFT, opening)
        says_so = says_so and not _lists_no_work(passage)
        if says_so or (passage.place >= passage.blocks - 2 and cues.has(cues.PENDING, _prose(passage))):
            found.append(passage)
    return found


@once_for_each_turn
def _listed(turn: StudiedTurn) -> list[Passage]:
    """Return the passages of the reply that stand under a plain title such as "Remaining:" or "Next steps"."""
    reply = (passage for passage in turn.passages.items if passage.kind == "reply")
    titled = [passage for passage in reply if any(map(_is_title_of_work, _titles(passage)))]
    return [passage for passage in titled if passage in remaining(turn)]  # Few turns get as far as this costly test.


def _lists_no_work(passage: Passage) -> bool:
    """Whether a passage is a list in which every item is ticked off, or says "None"."""
    items = _FIRST_ITEM.split(passage.text)[1:]
    return bool(items) and all(_NO_WORK.match(item) for item in items)


def _titles(passage: Passage) -> list[str]:
    """Return the heading directly above a passage, if there is one, and the start of its first line."""
    first_line = _CODE_SPAN.sub("", passage.text[:300].partition("\n")[0])[:120]
    return [first_line] if passage.block.further_down else [passage.block.heading.rpartition(": ")[2], first_line]


def _is_title_of_work(line: str) -> bool:
    title = re.split("[:：]", line)[0]
    is_plain = size(title) <= _TITLE_BYTES and not title.endswith((".", "。"))
    if not is_plain or cues.has(cues.NOTHING_LEFT, title) or cues.has(cues.VERY_NEXT, title):
        return False
    return cues.opens_with(cues.REMAINING, f"{title}:")


def _statements(turn: StudiedTurn) -> list[Passage]:
    """Return the reply's passages that neither ask nor only introduce. An agent's open memos take their place."""
    if any(memo.kind == "open" for memo in turn.memos):
        return []
    reply = (passage for passage in turn.passages.items if passage.kind == "reply")
    return [passage for passage in reply if not passage.text.endswith(":") and not cues.asks(_prose(passage))]


def _prose(passage: Passage) -> str:
    """All of a paragraph, or the lead-in of a list or table."""
    return _FIRST_ITEM.split(passage.block.text, 1)[0]


def _quote(passages: Sequence[Passage], heading: bool = True) -> str:
    befores = [None if heading else passages[0], *passages]
    pairs = zip(passages, befores, strict=False)
    return "\n".join(passage.quoted(shortened(passage.block, _LIST_BYTES), before) for passage, before in pairs)
