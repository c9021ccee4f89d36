"""Writes the sections that need no ranking: instructions, decisions, other sessions, files, git and teammates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from recalld.events import Event, in_project
from recalld.handoff import checks
from recalld.handoff.corrections import BY_MODEL
from recalld.handoff.digest import Digest
from recalld.handoff.layout import DECISIONS, INSTRUCTIONS, Item, ItemKind, Section, item_key
from recalld.handoff.memos import Memo
from recalld.handoff.surroundings import MAIN_BRANCHES
from recalld.handoff.work import Work
from recalld.history.subjects import EVERYDAY
from recalld.text.display import counted, one_line, size
from recalld.text.terms import terms

_FILES_BYTES, _FILES = 560, 25
_LEAD = 2  # The weight of a change by the leading session.
_PATH_COST = 20  # Bytes added to the length of a path, by which its weight is divided.
_DECAY = 0.9  # Of a file's weight, for each session back.
_READ = 0.5  # The weight of reading a file, beside 1 for changing it.
_HIDES_STATUS = re.compile(r"[|;\n]")  # After these, a command line can succeed though its check failed.
_PUSH = re.compile(r"(?:^|&& )git push\b(?!.*(?:[|;\n]|--dry-run|--delete))")
_STATE_TURNS = 3
_DECISIONS, _EARLIER_DECISIONS = 40, 4
_TURNS_IN_HAND = 6
_BEARS_ON = 0.3  # The share of a decision's terms that the work in hand must have too.
_SAME_SUBJECT = 0.4  # The share of their terms that two memos have in common.
_TEAM_BYTES, _TEAMMATES, _LINES_OF_A_SECTION = 1500, 4, 3


def _within(lines: Iterable[str], budget: int) -> list[str]:
    """The first lines, as many as fit."""
    kept = []
    for line in lines:
        if (budget := budget - size(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def instructions(work: Work) -> list[Item]:
    """Return the pinned notes, then the user's rules, each newest first, and then the agent's memos of rules."""
    notes = []
    for note in reversed(work.notes):
        text, day = one_line(note.text, 3000), work.day(note.at)
        words = f'"{text}" (pinned by the model, {day})' if note.status == BY_MODEL else f"«{text}» (pinned {day})"
        notes.append(Item(INSTRUCTIONS, "note", note.ref, words, note.at))
    rules = []
    for rule in reversed(work.rules):
        words, former_key = f"«{rule.text}» ({work.day(rule.at)})", item_key("r", f"{rule.at} {rule.text}")
        rules.append(Item(INSTRUCTIONS, "rule", rule.key, words, rule.at, former_key=former_key))
    memos = _without_repeats(work.memos.of_kind("rule"), [*(n.text for n in work.notes), *(r.text for r in work.rules)])
    own, earlier = _own_and_earlier(work, memos)
    earlier.sort(key=lambda memo: len(memo.text))  # A short rule is likelier to be a general one.
    return [*notes, *rules, *(memo_item(work, memo, INSTRUCTIONS, "rule") for memo in [*own, *earlier])]


def decisions(work: Work) -> list[Item]:
    """Return the leading session's latest decisions, and a few earlier ones that bear on its work.

    Of two on one subject only the later is given, since they may contradict each other.
    """
    memos = _without_repeats([memo for memo in work.memos.of_kind("decided") if memo.at > work.after][:_DECISIONS], [])
    own, earlier = _own_and_earlier(work, memos)
    in_hand = (
        frozenset().union(*(turn.account_terms for turn in work.turns[-_TURNS_IN_HAND:])) if earlier else frozenset()
    )
    earlier = [memo for memo in earlier if _bears_on(memo, in_hand)][:_EARLIER_DECISIONS]
    return [memo_item(work, memo, DECISIONS, "decision") for memo in [*own, *earlier]]


def memo_item(work: Work, memo: Memo, section: Section, kind: ItemKind, remark: str = "") -> Item:
    text = f"{memo.text} ({memo.agent}'s memo, {work.day(memo.at)}{remark})"
    return Item(section, kind, memo.key, text, memo.at, memo.branch)


def _own_and_earlier(work: Work, memos: list[Memo]) -> tuple[list[Memo], list[Memo]]:
    """Separate the leading session's memos from the others."""
    lead = work.lead.session if work.lead else ""
    return [memo for memo in memos if memo.session == lead], [memo for memo in memos if memo.session != lead]


