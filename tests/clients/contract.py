"""What every adapter must do. To run it, subclass `AdapterContract` and give a `new_session` fixture.

`new_session(id)` begins a stored session in `project.root`, in the client's usual home, and returns an object with:

- `ref`: its SessionRef
- `turn(prompt, reply)`: stores a whole turn, dated now
- `turn_in_pieces(prompt, reply)`: the same as a generator, which yields wherever a reader could find it half written
- `fork()`: a new session that continues this one
- `rewrite()`: stores the same turns anew, in other bytes or rows
- `spoil()`: stores a record of an unknown shape
- `payload(kind)`: the input of a "start", "prompt", "stop" or "end" hook
"""

import json
import uuid
from pathlib import Path

import pytest

from recalld.clients.adapter import Reply, Unreadable, native_id
from recalld.clients.read_ahead import read_ahead
from recalld.clients.registry import adapter_for
from recalld.errors import DaemonError
from recalld.intake import off, pausing
from tests.support.intake import BareProject
from tests.support.sandbox import next_millisecond


def some_id():
    return str(uuid.uuid4())


def discovered(adapter, *roots, home=None):
    """Return the sessions that an adapter finds, having checked that it met no error."""
    errors = []
    found = list(adapter.discover(home or adapter.default_home(), roots, errors))
    assert not errors
    return found


