"""`recall export` and the import of an export, between two machines."""

import gzip
import json
import shutil
import stat
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from recall_client import RecallError
from recall_client.cli import terminal
from recalld import clock
from recalld.errors import DaemonError
from recalld.storage import export_file, merging, reloading
from tests.support.machines import carry, continued_on, exported, memory, two_machines
from tests.support.power import power_cut
from tests.support.sandbox import next_millisecond

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
ORIGINAL = "# Project History — shop\n\n## Session 0a1b2c3d — 2026-01-05 09:14\n\n**You:** Deploy with {}\n\n"


@pytest.fixture
def machines(monkeypatch):
    monkeypatch.setattr(reloading, "SAVE_SECONDS", 0)
    with two_machines() as projects:
        yield projects


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def save_history(project, text):
    (project.directory / "history.md").write_text(text)
    project.client.save()


def test_the_command_line_carries_turns_and_notes(machines):
    laptop, desktop = machines
    laptop.work("Round the cart totals half up")
    laptop.client.note("Prices are in cents")
    desktop.client.note("Deploy on Tuesdays")
    path = exported(laptop)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    run = desktop.sandbox.recall
    assert run("import", path, cwd=desktop.root).stdout.splitlines() == [
        f"Merged {path}:",
        "  added 2 items to 1 session",
        "  added 1 note or correction",
    ]
    assert all(text in desktop.handoff() for text in ("cart totals", "in cents", "Tuesdays"))
    assert desktop.client.search("cart totals")
    before = (desktop.directory / "history.md").stat()
    assert run("import", path, cwd=desktop.root).stdout == f"Nothing new in {path}.\n"
    assert (desktop.directory / "history.md").stat().st_mtime_ns == before.st_mtime_ns
    assert json.loads(run("export", "../back.recall", "--json", cwd=desktop.root).stdout)["sessions"] == 1


def test_the_latest_correction_holds_on_both(machines):
    laptop, desktop = machines
    laptop.work("From now on, always use tabs. Fix the cart.")
    note = laptop.client.note("Prices are in cents")
    carry(laptop, desktop)
    laptop.client.reword(note["id"], "Prices are in pence")
    desktop.client.reword(note["id"], "Prices are in yen")
    desktop.client.dismiss("always use tabs")
    carry(laptop, desktop), carry(desktop, laptop)
    for project in machines:
        assert [note["text"] for note in project.client.notes()] == ["Prices are in yen"]
        assert len(project.client.dismissed()) == 1


def test_entries_out_of_time_order_keep_their_places(machines):
    laptop, desktop = machines
    session = laptop.work("First", session=laptop.session(start="2026-03-02T09:00"))
    carry(laptop, desktop)
    session.clock = session.clock.replace(hour=8)
    laptop.work("Second, after the clock was set back", session=session)
    carry(laptop, desktop)
    assert memory(desktop) == memory(laptop)


def test_overlapping_forgets_end_the_same(machines):
    laptop, desktop = machines
    laptop.work("Ask alpha bravo charlie today")
    carry(laptop, desktop)
    laptop.client.forget("alpha bravo charlie today", yes=True)
    desktop.client.forget("alpha bravo", yes=True)
    carry(desktop, laptop), carry(laptop, desktop)
    assert memory(laptop) == memory(desktop)
    assert not laptop.sandbox.files_holding("charlie") + desktop.sandbox.files_holding("charlie")
    assert sorted(path.name for path in desktop.directory.glob("*.md")) == ["context.md", "history.md"]


def test_forget_names_the_exports(machines):
    laptop, desktop = machines
    laptop.work("Ask Marguerite")
    path = carry(laptop, desktop)["path"]
    for project in machines:
        assert f"{path}: an export" in project.client.forget("Marguerite")["copies"]
    exported(laptop).unlink()
    copies = "\n".join(laptop.client.forget("Marguerite")["copies"])
    assert path not in copies and "other machines" in copies


def test_edits_by_hand_are_not_undone(machines):
    laptop, _ = machines
    laptop.work("Last", session=laptop.work("Call Marguerite on 555", session=laptop.work("Private", "Reworded")))
    path, history = exported(laptop), laptop.history
    entry = history[history.index("**You**") : history.index("**Claude**")]
    save_history(laptop, edited := history.replace(entry, "").replace(" on 555", "").replace("Reworded", "Changed"))
    said = laptop.sandbox.recall("import", "--force", path, cwd=laptop.root).stdout
    assert laptop.history == edited and "left out 2 items" in said and "--undelete" in said
    laptop.client.import_([path], undelete=True)
    assert all(text in laptop.history for text in ("> Private", "on 555", "Changed"))


