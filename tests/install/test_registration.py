"""What `install` and `uninstall` write and remove, with no process."""

import json
import sys
from pathlib import Path

import pytest

from recall_client import RecallError
from recall_client.cli import slash
from recall_client.install import shim, steps, stored
from recall_client.install.claude.installer import EVENTS, ClaudeInstaller
from recall_client.install.settings_file import SettingsFile
from recall_shim import launcher, settings

OWN_HOOK = {"type": "command", "command": "notify-send done"}
SETTINGS = {
    "model": "opus",
    "env": {"GREETING": "привет \ud83d"},
    "permissions": {"allow": ["Bash(ls)"], "deny": ["WebFetch"]},
    "hooks": {"Stop": [{"hooks": [OWN_HOOK]}], "PreToolUse": [{"matcher": "Bash", "hooks": [OWN_HOOK]}]},
}
SERVERS = {"numStartups": 3, "mcpServers": {"other": {"command": "other"}}}
RULES = [f"mcp__recall__{tool}" for tool in ("log", "search", "sessions", "show", "why")]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=2).encode())
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def user_settings():
    return SettingsFile(Path(settings.path()))


def add(state="/state"):
    return "\n".join(ClaudeInstaller().add(state))


def remove():
    return "\n".join(ClaudeInstaller().remove())


def test_the_users_own_settings_survive_adding_twice_and_removing(home):
    path, servers = write(home / ".claude/settings.json", SETTINGS), write(home / ".claude.json", SERVERS)
    own_command = write(home / ".claude/commands/recall/log.md", b"Mine")
    add()
    written, values = files(home), json.loads(path.read_bytes())
    assert values | {"hooks": 0, "permissions": 0} == SETTINGS | {"hooks": 0, "permissions": 0}
    assert values["hooks"]["Stop"][0] == {"hooks": [OWN_HOOK]}
    assert all(values["hooks"][event][-1]["hooks"][0]["timeout"] for event in EVENTS)
    assert values["permissions"] == {"allow": ["Bash(ls)", *RULES], "deny": ["WebFetch"]}
    assert set(json.loads(servers.read_bytes())["mcpServers"]) == {"other", "recall"}
    assert {command.stem for command in own_command.parent.iterdir()} >= set(slash.NAMES)
    assert not own_command.with_name("setup.md").exists()
    assert "already in" in add() and files(home) == written

    remove()
    assert set(files(home)) == {path, servers, own_command} and own_command.read_bytes() == b"Mine"
    assert [json.loads(each.read_bytes()) for each in (path, servers)] == [SETTINGS, SERVERS]


def test_the_hook_is_a_short_shell_line_that_is_the_same_on_every_machine(home):
    add("/Ada's state")
    [hook] = user_settings().ours("PreCompact")
    assert hook == {
        "type": "command",
        "command": 'f=~/.claude/hooks/recalld.sh; [ ! -r "$f" ] || . "$f"',
        "timeout": 5,
    }
    assert settings.chosen_home() == "/Ada's state"


def test_another_server_of_our_name_is_neither_replaced_nor_allowed(home):
    servers = write(home / ".claude.json", {"mcpServers": {"recall": {"command": "theirs"}}})
    before = servers.read_bytes()
    assert "another MCP server" in add() and "permissions" not in user_settings().values
    remove()
    assert servers.read_bytes() == before


def test_claude_config_dir_holds_the_server_too(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work account"))
    add()
    assert "recall" in json.loads((home / "work account/.claude.json").read_bytes())["mcpServers"]
    assert [path.name for path in home.iterdir()] == ["work account"]


def test_a_linked_settings_file_stays_linked_and_keeps_its_form(home):
    target = write(home / "dotfiles.json", b'\xef\xbb\xbf{\r\n\t"model": "opus"\r\n}\r\n')
    target.chmod(0o640)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(target)
    add()
    assert (home / ".claude/settings.json").is_symlink()
    assert target.read_bytes().startswith(b'{\r\n\t"model": "opus",\r\n\t"hooks": {')
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", b'{"model": "opus",}'),
        (".claude/settings.json", b"[]"),
        (".claude/settings.json", b'{"hooks": []}'),
        (".claude/settings.json", b'{"hooks": {"Stop": {}}}'),
        (".claude/settings.json", b'{"hooks": {"Stop": [1]}}'),
        (".claude/settings.json", b'{"permissions": {"allow": "all"}}'),
        (".claude/settings.json", b"\xff{"),
        (".claude.json", b'{"mcpServers": []}'),
        (".claude.json", b'{"mcpServ'),
    ],
)
def test_a_broken_file_is_refused_before_anything_changes(home, name, content):
    path = write(home / name, content)
    for change in (add, remove):
        with pytest.raises(RecallError, match=f"{path} .* left as it is"):
            change()
    assert files(home) == {path: content}


def test_refreshing_repairs_a_copy_and_never_makes_one(tmp_path):
    shim.refresh_shim(str(tmp_path))
    assert not files(tmp_path)
    shim.copy_shim(str(tmp_path))
    damaged, intact = tmp_path / "hooks/recall_shim/offline.py", tmp_path / "hooks/recall_shim/launcher.py"
    code, inode = damaged.read_text(), intact.stat().st_ino
    damaged.write_text("old = True\n")
    shim.refresh_shim(str(tmp_path))
    assert (damaged.read_text(), intact.stat().st_ino) == (code, inode)


def test_the_daemon_gets_neither_keys_nor_an_activated_environment(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "pyvenv.cfg").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:.:/usr/bin")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    variables = launcher.environment("/state", f"{tmp_path}/bin/python")
    assert (variables["PATH"], variables["RECALL_HOME"]) == ("/usr/bin", "/state")
    assert "secret" not in variables.values()
    assert "/usr/bin" in launcher.environment("/state", "/usr/bin/" + Path(sys.executable).name)["PATH"]


def stored_project(home, directory=".recall"):
    record = {"root": str(home / "shop"), "directory": str(home / "shop" / directory)}
    write(home / "state/projects/0a/project.json", record)
    return stored.projects(str(home / "state"))[0]


@pytest.mark.parametrize(
    ("own", "kept", "asks"),
    [
        (b"one two", {"mirror": b"one two"}, False),
        (None, {}, False),
        (None, {"mirror": b"one two"}, True),
        (b"one", {"mirror": b"one two"}, True),
        (b"three", {"mirror": b"three", "lost": b"one two"}, True),
    ],
)
def test_uninstall_warns_of_turns_that_only_the_state_holds(home, own, kept, asks):
    project = stored_project(home)
    if own:
        write(project.directory / "history.md", own)
    for folder, text in kept.items():
        write(project.state / folder / "history.md", text)
    assert (project.root in steps.uninstall_warning(str(home / "state"), purge=False)) == asks


@pytest.mark.parametrize(("directory", "others"), [(".recall", []), ("docs", ["guide.md"])])
def test_purge_spares_what_was_shared_and_what_is_not_recalls(home, directory, others):
    project, kept = stored_project(home, directory), [".gitignore", "team/ada.md", *others]
    for name in (*kept, "history.md", "ledger", "context.md", "report.html"):
        write(project.directory / name, b"text")
    stored.purge(project)
    assert set(files(home / "shop")) == {project.directory / name for name in kept}


def test_purge_follows_no_symlink(home):
    project, elsewhere = stored_project(home), write(home / "elsewhere/history.md", b"text")
    (home / "shop").mkdir()
    project.directory.symlink_to(elsewhere.parent)
    stored.purge(project)
    assert elsewhere.exists()
