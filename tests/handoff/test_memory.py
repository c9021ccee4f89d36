"""The hand-off depends on the history alone, and its cost on none of the older part."""

import random
from collections import defaultdict
from typing import get_args

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recalld.events import NOTES, Event, EventKind
from recalld.handoff.memory import Memory
from recalld.handoff.open_work import TURNS_ON_PAGE
from recalld.handoff.page import BUDGET
from recalld.handoff.surroundings import Surroundings

HERE = Surroundings("shop", "main")
THINGS = ["cart", "invoice", "Postgres", "SQLite", "coupon", "courier", "search index", "tax table", "キャッシュ"]
PHRASES = {
    "prompt": [
        "Add the {} to the {}",
        "Use {}",
        "no, {} after all",
        "Never touch the {}",
        "You can touch the {} now",
        "ok",
    ],
    "reply": ["The {} now reads from the {} because it was slow.", "Next steps:\n- Test the {}", "Shall I fix the {}?"],
    "run": ["pytest", "ruff check", "./load {}"],
    "edit": ["src/{}.py"],
    "task": ["Move the {} to the {}"],
    "commit": ["Fix the {}"],
    "interrupt": [""],
}
STATUSES = {"run": ["ok", "failed"], "task": ["pending", "completed"]}


def invented_history(rng):
    history = {NOTES: [Event("note", 5, "Staging is shared", ref="a", session=NOTES)]}
    for number in range(rng.randint(1, 18)):
        session, at, branch = f"s{number}", rng.randrange(10**6, 10**8), rng.choice(["main", "main", "side"])
        history[session] = []
        for kind in rng.choices(list(PHRASES), [4, 4, 2, 3, 1, 1, 0.3], k=rng.randint(1, 60)):
            at += rng.randrange(-1000, 10**6)
            text = rng.choice(PHRASES[kind]).format(*rng.sample(THINGS, 2))
            status, ref = rng.choice(STATUSES.get(kind, [""])), str(rng.randrange(40))
            history[session].append(Event(kind, at, text, status, ref, "", session, branch))
    return history


def remembering(history, load=None):
    memory = Memory(load or (lambda session: history.get(session, [])), len)
    for session, events in history.items():
        memory.extend(session, events)
    return memory


def all_kinds(memory):
    return memory.handoff(HERE), memory.after_compaction("s0", HERE), memory.since("s0", HERE)


@pytest.mark.parametrize("seed", range(12))
def test_order_chunking_and_warmth_change_nothing(seed):
    rng = random.Random(seed)
    history = invented_history(rng)
    expected = all_kinds(remembering(history))

    so_far = defaultdict(list)
    memory = Memory(so_far.__getitem__, len)
    while waiting := [session for session, events in history.items() if len(so_far[session]) < len(events)]:
        session = rng.choice(waiting)
        events = history[session][len(so_far[session]) :][: rng.randint(1, 20)]
        so_far[session] += events
        memory.extend(session, events)
        match rng.randrange(8):
            case 0:
                memory = Memory(so_far.__getitem__, len, filter(None, map(memory.digest, list(so_far))))
            case 1:
                memory.drop(session)
                memory.extend(session, so_far[session])
            case 2 | 3:
                memory.handoff(HERE)
    assert all_kinds(memory) == expected


def test_a_dropped_session_leaves_nothing():
    history = invented_history(random.Random(3))
    memory = remembering(history)
    before = all_kinds(memory)
    history["new"] = [Event("prompt", 10**9, "Never feed the walrus", session="new")]
    memory.extend("new", history["new"])
    assert "walrus" in memory.handoff(HERE).markdown
    memory.drop("new")
    assert all_kinds(memory) == before
    assert memory.digest("new") is None


def test_of_sessions_that_ended_together_the_later_to_start_leads():
    def session(start, goal):
        return [Event("prompt", start, goal), Event("edit", 50, "a.py"), Event("reply", 90, "It is drawn.")]

    late, early = session(20, "Add the weekly sales chart"), session(10, "Translate the receipt footer")
    for history in ({"a": late, "b": early}, {"a": early, "b": late}):
        assert remembering(history).handoff(HERE).headline == "Add the weekly sales chart"


def chart_session(number):
    at, session = 10**12 + number * 10**8, f"s{number:04}"
    steps = [("prompt", f"Add chart c{number:04} to the dashboard"), ("edit", "charts.py"), ("reply", "It is drawn.")]
    return session, [Event(kind, at + step, text, session=session) for step, (kind, text) in enumerate(steps)]


def test_a_thousand_sessions_give_the_same_page_and_few_are_loaded():
    long, short = dict(map(chart_session, range(1000))), dict(map(chart_session, range(970, 1000)))
    warm, loaded = remembering(long), []
    cold = Memory(lambda session: loaded.append(session) or long.get(session, []), len, map(warm.digest, long))
    assert cold.handoff(HERE).markdown == remembering(short).handoff(HERE).markdown
    assert len(set(loaded)) <= TURNS_ON_PAGE + 1


def test_a_digest_does_not_grow_with_its_session():
    def digest(turns):
        steps = [
            ("prompt", "Never touch t{0:04}"),
            ("edit", "f{0:04}.py"),
            ("run", "./r{0:04}"),
            ("reply", "Fixed t{0:04}."),
        ]
        events = [Event(kind, 10**12 + n, text.format(n)) for n in range(turns) for kind, text in steps]
        return msgspec.msgpack.encode(remembering({"s": events}).digest("s"))

    assert len(digest(1000)) <= len(digest(200)) + 16


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.builds(
            Event,
            kind=st.sampled_from(get_args(EventKind)),
            at=st.integers(0, 2**47),
            text=st.text() | st.text(" \n`#*-|:.?1a«界\x1b"),
            status=st.sampled_from(["", "ok", "failed", "approved", "pending", "compact"]),
            detail=st.text(max_size=9),
            branch=st.text(max_size=3),
        ),
        min_size=1,
    )
)
def test_any_events_make_a_printable_page(events):
    handoff = remembering({"s": events}).handoff(HERE)
    assert handoff is None or len(handoff.markdown.encode()) <= BUDGET
    assert handoff is None or not any(ord(letter) < 32 for letter in handoff.markdown.replace("\n", ""))
