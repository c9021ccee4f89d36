import json
import threading

import pytest

from recalld.project.config import Config, Settings, subfolder_is_off
from recalld.project.project import Project
from tests.support.sandbox import context_of, eventually

GOAL = "Add CSV export to the orders page"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(tmp_path))

    def load(project, user=None):
        (tmp_path / "shop").mkdir(exist_ok=True)
        (tmp_path / "recall.config.json").write_text(json.dumps(user or {}))
        (tmp_path / "shop/recall.config.json").write_bytes(
            project if isinstance(project, bytes) else json.dumps(project).encode()
        )
        config, errors, load.hold = Settings(tmp_path, tmp_path / "shop").load()
        return config, list(errors)

    return load


def test_the_project_overrides_the_user(load):
    given = load({"summary_sentences": 3, "_comment": "x"}, user={"summary_sentences": 5, "on_start": "resume"})
    assert given == (Config(summary_sentences=3, on_start="resume"), [])


@pytest.mark.parametrize(
    ("key", "value", "allowed"),
    [
        ("on_start", "yes", '"ask", "resume" or "off"'),
        ("summary_sentences", 0, "above 0"),
        ("max_input_chars", True, "above 0"),
        ("include_git", "false", "true or false"),
        ("exclude", "~/a", "a list"),
        ("redcat", True, "redact"),
        ("capture_history", "false", "true or false"),
        ("exclude", ["~/a", 3], "a list"),
        ("exclude", ["~/a"], "only"),
    ],
)
def test_a_wrong_value_names_file_key_and_what_is_allowed(load, key, value, allowed):
    config, [error] = load({key: value, "output_dir": "memory"})
    assert config == Config(output_dir="memory")
    assert all(part in error for part in ("shop/recall.config.json", key, allowed))
    assert bool(load.hold) == (key in ("exclude", "redcat", "capture_history"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, encoding):
    assert load('{\r\n"on_start": "off"\r\n}'.encode(encoding)) == (Config(on_start="off"), [])


@pytest.mark.parametrize(
    "data",
    [
        b'{"redact": true,}',
        b"{'exclude': ['~/clients/*']}",
        b'{"capture_history": False}',
        b'{"capture_history": false, "capture_history": true}',
        '{"capture_history": false,}'.encode("utf-16"),
        b"",
        b"[]",
        b"[" * 60_000,
        b" " * 70_000,
        b"\xff",
    ],
    ids=lambda data: repr(data[:30]),
)
def test_a_broken_file_is_named_and_holds_capture(load, data):
    config, [error] = load(data)
    assert (config, load.hold) == (Config(), error)
    assert "shop/recall.config.json" in error


SPOILERS = {
    "dangling link": lambda path: path.symlink_to("nowhere"),
    "folder": lambda path: path.mkdir(),
    "typo": lambda path: path.write_text('{"capture_histroy": false}'),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("whose", ["user", "project"])
def test_a_config_at_fault_holds_capture_says_why_and_loses_no_turn(local, whose, spoiler):
    project = local.project()
    session = project.work("Before")
    path = (local.state if whose == "user" else project.root) / "recall.config.json"
    SPOILERS[spoiler](path)
    project.hook("Stop", session.turn(GOAL))
    assert str(path) in project.start_session()["systemMessage"]
    assert local.recall("import", cwd=project.root).returncode == 1
    assert local.files_holding(GOAL) == []
    path.rmdir() if path.is_dir() else path.unlink()
    project.client.save()
    assert GOAL in project.history


def test_a_config_at_fault_moves_no_file(local):
    project = local.project()
    project.configure(output_dir="memory")
    project.work(GOAL)
    local.stop()
    (project.root / "recall.config.json").write_text('{"output_dir": "memory",}')
    assert GOAL in project.handoff()
    assert not project.directory.exists()


def test_a_link_is_followed_within_the_project_only(tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "state"))
    for name in ("shop", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "recall.config.json").symlink_to(tmp_path / "shop/shared.json")
    (tmp_path / "shop/shared.json").write_text('{"capture_history": false}')
    assert Settings(tmp_path, tmp_path / "shop").load() == (Config(capture_history=False), (), "")
    assert "leads out of the project" in Settings(tmp_path, tmp_path / "other").load().hold


@pytest.mark.parametrize("pattern", ["{}/Clients ", "{}/clients/*", "{}/Clients/", "{}/Clients/Cafe\u0301", "*/CAFÉ"])
def test_exclude_as_people_type_it(tmp_path, pattern):
    config = Config(exclude=[pattern.format(tmp_path)])
    assert config.excludes(tmp_path / "Clients/Café/src")
    assert not config.excludes(tmp_path / "Clients-2/Cafe")


@pytest.mark.parametrize("pattern", ["{}/acme/*", "{}/acme/**", "{}/acme/**/*", "*/acme/*", "{}/**/acme"])
def test_excluding_all_in_a_folder_covers_the_project_there(tmp_path, pattern):
    config = Config(exclude=[pattern.format(tmp_path)])
    assert config.excludes(tmp_path / "acme")
    assert not config.excludes(tmp_path / "acme-2") and not config.excludes(tmp_path)


@pytest.mark.parametrize("pattern", ["~/c/{a,b}", "~/a, ~/b", "~/a ~/b", "/a:/b", "/home/$USER/a", "~/My\\ Work"])
def test_a_pattern_that_is_not_supported_holds_capture(load, pattern):
    load({}, user={"exclude": [pattern]})
    assert "one to a string" in load.hold


def test_a_folder_may_have_a_comma_in_its_name(load, tmp_path):
    (folder := tmp_path / "Acme, Inc").mkdir()
    config, errors = load({}, user={"exclude": [f"{folder}/*"]})
    assert config.excludes(folder) and not errors


def test_a_subfolder_can_only_turn_capture_off(load, tmp_path):
    load({})
    root = tmp_path / "shop"
    (root / "clients").mkdir()
    (root / "clients/recall.config.json").write_text('{"capture_history": false, "output_dir": "x"}')
    settings = Settings(tmp_path, root)
    assert settings.load_for(root, f"{root}/clients/acme").config == Config(capture_history=False)
    assert settings.load_for(root, f"{root}/src").config == Config()
    assert subfolder_is_off(root / "clients/acme", root) and not subfolder_is_off(root / "src", root)
    (root / ".git").touch()  # Now a linked worktree of another folder.
    assert subfolder_is_off(root / "clients/acme", tmp_path / "main")


def test_a_project_can_tighten_but_not_loosen(load):
    strict = {"capture_history": False, "include_git": False, "on_start": "off", "recall_on_prompt": False}
    loose = {"redact": False, "capture_history": True, "include_git": True, "on_start": "ask", "exclude": []}
    config, errors = load(loose, user=strict | {"exclude": ["~/a"]})
    assert (config, len(errors)) == (Config(**strict, exclude=["~/a"]), 5)
    assert load(strict | {"redact": True}, user={"redact": False}) == (Config(**strict), [])
    assert load({"on_start": "resume"}, user={"on_start": "ask"})[0].on_start == "ask"
    assert load({"on_start": "resume"})[0].on_start == "resume"


def test_capture_goes_on_and_the_user_is_told(local):
    project = local.project()
    project.configure(redact=False)
    project.work(f"{GOAL} with DB_PASSWORD=Zk3vQ9xTw21")
    assert "DB_PASSWORD=[redacted]" in project.history
    assert '"redact": false is ignored' in project.start_session()["systemMessage"]
    assert '"redact": false is ignored' in local.recall("status").stdout


def test_the_user_can_turn_redaction_off(local):
    local.configure(redact=False)
    project = local.project()
    project.work("DB_PASSWORD=Zk3vQ9xTw21")
    assert "Zk3vQ9xTw21" in project.history


@pytest.mark.parametrize("when", ["on_end", "off"])
def test_auto_save_context(local, when):
    project = local.project()
    project.configure(auto_save_context=when)
    session = project.session().turn(GOAL)
    project.hook("Stop", session)
    eventually(lambda: list(local.state.glob("handoffs/*.json")))
    assert project.context == ""
    project.hook("SessionEnd", session)
    eventually(lambda: list(local.state.glob("ended/*")))
    assert (GOAL in project.context) == (when == "on_end")
    project.client.save()
    assert GOAL in project.context


def test_on_end_survives_a_session_that_ends_during_a_refresh(local, monkeypatch):
    project = local.project()
    project.configure(auto_save_context="on_end")
    refreshing, ended, refresh = threading.Event(), threading.Event(), Project.refresh

    def slow_refresh(*arguments, **options):
        refreshing.set()
        assert ended.wait(20)
        return refresh(*arguments, **options)

    monkeypatch.setattr(Project, "refresh", slow_refresh)
    session = project.session().turn(GOAL)
    project.hook("Stop", session)
    assert refreshing.wait(20)
    project.hook("SessionEnd", session)
    ended.set()
    eventually(lambda: GOAL in project.context)


def test_capture_history_off_keeps_those_turns_out(local):
    project = local.project()
    session = project.work("Before")
    project.configure(capture_history=False)
    project.work("Unrecorded", session=session)
    project.configure(capture_history=True)
    project.hook("UserPromptSubmit", session, prompt="After")
    project.work("After", session=session)
    assert [word in project.history for word in ("Before", "Unrecorded", "After")] == [True, False, True]


def test_include_git_on_start_and_output_dir(local):
    project = local.project()
    project.work(GOAL)
    assert "## Git" in project.handoff()
    project.configure(include_git=False, output_dir="notes/memory")
    assert GOAL in project.handoff()
    assert "## Git" not in project.handoff()
    assert GOAL in (project.root / "notes/memory/history.md").read_text()
    project.configure(on_start="off")
    assert context_of(project.start_session()) == ""