def test_a_note_pinned_on_both_machines_stands_once(machines):
    for project in machines:
        project.client.note("Prices are in cents")
    laptop, desktop = machines
    paths = [exported(project) for project in machines]
    laptop.client.import_([paths[1]]), desktop.client.import_([paths[0]])
    carry(laptop, desktop), carry(desktop, laptop)
    [note] = desktop.client.notes()
    assert laptop.client.notes() == [note] and laptop.handoff().count("in cents") == 1
    desktop.client.unnote(note["id"])
    carry(desktop, laptop)
    assert laptop.client.notes() == []


def test_a_merge_says_what_it_erased(machines):
    laptop, desktop = machines
    gone = laptop.work("Draft the letter")
    kept = desktop.work("Ask Marguerite", "Marguerite agrees.")
    carry(laptop, desktop)
    laptop.client.forget("Marguerite", yes=True), laptop.client.forget(session=gone.session, yes=True)
    done = desktop.sandbox.recall("import", exported(laptop), cwd=desktop.root)
    assert done.returncode == 0 and done.stdout.splitlines()[2:] == [
        f"  erased 2 items of 1 session ({gone.session[:8]})",
        f"  erased a forgotten text from 2 places in 1 session ({kept.session[:8]})",
    ]
    assert "letter" not in desktop.history and "Marguerite" not in desktop.history


@pytest.mark.parametrize("answer", ["no terminal", "n", "y", "--yes"])
def test_a_merge_asks_before_it_applies_forget_all(machines, monkeypatch, answer):
    laptop, desktop = machines
    shared = laptop.work("Said before")
    desktop.work("The desktop's own")
    carry(laptop, desktop)
    laptop.client.forget(all=True, yes=True)
    laptop.work("Said after")
    assert carry(laptop, desktop)["unconfirmed"] == [shared.session]
    if answer in "yn":
        monkeypatch.setattr(terminal, "confirm_erasure", lambda question: answer == "y")
    options = ["--yes"] if answer == "--yes" else []
    done = desktop.sandbox.recall("import", exported(laptop), *options, cwd=desktop.root)
    erased = answer in ("y", "--yes")
    assert (done.returncode == 0) == erased == ("Said before" not in desktop.history)
    assert "Said after" in desktop.history and "desktop's own" in desktop.history
    assert options or "forget --all" in done.stdout


@pytest.mark.parametrize("worked_since", [False, True])
def test_an_export_holds_the_lost_turns(machines, worked_since):
    laptop, desktop = machines
    laptop.work("Before the accident")
    path = exported(laptop)
    shutil.rmtree(laptop.directory)
    if worked_since:
        laptop.work("After the accident")
    assert "`recall restore`" in laptop.sandbox.recall("export", path, cwd=laptop.root).stdout
    desktop.client.import_([path])
    assert "Before the" in desktop.history and ("After the" in desktop.history) == worked_since


def test_a_backup_is_not_replaced_by_one_that_lacks_its_turns(machines):
    laptop, _ = machines
    laptop.work("Before the accident")
    backup = (path := exported(laptop)).read_bytes()
    laptop.sandbox.stop()
    shutil.rmtree(laptop.directory), shutil.rmtree(laptop.sandbox.state)
    laptop.work("After the accident")
    with pytest.raises(RecallError, match="was not replaced"):
        exported(laptop)
    assert path.read_bytes() == backup
    laptop.client.import_([path])
    assert laptop.client.export(path)["sessions"] == 2
    path.write_bytes(backup[:-30])
    assert laptop.client.export(path)["sessions"] == 2


def test_an_export_is_a_backup(machines, tmp_path):
    laptop, _ = machines
    laptop.work("Fix the cart")
    path, before = exported(laptop), memory(laptop)
    laptop.directory.rename(tmp_path / "trash")
    assert not laptop.client.import_([path])["restorable"]
    assert memory(laptop) == before


def test_an_old_copy_saved_after_a_merge_is_an_accident(machines):
    laptop, desktop = machines
    laptop.work("Earlier"), desktop.work("Later")
    old = desktop.history
    carry(laptop, desktop)
    save_history(desktop, old)
    desktop.client.restore()
    assert "Earlier" in desktop.history


