"""Finds what is open: questions that wait, plans not carried out, tasks, failing checks and announced work."""

import re
from collections.abc import Iterator, Sequence

from recalld.handoff import checks, cues
from recalld.handoff.digest import Digest, names_a_subject
from recalld.handoff.passages import Passage
from recalld.handoff.situation import Item, item_key
from recalld.handoff.turns import Turn
from recalld.handoff.work import Work
from recalld.text.blocks import shortened
from recalld.text.display import one_line
from recalld.text.sentences import sentences
from recalld.text.speakers import speaker_of
from recalld.text.terms import terms

Quoting = tuple[Item, list[Passage]]

_DEFERRED_TURNS = 12
_TASK_SESSIONS = 3  # Of real work before the lead, whose open tasks still count.
_LIST_BYTES = 600
_SENTENCE_BYTES = 300
_SELF_CONTAINED = 8  # Terms. A question with fewer is quoted with what it refers to.
_FIRST_ITEM = re.compile(r"(?m)^(?:[-*+•|]|\d+[.)]) ")
_MANUAL_CHECK = re.compile(r"(?im)^[ \t]*(?:[-*]|\d+\.) (\W{0,2}manual(?:ly)?\b.{10,}[^:*\s])\**$")
_TITLE_OR_STEP = re.compile(r"(?m)(?:\A# (?:Plan: )?|^#{2,4} (?=(?:Step |Phase |Task )?\d+(?!\.\d)))(.+)")
_SHELL_WORK = 4  # Commands after a plan that show it to have been taken up.


def from_tool_calls(work: Work) -> list[Item]:
    """Return the steps that come from tool calls: failing checks and open tasks."""
    if not work.lead:
        return []
    earlier = [other for other in work.older if other.is_work]
    sessions = [*reversed(earlier), work.lead, *reversed([] if work.is_asked_for else work.newer)]
    ours = [other for other in sessions if other.branch == work.lead.branch]
    too_old = {other.session for other in earlier[_TASK_SESSIONS:]}
    recent = [other for other in ours if other.session not in too_old]
    return [*_failures(work, sessions, ours), *_tasks(work, recent)]


def from_conversation(work: Work) -> list[Quoting]:
    """Return the steps that the leading session's last turns leave open, each with the passages it quotes whole."""
    if not work.turns or work.turns[-1].events[-1].foreign:
        return []
    last = work.turns[-1]
    found = [*_plans(work.turns), *_manual_checks(work.turns), *_tool_questions(last), *_unfinished(last)]
    question = list(_closing_question(last))
    asked = [passage for _, passages in question for passage in passages]
    quoting = [*(step for step in _announced(work.turns) if step[1][0] not in asked), *question]
    if not (found or quoting):
        found = _recapped(last)
    return [*((item, []) for item in found), *quoting, *((item, []) for item in _deferred(work.turns))]


def _step(letter: str, identity: str, text: str) -> Item:
    return Item("step", item_key(letter, identity), text)


def _failures(work: Work, sessions: Sequence[Digest], ours: Sequence[Digest]) -> Iterator[Item]:
    """Yield a step for each check that is still failing.

    A failure counts on the leading work's branch. A pass counts on any, since the fix may have been merged.
    """
    runs = [check for session in ours for check in session.checks if check.failed and check.at > work.after]
    runs += [check for session in sessions for check in session.checks if not check.failed]
    for check in checks.still_failing(sorted(runs, key=lambda check: check.at)):
        command = " && ".join([*[f"cd {check.folder}"] * (check.folder[:1] not in "/"), *check.commands])
        error, since = f": {check.error}" if check.error else "", f" ({check.since} since)" if check.since else ""
        yield _step(
            "f", command + error, f"`{one_line(command, 160)}` last failed{_when(work, check.at)}{error}{since}"
        )


def _tasks(work: Work, sessions: Sequence[Digest]) -> Iterator[Item]:
    latest = {task.text: task for session in sessions for task in session.tasks}
    turns = work.window.turns if work.window else work.turns
    tasks = [task for task in latest.values() if task.is_open and task.at > work.after]
    tasks = [task for task in tasks if not _done(task.text, [turn for turn in turns if turn.start > task.at])]
    for task in tasks:
        yield _step("t", task.text, f"Open task{_when(work, task.at)}: {task.text}")


def _when(work: Work, at: int) -> str:
    return "" if work.lead and at >= work.lead.start else f" ({work.day(at)})"


def _done(step: str, later: Sequence[Turn]) -> bool:
    """Whether one of these turns changed something, and spoke of most of what the step names, as done."""
    wanted = set(terms(step))

    def names_it(text: str) -> bool:
        return 2 * len(wanted.intersection(terms(text))) > len(wanted)

    said = (
        "\n".join([*turn.commits, *(e.text[:4000] for e in (turn.request, turn.reply) if e)])
        for turn in later
        if turn.edited or turn.commits
    )
    return any(
        names_it(text) and not any(cues.has(cues.NOT_DONE, one) and names_it(one) for one in sentences(text))
        for text in said
    )


