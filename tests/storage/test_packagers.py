"""Docker builds and Python sdists leave the history out."""

import os
import time

import pytest

from recall_shim.checkouts import Checkout
from recalld.storage import git, packagers
from recalld.storage.output_dirs import resolve_output_dirs
from recalld.storage.packagers import IgnoreLines
from recalld.storage.state_dir import ProjectRecord

COMMENT = "# Recall's private history\n"
DOCKER = f"{COMMENT}.recall\n"
GIT = f"{COMMENT}/.recall/*\n!/.recall/team/\n"
HATCH = '[build-system]\nbuild-backend = "hatchling.build"\n'


def changes(root, files, output_dir=".recall"):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    record = ProjectRecord(str(root))
    main = Checkout(root, root, None)
    IgnoreLines(main).update(resolve_output_dirs(main, output_dir), record)
    now = {str(path.relative_to(root)): path.read_bytes().decode() for path in root.rglob("*") if path.is_file()}
    changed = {name: text for name, text in now.items() if text != files.get(name)}
    assert len(record.notices) == len(changed)
    return changed


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({"README": "", ".gitignore": "dist\n"}, {}),
        ({"Dockerfile": ""}, {".dockerignore": DOCKER}),
        ({"docker/api.Dockerfile": ""}, {".dockerignore": DOCKER}),
        ({"compose.yaml": "", ".dockerignore": "dist"}, {".dockerignore": f"dist\n\n{DOCKER}"}),
        ({"Dockerfile": "", ".dockerignore": "dist\r\n"}, {".dockerignore": f"dist\n\n{DOCKER}".replace("\n", "\r\n")}),
        ({"Dockerfile": "", ".dockerignore": "\ufeff**/.recall/\n"}, {}),
        ({"Dockerfile": "", ".dockerignore": "*\n!src\n"}, {}),
        ({"Dockerfile": "", ".dockerignore": "*\n!**/*.md\n"}, {".dockerignore": f"*\n!**/*.md\n\n{DOCKER}"}),
        ({"Dockerfile": "", ".dockerignore": ".recall\n!.*\n"}, {".dockerignore": f".recall\n!.*\n\n{DOCKER}"}),
        ({"Dockerfile": "", ".dockerignore": "*.md\n"}, {".dockerignore": f"*.md\n\n{DOCKER}"}),
        ({"Dockerfile": "", ".dockerignore": "**/*.md\n"}, {".dockerignore": f"**/*.md\n\n{DOCKER}"}),
        ({"Dockerfile": "", ".dockerignore": "*/*.md\n"}, {".dockerignore": f"*/*.md\n\n{DOCKER}"}),
        ({"Dockerfile": "", ".dockerignore": ".*", "Dockerfile.dockerignore": ""}, {"Dockerfile.dockerignore": DOCKER}),
        ({"Containerfile": "", ".containerignore": ""}, {".containerignore": DOCKER, ".dockerignore": DOCKER}),
        ({"services/api/Dockerfile": ""}, {".dockerignore": DOCKER}),
        ({"Dockerfile": "", ".dockerignore": f"{COMMENT}# .recall\n"}, {}),
        ({"Dockerfile": "", ".dockerignore": "!.recall/\n"}, {}),
        ({"pyproject.toml": HATCH, ".gitignore": "#/.recall/*\n"}, {}),
        ({"pyproject.toml": HATCH, ".gitignore": "!/.recall/team/\n"}, {".gitignore": f"!/.recall/team/\n\n{GIT}"}),
        ({"dockerfile.py": ""}, {}),
        ({"pyproject.toml": HATCH}, {".gitignore": GIT}),
        ({"pyproject.toml": "\ufeff[project]\n", ".gitignore": "dist/\n"}, {".gitignore": f"dist/\n\n{GIT}"}),
        ({"pyproject.toml": HATCH, ".gitignore": ".recall/\n"}, {}),
        ({"pyproject.toml": '[build-system]\nbuild-backend = "setuptools.build_meta"\n'}, {}),
        ({"pyproject.toml": "[tool.ruff]\n"}, {}),
        ({"pyproject.toml": "build-system = 1\n["}, {}),
        ({"MANIFEST.in": "global-include *.md\n"}, {"MANIFEST.in": f"global-include *.md\n\n{COMMENT}prune .recall\n"}),
        ({"MANIFEST.in": "include a */*.md\n"}, {"MANIFEST.in": f"include a */*.md\n\n{COMMENT}prune .recall\n"}),
        ({"MANIFEST.in": "graft docs\n"}, {}),
    ],
)
def test_the_lines_go_where_the_tool_reads_them(tmp_path, files, changed):
    assert changes(tmp_path, files) == changed


