"""What `install`, `doctor` and `uninstall` do in Codex's folder."""

import json
import re
import tomllib

import pytest

from recall_client import RecallError
from recall_client.install.codex.installer import CodexInstaller
from tests.support.installations import stand_in, succeeded

OWN = {"hooks": [{"type": "command", "command": "notify-send done"}]}
CONFIG = '''\
# Mine
model = "gpt" # For now
notes = """
text
"""
matrix = [
  ["a"],
]

[mcp_servers.other]
command = "other"
'''


@pytest.fixture
def codex(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".codex").mkdir()
    return CodexInstaller()


def add(codex, state='/Ada\'s "state"'):
    return "\n".join(codex.add(state))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def config(codex):
    return tomllib.loads((codex.folder / "config.toml").read_text("utf-8-sig"))


def trust(codex, *places):
    """Record trust as Codex does when the user agrees."""
    with (codex.folder / "config.toml").open("a") as file:
        for place in places:
            file.write(f'\n[hooks.state."{codex.folder}/hooks.json:{place}:0"]\ntrusted_hash = "{place}"\n')


OURS = ("session_start:0", "user_prompt_submit:0", "stop:0", "session_end:0")


@pytest.mark.parametrize(
    "text", [CONFIG, CONFIG.replace("\n", "\r\n"), "\ufeff" + CONFIG, CONFIG.rstrip(), None], ids=range(5)
)
def test_adding_twice_and_removing_leaves_the_users_files_as_they_were(codex, text):
    if text:
        (codex.folder / "config.toml").write_bytes(text.encode())
        (codex.folder / "hooks.json").write_text(json.dumps({"hooks": {"Stop": [OWN]}}, indent=2) + "\n")
    before = files(codex.folder)
    add(codex)
    written = files(codex.folder)
    assert config(codex)["mcp_servers"]["recall"]["env"] == {"RECALL_HOME": '/Ada\'s "state"'}
    assert "already in" in add(codex) and files(codex.folder) == written
    list(codex.remove())
    assert {path: data.rstrip() for path, data in files(codex.folder).items()} == {
        path: data.rstrip() for path, data in before.items()
    }
    assert not codex.is_set_up() and not (codex.folder / "hooks").exists()


def test_trust_is_left_to_the_user_and_stays_with_the_hook_that_got_it(codex):
    add(codex)
    assert "hooks" not in config(codex) and codex.trust_step()
    hooks = json.loads((codex.folder / "hooks.json").read_text())
    hooks["hooks"]["Stop"].append(OWN)
    (codex.folder / "hooks.json").write_text(json.dumps(hooks))
    trust(codex, *OURS, "stop:1")
    add(codex, "/another/state")
    assert not codex.trust_step()
    list(codex.remove())
    assert config(codex) == {"hooks": {"state": {f"{codex.folder}/hooks.json:stop:0:0": {"trusted_hash": "stop:1"}}}}


def test_a_hook_that_install_changes_needs_trust_again(codex):
    add(codex)
    trust(codex, *OURS)
    path = codex.folder / "hooks.json"
    path.write_text(path.read_text().replace('"timeout": 5', '"timeout": 2'))
    add(codex)
    assert codex.trust_step()


def test_the_users_choices_for_the_server_and_their_comments_are_kept(codex):
    add(codex)
    path, header = codex.folder / "config.toml", "[mcp_servers.recall]\n"
    more = '\n[mcp_servers.recall.tools.note]\napproval_mode = "approve"\n\n# Looks\n[tui]\na = 1\n'
    path.write_text(path.read_text().replace(header, f"{header}enabled = false\n") + more)
    add(codex, "/another/state")
    server = config(codex)["mcp_servers"]["recall"]
    assert (server["enabled"], server["tools"]) == (False, {"note": {"approval_mode": "approve"}})
    list(codex.remove())
    assert (codex.folder / "config.toml").read_text().strip() == "# Looks\n[tui]\na = 1"


def test_another_server_of_our_name_is_left_alone_with_a_note(codex):
    text = '[mcp_servers.recall]\ncommand = "theirs"\n'
    (codex.folder / "config.toml").write_text(text)
    assert "note:" in add(codex)
    list(codex.remove())
    assert files(codex.folder) == {codex.folder / "config.toml": text.encode()}