def _plans(turns: Sequence[Turn]) -> Iterator[Item]:
    actions = 0
    for event in (event for turn in reversed(turns[-3:]) for event in reversed(turn.events)):
        actions += event.kind == "run"
        if event.kind == "commit" or (event.kind == "edit" and event.text[:1] != "/") or actions >= _SHELL_WORK:
            return
        if event.kind == "plan":
            title = _outline(event.text)
            yield _step("p", title, f"Plan {one_line(event.status, 20)}, no file changed since: {title}")
            return


def _manual_checks(turns: Sequence[Turn]) -> Iterator[Item]:
    """Yield the manual checks of a plan that was just carried out, until the user makes a new request."""
    last = next((turn for turn in reversed(turns) if names_a_subject(turn)), turns[-1])
    for plan in [event for event in last.events if event.kind == "plan" and last.edited][-1:]:
        if found := _MANUAL_CHECK.findall(plan.text[-4000:]):
            text = one_line("; ".join(found).replace("**", ""), _SENTENCE_BYTES)
            yield _step("m", text, f"The plan leaves a check by hand: {text}")


def _outline(plan: str) -> str:
    """A plan's title and the headings of its steps; without those, its start."""
    headings = _TITLE_OR_STEP.findall(plan[:20_000].lstrip())
    return one_line("; ".join(headings) if len(headings) > 1 else plan.lstrip("# "), 420)


def _tool_questions(turn: Turn) -> Iterator[Item]:
    waiting = []
    for event in turn.events:
        if event.kind == "question":
            waiting.append(event)
        elif event.kind not in ("interrupt", "summary"):
            waiting = []
    for event in waiting:
        options = f" ({one_line(event.detail.replace(chr(10), ' / '), 240)})" if event.detail else ""
        question = one_line(event.text, _SENTENCE_BYTES)
        yield _step(
            "q", f"{event.at} {question}", f'{speaker_of(event)} asked, and has no answer: "{question}"{options}'
        )


def _unfinished(turn: Turn) -> Iterator[Item]:
    if (
        turn.is_users
        and "prompt" in turn.kinds
        and not turn.reply
        and turn.kinds.isdisjoint(("plan", "question", "commit"))
    ):
        words = one_line(turn.passages.items[0].text, 160)
        yield _step("u", f"{turn.start}", f"The session stopped in the middle of: «{words}»")


def _recapped(turn: Turn) -> list[Item]:
    """The last sentence of the client's recap, if it names a next step."""
    speaker = speaker_of(turn.events[-1])
    last = [one_line(sentence, _SENTENCE_BYTES) for sentence in sentences(turn.recap)[1:][-1:]]
    return [_step("n", text, f"{speaker}: {text}") for text in last if cues.has(cues.NEXT, text)]


def _closing_question(turn: Turn) -> Iterator[Quoting]:
    """The question at the end of the last reply, with the options that it offers or what it refers to."""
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
        yield (
            _step(
                "q",
                f"{turn.start}",
                f"{passage.speaker} {'asked, and has no answer' if cues.asks(text) else 'said'}: {text}",
            ),
            quoted,
        )
        return


def _chooses(question: Passage, options: Passage) -> bool:
    """Whether a question asks to choose from the list before it."""
    return cues.has(cues.CHOICE, question.text) or cues.has(cues.OFFERS, _prose(options).rstrip())


def _announced(turns: Sequence[Turn]) -> Iterator[Quoting]:
    """What the last reply lists as remaining. After a turn that only committed, what the reply before it lists."""
    remaining, last = _remaining(turns[-1]), turns[-1]
    if not remaining and len(turns) > 1 and last.commits and not last.edited:
        remaining = [passage for passage in _remaining(turns[-2]) if not cues.has(cues.SHIPPING, passage.text)]
    for passage in remaining[-2:]:
        yield _step("n", passage.text, f"{passage.speaker} said: {_quote([passage])}"), [passage]


def _remaining(turn: Turn) -> list[Passage]:
    found, heading = [], ""
    for passage in turn.passages.items:
        opening = passage.text[:120].partition("\n")[0]
        if passage.block.heading != heading:
            heading = passage.block.heading
            opening = f"{heading}\n{opening}"
        tells = passage.kind == "reply" and not passage.text.endswith(":") and not cues.asks(_prose(passage))
        listed = cues.has(cues.REMAINING, opening) and not cues.has(cues.NOTHING_LEFT, opening)
        closes = passage.place >= passage.blocks - 2
        if tells and (listed or (closes and cues.has(cues.PENDING, _prose(passage)))):
            found.append(passage)
    return found


def _prose(passage: Passage) -> str:
    """All of a paragraph, or the lead-in of a list or table."""
    return _FIRST_ITEM.split(passage.block.text, 1)[0]


def _quote(passages: Sequence[Passage], heading: bool = True) -> str:
    befores = [None if heading else passages[0], *passages]
    pairs = zip(passages, befores, strict=False)
    return "\n".join(passage.quoted(shortened(passage.block, _LIST_BYTES), before) for passage, before in pairs)


def _deferred(turns: Sequence[Turn]) -> Iterator[Item]:
    for number in range(len(turns))[-_DEFERRED_TURNS:]:
        for text in turns[number].put_off:
            if not _done(text, turns[number + 1 :]):
                yield _step("d", text, f"Put off by the user: «{one_line(text, _SENTENCE_BYTES)}»")
