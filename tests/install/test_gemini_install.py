"""What `install`, `doctor` and `uninstall` do in Gemini CLI's folder, with no process."""

import json
import tomllib

import pytest

from recall_client import RecallError
from recall_client.install import findings, installer
from recall_client.install.findings import Finding
from recall_client.install.gemini.installer import EVENTS, GeminiInstaller
from recall_client.install.gemini.settings_file import GeminiSettings

OWN = {"hooks": {"AfterAgent": [{"hooks": [{"type": "command", "command": "say"}]}]}, "mcpServers": {"a": {"url": "b"}}}
COMMENTED = """\
// Mine, with a { and a "quote
{
    "ui": {"theme": "a // b /* c \\" "}, /* dark, } */
    "hooks": {
        "AfterAgent": [
            // Tell me
            {"hooks": [{"type": "command", "command": "say"}]} // aloud
        ]
    } // last
}
"""


@pytest.fixture
def gemini(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(installer, "program_version", lambda program: GeminiInstaller.requirement.minimum)
    monkeypatch.setattr(findings, "probe", lambda command, remedy: Finding("ok", "probe", ""))
    return GeminiInstaller()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode())
    return path


def add(gemini):
    return "\n".join(gemini.add(str(gemini.folder.parent / "state")))


def troubles(gemini, project):
    return [(found.verdict, found.subject) for found in gemini.examine(str(project)) if found.verdict != "ok"]


def test_reading_is_allowed_and_nothing_is_trusted(gemini):
    add(gemini)
    settings = json.loads((gemini.folder / "settings.json").read_bytes())
    assert (list(settings), list(settings["hooks"])) == (["hooks", "mcpServers"], list(EVENTS))
    assert settings["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 5000
    assert "trust" not in settings["mcpServers"]["recall"]
    rules = tomllib.loads((gemini.folder / "policies/recalld.toml").read_text())["rule"]
    assert [rule["toolName"] for rule in rules] == [
        f"mcp_recall_{tool}" for tool in ("log", "search", "sessions", "show", "why")
    ]
    assert not (gemini.folder / "trustedFolders.json").exists()
    assert "trusted folders" in gemini.trust_step()


def test_uninstall_leaves_nothing(gemini, tmp_path):
    add(gemini)
    assert gemini.is_set_up()
    list(gemini.remove())
    assert not gemini.is_set_up()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("content", [OWN, COMMENTED, COMMENTED.replace("\n", "\r\n"), "{\n// only this\n}"])
def test_the_users_settings_and_comments_are_kept(gemini, content):
    path = write(gemini.folder / "settings.json", content)
    before = path.read_bytes()
    add(gemini)
    settings = GeminiSettings(path)
    assert all(len(settings.ours(event)) == 1 for event in EVENTS)
    assert "already in" in add(gemini)
    list(gemini.remove())
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "wanted",
    [{}, {"b": [2]}, {"a": 2, "b": [1, 2, 1], "c": {}}, {"a": {"d": None}}, {"b": [], "c": {"e": 1, "f": 2}}],
)
def test_any_edit_of_a_file_with_comments_reads_back(tmp_path, wanted):
    path = write(tmp_path / "settings.json", '{"a": 0, "a": 1 // x\n, "b": [1, /* y */ 2], // z\n"c": {"e": 1}}')
    settings = GeminiSettings(path)
    settings.values = wanted
    settings.save()
    assert GeminiSettings(path).values == wanted
    assert all(comment in path.read_text() for comment in ("// x", "// z"))


@pytest.mark.parametrize("content", ['{"hooks": []}', '{"mcpServers": 1}', "// a\n{,}", "[]"])
def test_settings_that_make_no_sense_are_left_alone(gemini, content):
    path = write(gemini.folder / "settings.json", content)
    with pytest.raises(RecallError, match="was left as it is"):
        add(gemini)
    assert (list(gemini.folder.iterdir()), path.read_text()) == ([path], content)


def test_another_server_of_our_name_is_not_allowed_anything(gemini):
    path = write(gemini.folder / "settings.json", {"mcpServers": {"recall": {"command": "other"}}})
    assert "no tools" in add(gemini)
    assert not (gemini.folder / "policies").exists()
    list(gemini.remove())
    assert json.loads(path.read_bytes()) == {"mcpServers": {"recall": {"command": "other"}}}


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({}, False),
        ({"work": "TRUST_FOLDER"}, True),
        ({"work/other": "TRUST_PARENT"}, True),
        ({"work/other": "TRUST_FOLDER"}, False),
        ({"work": "TRUST_FOLDER", "work/shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_doctor_tells_whether_the_folder_is_trusted(gemini, tmp_path, rules, trusted):
    add(gemini)
    write(gemini.folder / "trustedFolders.json", {str(tmp_path / folder): level for folder, level in rules.items()})
    assert troubles(gemini, tmp_path / "work/shop") == ([] if trusted else [("warn", "trust")])


@pytest.mark.parametrize("switches", [{"enabled": False}, {"disabled": ["recall"]}])
def test_doctor_finds_hooks_that_are_turned_off(gemini, tmp_path, switches):
    write(gemini.folder / "settings.json", {"security": {"folderTrust": {"enabled": False}}})
    add(gemini)
    write(tmp_path / "shop/.gemini/settings.json", {"hooksConfig": switches})
    assert (troubles(gemini, tmp_path / "shop"), gemini.trust_step()) == ([("FAIL", "hooks")], "")