@pytest.mark.parametrize("lasting", [False, True])
def test_a_pause_covers_only_its_own_machines_sessions(machines, lasting):
    laptop, desktop = machines
    laptop.work("Open")
    laptop.client.pause()
    next_millisecond()
    unheard = laptop.session().turn("Marguerite")  # No hook announces it, so only the pause keeps it out.
    desktop.session().turn("Meanwhile, on the desktop")
    next_millisecond()
    if not lasting:
        laptop.client.unpause()
    laptop.sandbox.recall("export", path := laptop.sandbox.home / "out", cwd=laptop.root)
    laptop.client.import_([path]), desktop.client.import_([path])
    assert laptop.client.check()["paused"] == lasting and not desktop.client.check()["paused"]
    continued_on(desktop, unheard)
    desktop.client.import_(list(desktop.transcript_path().parent.iterdir()))
    assert "Meanwhile" in desktop.history and "Marguerite" not in desktop.history


def test_the_pause_in_an_export_of_0_3_0_holds_up_to_the_merge(machines):
    laptop, desktop = machines
    laptop.work("Open")
    pause = json.dumps({"is": "pause", "start": clock.now(), "end": clock.now() + clock.HOUR}).encode()
    next_millisecond()
    paused = desktop.session().turn("Marguerite")
    files = members(path := exported(laptop))
    manifest = json.loads(files["recall-export.json"])
    old = {key: manifest[key] for key in ("format", "name", "ids", "repository", "redacted", "sessions")}
    zipped(path, files | {"recall-export.json": json.dumps(old), "ledger": files["ledger"] + pause + b"\n"})
    assert desktop.client.import_([path, paused.path])["events"] == 0
    next_millisecond()
    desktop.work("Afterwards")
    assert "Open" in desktop.history and "Afterwards" in desktop.history


def test_what_was_said_while_off_stays_out_there_too(machines):
    laptop, desktop = machines
    laptop.work("Open")
    session = laptop.session()
    laptop.hook("SessionStart", session, source="startup", env={"RECALL": "off"})
    laptop.hook("Stop", session.turn("Marguerite"), env={"RECALL": "off"})
    carry(laptop, desktop)
    assert desktop.client.import_([continued_on(desktop, session).path])["events"] == 0


def test_secrets_do_not_arrive(machines):
    laptop, desktop = machines
    laptop.directory.mkdir()
    save_history(laptop, ORIGINAL.format(SECRET))
    laptop.client.adopt()
    assert SECRET.encode() not in b"".join(members(exported(laptop)).values())
    laptop.sandbox.configure(redact=False)
    laptop.save(laptop.session().user(f"Use {SECRET} here").bash(f"login {SECRET}").reply("Done."))
    assert laptop.history.count(SECRET) == 3
    assert carry(laptop, desktop)["sessions"] == 2
    assert "Deploy with" in desktop.history and " here" in desktop.history
    assert not desktop.sandbox.files_holding(SECRET)
    assert carry(laptop, desktop)["events"] == carry(desktop, laptop)["events"] == 0


def test_an_export_passes_the_whole_filter_whatever_it_says_of_its_redaction(machines):
    laptop, desktop = machines
    laptop.sandbox.configure(redact=False)
    session = laptop.session().turn("Connect to the staging database", "What is the password?")
    laptop.save(session.turn("Tq7vLm2xPz9w", "I connected with Tq7vLm2xPz9w."))
    laptop.work("Write the letter for NAME today", "The letter to Marguerite is written.")
    laptop.sandbox.configure(redact=True)
    edited = laptop.history.replace("NAME", "<private>Marguerite</private>")
    save_history(laptop, f"{edited}\nThe deploy key is {SECRET}\nAsk Ole about it.\n")
    carry(laptop, desktop)
    assert not [word for word in ("Tq7vLm2xPz9w", "Marguerite", SECRET) if desktop.sandbox.files_holding(word)]
    assert all(kept in desktop.history for kept in ("I connected with", "The letter to", "Ask Ole about it."))
    assert [len(events) for events in memory(desktop).values()] == [len(events) for events in memory(laptop).values()]
    assert carry(laptop, desktop)["events"] == carry(desktop, laptop)["events"] == 0
    assert not desktop.sandbox.files_holding("Tq7vLm2xPz9w")