class AdapterContract:
    @pytest.fixture
    def project(self, tmp_path, monkeypatch):
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        return BareProject(tmp_path / "shop", tmp_path / "state")

    @pytest.fixture
    def session(self, new_session):
        session = new_session(some_id())
        session.turn("One", "Done one")
        return session

    def test_a_turn_is_taken_under_its_session_and_client(self, project, session):
        project.take(session.ref)
        assert [(e.kind, e.text, e.session, e.client) for e in project.events()] == [
            ("prompt", "One", session.ref.session, session.ref.client),
            ("reply", "Done one", session.ref.session, session.ref.client),
        ]

    @pytest.mark.parametrize("restart", [False, True])
    def test_split_input_gives_whole_messages_once(self, project, session, restart):
        for _ in session.turn_in_pieces("Zwei 😀", "Done two"):
            project.take(session.ref, restart=restart)
        project.take(session.ref, restart=restart)
        assert project.texts() == ["One", "Done one", "Zwei 😀", "Done two"]

    def test_rereading_adds_no_byte(self, project, session):
        project.take(session.ref)
        before = project.files()
        project.take(session.ref)
        project.take(session.ref, restart=True)
        assert project.files() == before

    def test_the_same_words_in_another_turn_are_kept(self, project, session):
        session.turn("One", "Done one")
        project.take(session.ref)
        assert project.texts() == ["One", "Done one"] * 2

    @pytest.mark.parametrize("restart", [False, True])
    def test_a_rewritten_store_repeats_nothing(self, project, session, restart):
        project.take(session.ref)
        session.rewrite()
        session.turn("Two", "Done two")
        project.take(session.ref, restart=restart)
        assert project.texts() == ["One", "Done one", "Two", "Done two"]

    def test_a_cursor_that_makes_no_sense_starts_over(self, project, session):
        reader = adapter_for(session.ref.client).open(session.ref, str(project.root), {"offset": "x", "novel": []})
        assert [entry.event.text for entry in reader.read(session.ref, 0).entries] == ["One", "Done one"]

    def test_a_fork_adds_only_its_own_turns(self, project, session):
        child = session.fork()
        child.turn("Two", "Done two")
        grandchild = child.fork()
        grandchild.turn("Three", "Done three")
        for each in (session, child, grandchild):
            project.take(each.ref)
        assert [(e.text, e.session) for e in project.events() if e.opens_turn] == [
            ("One", session.ref.session),
            ("Two", child.ref.session),
            ("Three", grandchild.ref.session),
        ]

    def test_ids_that_share_a_prefix_stay_apart(self, project, new_session):
        ids = [f"01234567-89ab-7def-8123-{number:012}" for number in (1, 2)]
        for id in ids:
            session = new_session(id)
            session.turn("Same", "Words")
            project.take(session.ref)
            next_millisecond()
        prompts = [event for event in project.events() if event.opens_turn]
        assert [native_id(event.client, event.session) for event in prompts] == ids
        assert prompts[0].id != prompts[1].id

    def test_a_paused_turn_stays_out_of_the_session_and_its_fork(self, project, session):
        project.take(session.ref)
        next_millisecond()
        pausing.pause(project.store)
        session.turn("Hidden", "Hidden too")
        project.take(session.ref)
        pausing.unpause(project.store)
        next_millisecond()
        fork = session.fork()
        session.turn("Two", "Done two")
        project.take(session.ref, restart=True)
        project.take(fork.ref)
        assert project.texts() == ["One", "Done one", "Two", "Done two"]

    def test_a_turn_with_capture_off_stays_out_of_a_fork(self, project, session):
        def hook(kind, capture):
            next_millisecond()
            event = adapter_for(session.ref.client).parse_hook(session.payload(kind))
            off.note_hook(project.home, session.ref, event, capture=capture)

        hook("prompt", capture=False)
        session.turn("Hidden", "Hidden too")
        hook("stop", capture=False)
        hook("prompt", capture=True)
        session.turn("Two", "Done two")
        project.take(session.fork().ref)
        project.take(session.ref)
        assert project.texts() == ["One", "Done one", "Two", "Done two"]

    def test_a_private_word_stays_out_after_a_restart(self, project, session):
        session.turn("Write to <private>Mr Zorblat</private>", "Written")
        project.take(session.ref)
        session.turn("And?", "Zorblat agrees")
        project.take(session.ref, restart=True)
        assert project.texts()[2:] == ["Write to [private]", "Written", "And?", "[private] agrees"]

    def test_an_unknown_record_is_counted_and_the_rest_is_taken(self, project, session):
        session.spoil()
        session.turn("Two", "Done two")
        project.take(session.ref)
        assert (len(project.texts()), project.intake.skipped.total()) == (4, 1)

    def test_reading_ahead_gives_the_same(self, project, session):
        project.take(session.ref)
        session.turn("Two", "Done two")
        done = [project.intake.take(read) for read in read_ahead([project.intake.plan(session.ref, project.root)])]
        session.turn("Three", "Done three")
        project.take(session.ref)
        assert done[-1]
        assert project.texts() == ["One", "Done one", "Two", "Done two", "Three", "Done three"]

    def test_a_session_is_discovered_and_watched(self, project, session):
        adapter = adapter_for(session.ref.client)
        [past] = discovered(adapter, project.root)
        assert (past.session, past.directory) == (session.ref.session, str(project.root))
        before = [Path(path).read_bytes() for path in adapter.watch_paths(past.ref)]
        session.turn("Two", "Done two")
        assert [Path(path).read_bytes() for path in adapter.watch_paths(past.ref)] != before

    def test_a_foreign_file_is_refused_by_name(self, session, tmp_path):
        (tmp_path / "photo.png").write_bytes(b"\x89PNG\n\0")
        with pytest.raises(Unreadable, match=r"photo\.png"):
            adapter_for(session.ref.client).describe(tmp_path / "photo.png")

    @pytest.mark.parametrize("kind", ["start", "prompt", "stop", "end"])
    def test_hooks_name_their_session(self, project, session, kind):
        hook = adapter_for(session.ref.client).parse_hook(session.payload(kind))
        assert (hook.kind, hook.session, hook.directory) == (kind, session.ref.session, str(project.root))

    @pytest.mark.parametrize("payload", [b"", b"[]", b"{}", b"\xff", b"[" * 100_000], ids=len)
    def test_a_bad_payload_is_refused(self, session, payload):
        with pytest.raises(DaemonError):
            adapter_for(session.ref.client).parse_hook(payload)

    def test_a_reply_carries_its_context_and_an_empty_one_prints_nothing(self, session):
        adapter = adapter_for(session.ref.client)
        assert "The hand-off" in json.dumps(adapter.format_reply("start", Reply(context="The hand-off")))
        assert adapter.format_reply("stop", Reply()) == {}