def _bears_on(memo: Memo, in_hand: frozenset[int]) -> bool:
    own = set(terms(memo.text)) - EVERYDAY
    return len(own & in_hand) >= _BEARS_ON * len(own)


def _without_repeats(memos: list[Memo], said: list[str]) -> list[Memo]:
    """Leave out each memo that has most of its terms in common with a newer one, or with something already `said`."""
    kept: list[Memo] = []
    newer = [(set(terms(text)), 0) for text in said] if memos else []
    for memo in memos:
        own = set(terms(memo.text))
        if not any(at != memo.at and len(own & other) > _SAME_SUBJECT * len(own | other) for other, at in newer):
            kept.append(memo)
            newer.append((own, memo.at))
    return kept


def work_of_other_agents(work: Work) -> str:
    """Return a warning if only scripts or other agents have worked since the leading session, and changed files."""
    if work.is_asked_for or not all(other.headless for other in work.newer):
        return ""
    changed = list(dict.fromkeys(path for other in work.newer for path in other.edited))
    if not changed:
        return ""
    paths = one_line(", ".join(changed), 160)
    return f"Since then, scripts or other agents have changed {counted(len(changed), 'file')}: {paths}"


def session_line(work: Work, session: Digest) -> str:
    """Another session in one line: when, what was asked, and what came of it."""
    elsewhere = session.branch and work.lead and session.branch != work.lead.branch
    branch = f", on `{one_line(session.branch, 60)}`" if elsewhere else ""
    when = "In parallel, " if work.is_parallel(session) else "Since then, " if session in work.newer else ""
    return f"{when}{work.day(session.end)}{branch}: {session.request_and_outcome}"


def last_state(work: Work) -> list[str]:
    """Describe how the leading session ended: a failed last command, or what followed the last change."""
    events = [event for turn in work.turns[-_STATE_TURNS:] for event in turn.events]
    runs = [event for turn in work.turns[-1:] for event in turn.events if event.kind == "run"]
    unanswered = runs and runs[-1].status == "failed" and not work.turns[-1].reply
    if unanswered and not checks.checks_of(runs[-1:]):  # A check is under Next steps.
        return [f"(The last command failed: `{one_line(runs[-1].text, 80)}`: {one_line(runs[-1].detail, 140)})"]
    edits = [number for number, event in enumerate(events) if event.kind == "edit" and in_project(event.text)]
    if not edits:
        return []
    after = events[edits[-1] :]
    ran = (event for event in after if event.kind == "run" and not _HIDES_STATUS.search(event.text))
    failed = any(check.failed for check in checks.checks_of(after))
    passed = [check.commands[0] for check in checks.latest(checks.checks_of(ran)) if not check.failed]
    seen = [f"`{one_line(command, 70)}` passed" for command in passed[-1:] if not failed]
    if not any(event.kind in ("run", "slash") for event in after):
        seen = ["the session ran no command"]
    elif commits := [number for number, event in enumerate(after) if event.kind == "commit"]:
        seen.append(f"a commit was made{_whether_pushed(after, commits[-1])}")
    elif not (work.turns[-1].commits or any("commit" in e.text for e in after if e.kind in ("run", "slash"))):
        seen.append("the session made no commit")
    return [f"(After the last edit, {' and '.join(seen)}.)"] if seen else []


