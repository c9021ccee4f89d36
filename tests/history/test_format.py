from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from recalld.events import Event, EventKind
from recalld.history.catalog import Catalog
from recalld.history.erase import Eraser
from recalld.history.legacy import sessions_starting
from recalld.history.parse import parse
from recalld.history.render import render, title

AWKWARD = [
    *"\n\r\0\u2028\ud83d\udc00\ufeff\x1b\x85⏎` >&#;=\t",
    "```",
    "-->",
    "&#xA;",
    "<!-- detail -->",
    "<!-- prompt 2026-01-01T00:00:00.000Z -->",
    "\n## Session 12345678 — 2026-01-01 00:00\n",
    "<!-- recall/1 session=other -->",
    "\n**You:** hi",
    "\n>>>>>>> theirs",
]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=5).map("".join)
EVENTS = st.lists(
    st.builds(
        Event,
        kind=st.sampled_from(get_args(EventKind)),
        at=st.integers(1, 4_000_000_000_000),
        text=TEXT,
        status=TEXT,
        ref=TEXT,
        detail=TEXT,
        session=st.sampled_from(["one", "two"]) | TEXT.filter(bool),
        branch=st.just("main") | TEXT,
        headless=st.booleans(),
        client=st.sampled_from(["claude", "opencode"]) | TEXT,
        redated=st.booleans(),
    ),
    max_size=5,
)


@given(EVENTS)
@settings(max_examples=300)
def test_parse_undoes_render(events):
    text = (title("shop") + render(events)).encode().decode()
    assert parse(text) == events
    assert parse("\ufeff" + text.replace("\n", "\r\n")) == events


@given(EVENTS, st.integers(0, 5))
def test_appending_in_parts_gives_the_same_bytes_and_the_catalog_finds_each_session(events, cut):
    catalog, data = Catalog(), b""
    for part in (events[:cut], events[cut:]):
        added = render(part, catalog.marker, catalog.ending == b"\n\n").encode()
        catalog.feed(added)
        data += added
    assert data == render(events).encode()
    assert catalog.extents.keys() == {event.session for event in events}
    for session, entry in catalog.extents.items():
        own = [event for event in events if event.session == session]
        assert parse(b"".join(data[start:end] for start, end in entry.spans).decode()) == own
        assert (entry.start, entry.end) == (min(event.at for event in own), max(event.at for event in own))


@given(EVENTS, TEXT, st.integers(0, 600), st.integers(0, 40))
def test_damage_costs_nothing_written_after_it(events, noise, start, length):
    text = render(events)
    last = Event("prompt", 5, "Still here", session="last")
    damaged = f"{text[:start]}{noise}{text[start + length :]}\n{render([last])}"
    catalog = Catalog()
    catalog.feed(damaged.encode(errors="replace"))
    assert parse(damaged)[-1] == last
    assert catalog.session == "last"


def test_text_puts_no_control_character_in_the_file():
    assert render([Event("reply", 1, "\x1b[2J\x07\x9b", session="s")]).replace("\n", "").isprintable()


def test_erasing_spares_the_markers():
    events = [
        Event("prompt", 1, "The Prompt\nsession <!-- x", session="s", branch="prompt"),
        Event("run", 2, "echo prompt\nsession", "ok", session="s", branch="prompt"),
    ]
    text = render(events)
    assert [event.text for event in parse(Eraser("prompt  session").erase(text))] == [
        "The [forgotten] <!-- x",
        "echo [forgotten]",
    ]
    assert [(event.kind, event.branch) for event in parse(Eraser("prompt").erase(text))] == [
        ("prompt", "[forgotten]"),
        ("run", "[forgotten]"),
    ]
    assert parse(Eraser("<!-- x").erase(text))[0].text == "The Prompt\nsession [forgotten]"


def test_replies_carry_their_agents_name():
    text = render([Event("reply", 1, "Hi", session="s", client=name) for name in ("claude", "codex", "opencode")])
    assert [line.split()[0] for line in text.splitlines() if line.startswith("**")] == [
        "**Claude**",
        "**Codex**",
        "**OpenCode**",
    ]


def test_the_original_plugins_short_id_and_the_full_one_name_one_session():
    names = ["12345678", "12345678-aa", "1234ffff-bb"]
    assert sessions_starting(names, "12345") == sessions_starting(names, "12345678-aa") == [names[:2]]
    assert sessions_starting(names, "1234") == [names[:2], names[2:]]
    assert sessions_starting(names, "9") == []


def test_texts_and_details_of_several_lines_are_parsed_whole():
    events = [Event("prompt", 1000, "One\n\nTwo", session="s"), Event("run", 2000, "make", "failed", "", "A\nB", "s")]
    assert parse(render(events)) == events
