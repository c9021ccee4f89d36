"""The events of a finished shell command, the same for every client: its outcome, commits and pull request."""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby, pairwise

from recalld.events import Event
from recalld.text import shell

_OUTPUT_EDGE = 8000  # Characters read at each end of a command's output.
_MAX_SCRIPT = 4000  # Characters of a command, less its here-documents, that are searched for commits.
_ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_COMMIT = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)")
_LOGGED = re.compile(r"(?m)^([0-9a-f]{7,40}) (?:\(HEAD[^)\n]{0,200}\) )?(.+)")
_REFUSED = re.compile(r"(?im)^(?:fatal|error|aborting)\b|^no(?:thing| changes) added|failed\b(?<! 0 failed)")
_PULL_REQUEST = re.compile(r"https://[\w./-]{1,200}/pull/\d+")
_HEREDOC = re.compile(r"""(?s)(?<!<)<<-? ?['"\\]?(\w++)['"]?([^\n]{0,1000}+)\n(.*?)(?:(?<=\n)\t*+\1(?![^\n)])|\Z)""")
_PLACEHOLDER = re.compile("\0(\\d+)\0")
_GIT_COMMIT = re.compile(r"(?:\w+=\S* )*+(?:(?!echo |git )\w+ )?git(?: -[cC] \S+| --\S+)*+ commit(?: |$)")
_MESSAGE_OPTION = re.compile(r"(?s)(?:-[a-ln-zS]*m|--message=?)(.*)")


def output_edges(output: str) -> str:
    """Return whole lines from both ends of a long output, so that no secret is halved, without terminal escapes."""
    if len(output) > 2 * _OUTPUT_EDGE:
        output = output[:_OUTPUT_EDGE].rpartition("\n")[0] + "\n" + output[-_OUTPUT_EDGE:].partition("\n")[2]
    return _ESCAPE.sub("", output) if "\x1b" in output else output


def command_events(command: str, output: str, is_error: bool, sha: str = "") -> list[Event]:
    """Return the events of a command that ran to its end. They have no time or session yet.

    On `is_error`, `output` begins with a line "Exit code N". `sha` is a commit that the client says was made.
    A failure's `detail` is the whole `output`: the privacy filter chooses its key lines once it is clean.
    """
    failed = shell.failed(command, output, is_error)
    events = [Event("run", 0, command, "failed", detail=output) if failed else Event("run", 0, command, "ok")]
    if "git " in command and "commit" in command:
        commits = _COMMIT.findall(output) or _quiet_commits(command, output, is_error, sha)
        events += [Event("commit", 0, subject, ref=ref) for ref, subject in commits]
    if "gh pr create" in command:
        events += [Event("pr", 0, url) for url in _PULL_REQUEST.findall(output)[-1:]]
    return events


def exit_events(command: str, output: str, exit_code: int) -> list[Event]:
    """Return `command_events` for a client that records the exit code apart from the output."""
    output = output_edges(output)
    return command_events(command, f"Exit code {exit_code}\n{output}" if exit_code else output, bool(exit_code))


def _quiet_commits(command: str, output: str, is_error: bool, sha: str) -> list[tuple[str, str]]:
    """Return the hash, if known, and subject of commits for which git printed no summary."""
    subjects = list(_subjects(command))
    if not subjects:
        return []
    hashes = {subject.strip(): ref for ref, subject in reversed(_LOGGED.findall(output))}
    if sha:
        hashes[subjects[-1]] = sha[:7]
    # A `git status` after a successful commit says "nothing to commit" too.
    empty = "nothing to commit" in output and "git status" not in command
    succeeded = sha or not (is_error or empty or _REFUSED.search(output))
    return [(hashes.get(subject, ""), subject) for subject in subjects if succeeded or subject in hashes]


def _subjects(command: str) -> Iterator[str]:
    """Yield the first line of each message that `command` gives to `git commit`."""
    documents: list[str] = []

    def set_aside(heredoc: re.Match[str]) -> str:
        documents.append(heredoc[3])
        return f" \0{len(documents) - 1}\0 {heredoc[2]}"

    script = _HEREDOC.sub(set_aside, command.replace("\0", "")).replace("\\\n", " ")
    for words in _simple_commands(script[:_MAX_SCRIPT]):
        if not _GIT_COMMIT.match(" ".join(word.replace(" ", "_") for word in words)) or "--dry-run" in words:
            continue
        options = ((_MESSAGE_OPTION.fullmatch(word), following) for word, following in pairwise([*words, ""]))
        message = next((option[1] or following for option, following in options if option), "")
        if document := _PLACEHOLDER.search(message or " ".join(words)):
            message = documents[int(document[1])]
        elif "$" in message:
            continue  # The shell made the subject.
        if subject := message.strip().partition("\n")[0].strip():
            yield subject


def _simple_commands(script: str) -> list[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        runs = groupby(lexer, lambda word: bool(word) and not word.strip(";&|()\n"))
        return [list(words) for is_operator, words in runs if not is_operator]
    except ValueError:  # An unclosed quote.
        return []