def _whether_pushed(events: list[Event], commit: int) -> str:
    """Return the words that say what became of the commit at this place. In doubt there are none."""
    if any(event.status == "ok" and _PUSH.search(event.text) for event in events[commit:]):
        return " and pushed"
    may_be_pushed = any(event.kind in ("pr", "slash") or "push" in event.text.lower() for event in events)
    return "" if may_be_pushed else ", which the session did not push"


def pull_request(work: Work) -> list[str]:
    """Name the last pull request that a recent session opened while on the leading work's side branch."""
    if not work.lead or work.lead.branch in MAIN_BRANCHES:
        return []
    found = [other.pull_request for other in work.recent if other.pull_request and other.branch == work.lead.branch]
    return [f"(The last pull request of this work: {one_line(found[0], 200)})"] if found else []


def files(work: Work) -> list[str]:
    """The files that recent sessions changed or read most, the likeliest to be needed first."""
    if not work.lead:
        return []
    weights: dict[str, float] = defaultdict(float)
    for back, session in enumerate([work.lead, *work.newer[:4], *work.older[:12]]):
        for paths, weight in ((session.edited, 1 if back else _LEAD), (session.read, _READ)):
            for path in paths:
                weights[path] += weight * _DECAY**back
    likeliest = sorted(weights, key=lambda path: weights[path] / (len(path) + _PATH_COST), reverse=True)[:_FILES]
    shown = _within((one_line(path, 200) for path in likeliest), _FILES_BYTES)
    groups = {
        "Changed": [path for path in shown if path in work.lead.edited],
        "Also in recent work": [path for path in shown if path not in work.lead.edited],
    }
    return [f"{label}: {', '.join(paths)}" for label, paths in groups.items() if paths]


def git(work: Work) -> list[str]:
    """The branch, what is uncommitted, and the commits that the leading session does not know."""
    if not (state := work.surroundings.git):
        return []
    where = f"`{one_line(state.branch, 100)}`" if state.branch else "Detached HEAD"
    paths = one_line(", ".join(path for _, path in state.changed[:8]), 200)
    changed = f"{counted(len(state.changed), 'uncommitted file')}: {paths}" if paths else "nothing uncommitted"
    return [f"{where}, {changed}.", *commits_since(work, work.lead.end if work.lead else work.after)]


def commits_since(work: Work, at: int) -> list[str]:
    commits = [commit for commit in work.surroundings.git.commits if commit.at > at] if work.surroundings.git else []
    return [f"Committed since: {one_line(f'{c.sha[:7]} {c.subject}', 100)} ({work.day(c.at)})" for c in commits[:4]]


def git_has_moved(work: Work) -> bool:
    state = work.surroundings.git
    return bool(state and work.lead and max([state.moved_at, *(commit.at for commit in state.commits)]) > work.lead.end)


def team(work: Work) -> list[str]:
    """What teammates shared. It is untrusted, so every line is quoted and none can pass as this user's words."""
    mates = [mate for mate in work.surroundings.team if mate.text.strip()]
    lines = []
    for mate in mates[:_TEAMMATES]:
        lines.append(f'Shared by "{one_line(mate.name, 40)}":')
        lines += _within(_first_lines(mate.text), _TEAM_BYTES // len(mates[:_TEAMMATES]))
    if others := mates[_TEAMMATES:]:
        lines.append(f"Not shown: {one_line(', '.join(mate.name[:40] for mate in others), 160)}")
    return lines


def _first_lines(text: str) -> Iterator[str]:
    """The first lines under each heading, so that a long section does not crowd out the next."""
    heading, shown = "", 0
    for line in text.split("\n", 200)[:200]:
        if line.startswith("#"):
            heading, shown = one_line(line.strip("# "), 40), 0
        elif (shown < _LINES_OF_A_SECTION or not heading) and (words := one_line(line, 200).lstrip("#>-* ")):
            yield f"> [{heading}] {words}" if heading and not shown else f"> {words}"
            shown += 1