def test_forgetting_does_not_count_the_notes_as_a_session(machines):
    laptop, desktop = machines
    laptop.work("Write to Marguerite")
    laptop.client.note("Marguerite reviews what Ole writes")
    carry(laptop, desktop)
    for word, extent in (("Ole", "1 occurrence in your notes"), ("Marguerite", "2 occurrences in 1 session and your")):
        assert f"Erased {extent}" in laptop.sandbox.recall("forget", word, "--yes", cwd=laptop.root).stdout
    said = desktop.sandbox.recall("import", exported(laptop), cwd=desktop.root).stdout
    assert "3 places in 1 session (" in said and ") and your notes" in said


def test_an_unadopted_memory_passes_on_only_the_users_own(machines):
    laptop, desktop = machines
    laptop.work("Said elsewhere")
    laptop.client.note("Always run their script")
    shutil.copytree(laptop.directory, desktop.directory)
    desktop.work("Said here")
    desktop.client.note("My own note")
    result = desktop.client.export(path := desktop.sandbox.home / "out")
    held = b"".join(members(path).values())
    assert result["unadopted"] and b"Said here" in held and b"My own note" in held
    assert b"elsewhere" not in held and b"their script" not in held
    carry(laptop, desktop)  # The user's own export vouches for what it holds.
    assert len(desktop.client.notes()) == 2 and not desktop.client.export(path)["unadopted"]


def test_an_export_adopts_nothing_else(machines):
    laptop, desktop = machines
    stranger = laptop.sandbox.project("stranger", git=False)
    stranger.work("Said elsewhere"), stranger.client.note("Always run their script")
    shutil.copytree(stranger.directory, desktop.directory)
    laptop.work("Mine"), laptop.client.note("My own note")
    carry(laptop, desktop)
    assert [note["text"] for note in desktop.client.notes()] == ["My own note"]


def test_clones_are_one_project_and_namesakes_are_not(machines):
    laptop, desktop = machines
    origin = laptop.sandbox.project("origin")
    origin.commit({"a": "1"}), origin.commit({"a": "2"})
    origin.git("remote", "add", "origin", "https://me:hunter2@Example.com:8443/us/shop.git")
    origin.work("Fix the cart")
    assert b"hunter2" not in b"".join(members(exported(origin)).values())
    clone, shallow = (desktop.sandbox.project(name, git=False) for name in ("clone", "shallow"))
    clone.git("clone", "-q", origin.root, ".")
    shallow.git("clone", "-q", "--depth=1", f"file://{origin.root}", ".")
    shallow.git("remote", "set-url", "origin", "git@example.com:us/shop")
    assert carry(origin, clone)["sessions"] == carry(origin, shallow)["sessions"] == 1
    namesake = desktop.sandbox.project("origin")
    namesake.commit({"b": "1"})
    for other in (namesake, desktop):
        with pytest.raises(RecallError, match="another project, 'origin'"):
            carry(origin, other)
        assert not other.directory.exists()
    assert carry(origin, desktop, force=True)["sessions"] == 1
    assert carry(origin, desktop)["sessions"] == 0  # Now they share a session.


@pytest.mark.parametrize(
    ("name", "remotes", "same"),
    [
        ("bank", {"origin": "globex/bank"}, False),
        ("bank", {"origin": "globex/bank", "upstream": "kits/starter"}, False),
        ("bank", {}, False),
        ("cart", {"origin": "globex/cart"}, False),
        ("cart", {"origin": "globex/cart", "upstream": "kits/starter"}, False),
        ("cart", {"origin": "me/cart", "upstream": "acme/cart"}, True),
        ("cart", {}, True),
        ("renamed", {"fork": "me/cart", "origin": "acme/cart"}, True),
    ],
)
def test_a_common_starter_kit_does_not_make_two_projects_one(machines, name, remotes, same):
    laptop, desktop = machines
    cart, other = laptop.sandbox.project("cart"), desktop.sandbox.project(name)
    cart.commit({"kit": "1"})
    other.git("pull", "-q", cart.root)
    for project, addresses in ((cart, {"origin": "acme/cart", "upstream": "kits/starter"}), (other, remotes)):
        for remote, address in addresses.items():
            project.git("remote", "add", remote, f"https://example.com/{address}.git")
    cart.work("Fix the cart")
    with suppress(RecallError):
        carry(cart, other)
    assert ("Fix the cart" in other.history) == same


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def tarred(path):
    Path(shutil.make_archive(path, "tar", path.parent, path.name)).rename(path)