INLINE = '[[hooks.Stop]]\n\n[[hooks.Stop.hooks]] # Mine\ntype = "command"\ncommand = "ring"\n'
LAYOUTS = [
    INLINE,
    INLINE + "\n# Looks\n[tui]\na = 1\n\n[[hooks.PreToolUse]]\nhooks = [{ type = 'command', command = 'x' }]\n",
    '[hooks]\nStop = [{ hooks = [{ type = "command", command = "ring" }] }]\n',
    'hooks = { Stop = [{ hooks = [{ type = "command", command = "ring" }] }] }\n',
    'hooks.Stop = [{ hooks = [{ type = "command", command = "ring" }] }]\nmodel = "gpt"\n',
    'mcp_servers = { other = { command = "other" } }\n',
    'mcp_servers.other.command = "other"\nmodel = "gpt"\n',
    '[mcp_servers.a]\ncommand = "a"\n\n[tui]\na = 1\n\n[mcp_servers.b]\ncommand = "b"\n',
    'notes = """\n[mcp_servers.recall]\n# No comment\n"""\n',
    '\ufeffmodel = "gpt"\n',
]


@pytest.mark.parametrize("text", LAYOUTS, ids=range(len(LAYOUTS)))
def test_any_layout_takes_the_entries_and_only_one_file_has_hooks(codex, text):
    path = codex.folder / "config.toml"
    path.write_text(text)
    before = config(codex)
    add(codex)
    assert not codex.undone and "recall" in config(codex)["mcp_servers"]
    assert (codex.folder / "hooks.json").exists() == ("hooks" not in before)
    if "hooks" in before:
        own, ours = config(codex)["hooks"]["Stop"]
        assert own == before["hooks"]["Stop"][0] and "recalld.sh" in ours["hooks"][0]["command"]
    list(codex.remove())
    assert not codex.undone and config(codex) == before and list(codex.folder.iterdir()) == [path]
    assert re.findall("#.*", path.read_text()) == re.findall("#.*", text)


def test_the_hooks_follow_the_users_own_into_the_config_and_stay_trusted(codex):
    add(codex)
    trust(codex, *OURS)
    with (codex.folder / "config.toml").open("a") as file:
        file.write(f"\n{INLINE}")
    add(codex)
    assert not (codex.folder / "hooks.json").exists() and not codex.trust_step()
    assert config(codex)["hooks"]["state"][f"{codex.folder}/config.toml:stop:1:0"] == {"trusted_hash": "stop:0"}


@pytest.mark.parametrize(
    ("name", "content"),
    [("config.toml", b"model = "), ("config.toml", "a = 1".encode("utf-16")), ("hooks.json", b'{"hooks": []}')],
)
def test_a_broken_file_is_refused_by_name_before_any_change(codex, name, content):
    (codex.folder / name).write_bytes(content)
    with pytest.raises(RecallError, match=name):
        add(codex)
    assert files(codex.folder) == {codex.folder / name: content}


def test_one_agents_broken_settings_hold_up_no_other(local):
    (local.home / ".codex").mkdir()
    (local.home / ".codex/config.toml").write_text("model = ")
    done = local.recall("install")
    assert done.returncode == 1 and "config.toml" in done.stderr and "New Claude Code sessions" in done.stdout
    assert "choose from claude, codex" in local.recall("install", "--agent", "cobol").stderr


def test_an_old_or_untrusting_codex_fails_no_check_for_a_user_of_claude_code(sandbox):
    stand_in(sandbox, "codex", "echo codex-cli 0.50.0")
    succeeded(sandbox.recall("install"))
    told = succeeded(sandbox.recall("doctor"))
    assert "warn  codex" in told and "warn  trust" in told


def test_doctor_follows_an_installation_in_another_folder_and_uninstall_finds_it(sandbox):
    stand_in(sandbox, "codex", "echo codex-cli 0.177.4")
    codex, env = CodexInstaller(str(sandbox.path / "work")), {"CODEX_HOME": str(sandbox.path / "work")}
    assert "Codex needs one more step" in succeeded(sandbox.recall("install", "--agent", "codex", env=env))
    assert not (sandbox.home / ".claude").exists()
    assert "FAIL  trust" in sandbox.recall("doctor", env=env).stdout
    trust(codex, *OURS)
    assert "warn  claude" in succeeded(sandbox.recall("doctor", env=env))
    succeeded(sandbox.recall("uninstall"))
    assert list(codex.folder.iterdir()) == []
