"""Outcomes and commits of shell commands."""

import pytest

from tests.support.transcripts import Transcript


@pytest.mark.parametrize(
    ("output", "result", "status"),
    [
        ("Command did not complete within its 120s timeout and was moved to the background", {}, "background"),
        ("Any new wording", {"details": {"backgroundTaskId": "b1"}}, "background"),
        ("3 passed", {"details": {"interrupted": True}}, "unfinished"),
        ("Exit code 143\nCommand timed out after 2m 0s", {"error": True}, "unfinished"),
        ("Exit code 137\n[Request interrupted by user for tool use]", {"error": True}, "unfinished"),
    ],
)
def test_a_command_that_did_not_end_has_no_outcome(output, result, status):
    [event] = Transcript().tool("Bash", {"command": "pytest"}, output, **result).events()
    assert event.status == status


@pytest.mark.parametrize(
    ("command", "output", "code", "commits"),
    [
        ('git add . && git commit -q -m "Round up" -m Body', "", 0, [("Round up", "")]),
        ("git -C sub commit -qam 'Round; up' && git log --oneline", "1a2b3c4 Round; up", 0, [("Round; up", "1a2b3c4")]),
        ('git commit -q -m "$(cat <<\'EOF\'\nDon\'t "round"\n\nBody\nEOF\n)"', "", 0, [('Don\'t "round"', "")]),
        (
            "git commit -qF - <<EOF && git push\nOne\nEOF\ngit commit -q --message=Two",
            "",
            0,
            [("One", ""), ("Two", "")],
        ),
        ("git commit -qm One && git status", "nothing to commit, working tree clean", 0, [("One", "")]),
        ("git commit -qm One && git log --oneline && git push", "1a2b3c4 One\nfatal: no", 1, [("One", "1a2b3c4")]),
        ("git commit -qm One", "", 1, []),
        ("git commit -qm One | tail", "husky - pre-commit script failed (code 1)", 0, []),
        ("git commit -qm One; ls", "nothing to commit, working tree clean", 0, []),
        ("git commit --dry-run -m One", "", 0, []),
        ('git commit -qm "$subject"', "", 0, []),
        ("cat > release <<EOF\ngit commit -qm One\nEOF", "", 0, []),
        ("echo 'git commit -qm One'", "", 0, []),
    ],
)
def test_a_quiet_commit_is_known_from_its_command(command, output, code, commits):
    events = Transcript().bash(command, output, code).events()
    assert [(event.text, event.ref) for event in events if event.kind == "commit"] == commits