def test_a_folder_with_other_uses_stays_in_the_build(tmp_path):
    lines = changes(tmp_path, {"Dockerfile": "", "docs/guide.md": ""}, "docs")[".dockerignore"].splitlines()
    assert "/docs/history.md*" in lines
    assert not {"docs", "/docs/*"} & set(lines)


def test_it_is_said_once_and_team_stays_shareable(local):
    project = local.project()
    project.commit({"pyproject.toml": HATCH})
    project.start_session()
    assert not (project.root / ".gitignore").exists()
    session = project.work("Add CSV export to the orders page")
    assert not project.client.share("A")["ignored"]
    (project.root / "Dockerfile").touch()
    said = project.start_session()["systemMessage"]
    assert ".gitignore" in said and ".dockerignore" in said
    local.stop()
    project.work("Next", session=session)
    assert "ignore" not in project.start_session()["systemMessage"]


@pytest.mark.parametrize("accident", ["stash -u", "reset --hard", "clean -fd"])
def test_the_lines_come_back_after_an_accident(local, accident):
    project = local.project()
    project.commit({"pyproject.toml": HATCH, ".gitignore": "dist\n", "deep/in/the/tree/Dockerfile": ""})
    session = project.work("Add CSV export to the orders page")
    project.git(*accident.split())
    project.work("Next", session=session)
    assert (project.root / ".gitignore").read_text() == f"dist\n\n{GIT}"
    assert (project.root / ".dockerignore").read_text() == DOCKER


def test_a_file_that_is_reset_just_after_it_was_read_is_read_again(tmp_path, monkeypatch):
    main, file, add_lines = Checkout(tmp_path, tmp_path, None), tmp_path / ".dockerignore", packagers._add_lines
    lines, dirs, record = IgnoreLines(main), resolve_output_dirs(main, ".recall"), ProjectRecord(str(tmp_path))
    file.write_text(DOCKER)
    with monkeypatch.context() as patched:
        patched.setattr(packagers, "_add_lines", lambda *given: (add_lines(*given), file.write_text(""))[0])
        lines.update(dirs, record)
    lines.update(dirs, record)
    assert file.read_text() == DOCKER


def test_the_lines_are_added_once_git_has_let_go_of_its_index_lock(local, monkeypatch):
    project, lock = local.project(), local.path / "shop/.git/index.lock"
    project.commit({"Dockerfile": "", ".dockerignore": ""})
    lock.touch()
    os.utime(lock, (time.time() + 600,) * 2)  # So that it does not become stale during the test.
    is_writing, while_locked = git.is_writing, []

    def unlock_at_the_third_look(checkout):
        if len(while_locked) == 3:
            lock.unlink(missing_ok=True)
        if locked := is_writing(checkout):
            while_locked.append((project.root / ".dockerignore").read_text())
        return locked

    monkeypatch.setattr(git, "is_writing", unlock_at_the_third_look)
    project.work("Add CSV export to the orders page")
    assert while_locked == [""] * 3
    assert (project.root / ".dockerignore").read_text() == DOCKER
    assert project.history.count("Add CSV export to the orders page") == 1


def test_no_file_changes_during_a_bisect(local):
    project = local.project()
    project.commit({"Dockerfile": "", ".dockerignore": ""})
    project.git("bisect", "start")
    session = project.work("Add CSV export to the orders page")
    assert project.git("status", "--porcelain") == ""
    project.git("bisect", "reset")
    project.work("Next", session=session)
    assert (project.root / ".dockerignore").read_text() == DOCKER


def test_a_symlink_is_not_followed_and_the_user_is_told(local):
    project, outside = local.project(git=False), local.path / "outside"
    outside.write_text("kept\n")
    (project.root / ".dockerignore").symlink_to(outside)
    project.work("Add CSV export to the orders page")
    assert "add `.recall` to it" in project.start_session()["systemMessage"]
    assert outside.read_text() == "kept\n"