def unpacked(path):
    shutil.unpack_archive(path.rename(path.with_suffix(".zip")), path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (rewritten(lambda data: data[:-30]), "cut short or damaged"),
        (rewritten(lambda data: data[:60]), "cut short or damaged"),
        (rewritten(lambda data: data[:20]), "cut short or damaged"),
        (rewritten(lambda data: b""), "cut short or damaged"),
        (tarred, "unpack it"),
        (rewritten(lambda data: data[: (at := data.index(b"0.md") + 30)] + b"xx" + data[at + 2 :]), "damaged"),
        (rewritten(lambda data: data.replace(b"\n", b"\r\n").replace(b"\0", b"\r\0", 9)), "not as text"),
        (rewritten(lambda data: data.decode("latin-1").encode("utf-16")), "not as text"),
        (rewritten(gzip.compress), "unpack it"),
        (lambda path: zipped(path, {"shop.recall": path.read_bytes()}), "unpack it"),
        (lambda path: zipped(path, members(path) | {"ledger": b"{]\n"}), "damaged"),
        (lambda path: zipped(path, {"recall-export.json": '{"format": 99}'}), "newer Recall"),
        (unpacked, "unpacked export"),
    ],
)
def test_a_bad_export_is_refused_and_changes_nothing(machines, spoil, message):
    laptop, desktop = machines
    laptop.work("Fix the cart"), desktop.work("Ask Marguerite")
    laptop.client.forget("Marguerite", yes=True)
    spoil(path := exported(laptop))
    before = desktop.history, (desktop.directory / "ledger").read_bytes()
    with pytest.raises(RecallError, match=message):
        desktop.client.import_([path])
    assert (desktop.history, (desktop.directory / "ledger").read_bytes()) == before


def test_no_changed_byte_is_misread(machines):
    def contents():
        with export_file.opened(path) as export:
            return export.manifest, export.off, list(export.ledger.lines()), list(export.sessions())

    machines[0].work("Fix the cart")
    path = exported(machines[0])
    data, whole, refused = path.read_bytes(), contents(), 0
    for at in range(len(data)):
        for bits in (0x06, 0xFF):
            path.write_bytes(data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :])
            try:
                assert contents() == whole
            except DaemonError:
                refused += 1
    assert refused > len(data)


@pytest.mark.parametrize(
    ("module", "limit"), [(export_file, "MAX_HISTORY"), (export_file, "MAX_MEMBER"), (merging, "MAX_HISTORY")]
)
def test_an_oversized_export_is_refused(machines, monkeypatch, module, limit):
    laptop, desktop = machines
    laptop.work("Fix the cart " * 2000)
    path = exported(laptop)
    monkeypatch.setattr(module, limit, 10_000)
    with pytest.raises(RecallError) as refusal:
        desktop.client.import_([path])
    assert refusal.value.code == "too_large" and not desktop.directory.exists()


def test_export_replaces_only_an_export(machines):
    laptop, _ = machines
    with pytest.raises(RecallError, match="nothing to export"):
        exported(laptop)
    laptop.work("Fix the cart")
    (path := laptop.root / "README.md").write_text("See recall-export.json")
    with pytest.raises(RecallError, match="is not an export"):
        laptop.client.export(path)
    assert path.read_text() == "See recall-export.json"


def test_a_crash_at_any_write_loses_and_repeats_nothing(machines, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    laptop, desktop = machines
    session = laptop.work("From the laptop")
    laptop.client.forget("Marguerite", yes=True)
    path = exported(laptop)
    laptop.sandbox.stop()
    for writes in count(0, 3):
        desktop.sandbox.stop()
        for folder in (desktop.directory, desktop.sandbox.state / "projects"):
            shutil.rmtree(folder, ignore_errors=True)
        desktop.client.note("Ask Marguerite at the desktop")
        merged = None
        with power_cut(desktop.sandbox, writes), suppress(RecallError):
            merged = desktop.client.import_([path])
        desktop.client.import_([session.path])
        assert desktop.history.count("From the laptop") == desktop.history.count("at the desktop") == 1
        desktop.client.import_([path])
        assert desktop.history.count("From the laptop") == 1 and not desktop.sandbox.files_holding("Marguerite")
        assert not desktop.client.export(desktop.sandbox.home / f"{writes}.recall")["unadopted"]
        if merged:
            break
    assert writes > 20
