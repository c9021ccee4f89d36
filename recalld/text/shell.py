"""Tells what a shell command does, whether it failed, and which lines of its output say why."""

import re
from collections.abc import Iterable
from itertools import filterfalse, islice

_CHECKS = {
    "test": "test tests pytest jest vitest rspec phpunit unittest tox nox mocha ctest nextest bats e2e",
    "lint": "lint eslint ruff flake8 pylint clippy vet biome rubocop shellcheck golangci",
    "types": "typecheck tsc mypy pyright",
    "build": "build compile",
    "check": "check verify ci",
}
_KIND_OF = {word: kind for kind, names in _CHECKS.items() for word in names.split()}
_BUILDERS = frozenset({"make", "mvn", "gradle", "gradlew", "ninja", "xcodebuild"})
_CHECK_WORD = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join([*_KIND_OF, *_BUILDERS])})(?![A-Za-z0-9])")
_SEARCHES = re.compile(r"(?:git )?(?:e?grep|rg|ag|pgrep|diff|cmp|which|command -v|test|\[)(?: |$)")
_PLUMBING = re.compile(
    r"(?:\w+ (?=git |gh ))?(?:git|gh|cd|ls|cat|sed|awk|head|tail|find|fd|wc|echo|printf|mkdir|touch|rm|mv|cp|ln"
    r"|chmod|curl|jq|tree|pwd|sleep|sort|uniq|cut|tr|xargs"
    r"|tee|stat|xxd|od|file|du|ps|kill|lsof|export|source|true|for|done|if|fi)(?: |$)"
)
_PREAMBLE = re.compile(r"(?:(?:\w++=\S*+|sudo|time|env|timeout \d++\w?|do|then) ++|\( *+)*+")
_QUOTED_OR_REDIRECT = re.compile(  # The first look-ahead only makes it quicker.
    r"""(?=["'\d&>])(?:"[^"]{0,500}+"|'[^']{0,500}+'|(?<!\S)[\d&]?>>?(?:&\d| ?[^\s;|&]++))"""
)
_SPLITS_A_STRING = re.compile(r"[\s|;&]")
_SPLITS_A_NAME = re.compile(r"[:_.-]")
_SEPARATOR = re.compile(r"(&&|\|\|?|[;\n])")

_PREFIX = r"^(?:\[[^\]\n]{1,40}\] |[\w@/.:-]{1,60}: )?[ \t]{0,20}"  # As task runners put before each line.
_FAILED_CASE = re.compile(
    rf"(?m){_PREFIX}(?:--- FAIL|\(fail\)|FAILED\b|FAIL[ \t:]+\S|not ok \d|[✗✕●] \S|error\[E\d|panic:)"
    r"|: error(?: TS\d+| CS\d+)?:| - error TS\d"
)
# A line that names a failed test in a run that is known to have failed. In any other run, "1) …" proves nothing.
TEST_NAME = re.compile(
    rf"{_PREFIX}(?:[✗✕×●] (?!Console)\S|\d{{1,3}}\) \S|Failed \S+ \[|\w+Tests?\.\w+:\d)|(?:\.\.\.|\)) FAILED$"
)
_FAILURE_SUMMARY = re.compile(
    rf"(?m){_PREFIX}(?:FAIL\b|npm (?:ERR!|error)|ERROR\b.{{0,40}}failed|make(?:\[\d+\])?: \*\*\*|BUILD FAIL)"
    r"|(?<![\w.])[1-9]\d{0,5} (?:fail|failed|failing|failures?|errors?|issues)(?:[,.:;) ]|$)(?<!failed:)"
    r"|(?:Failures|Errors|Failed): +[1-9]|exit(?:ed with)? (?:code|status):? [1-9]"
)
_SOURCE_LOCATION = re.compile(rf"(?m){_PREFIX}[\w@./-]{{1,200}}\.\w{{1,5}}:\d+:\d+:? (?!warning|note)\S")
_ERROR_MESSAGE = re.compile(
    rf"(?m){_PREFIX}(?:(?:\w{{0,40}}(?:Error|Exception)|error|ERROR|fatal):|E {{3}}|CONFLICT )|command not found"
)
_SUCCESS_SUMMARY = re.compile(
    r"(?m)(?<![\w.])(?:0 (?:fail|failed|failures|errors|issues)|\d{1,6} pass(?:ed|ing)?)\b|^ok\b|^PASS|\(pass\)"
)
# Every match holds one of these, and a plain search for them is far quicker than the pattern.
_SUBSTRINGS = {
    _FAILED_CASE: ("FAIL", "(fail)", "not ok ", "✗", "✕", "●", "error[E", "panic:", ": error", "- error TS"),
    _FAILURE_SUMMARY: ("FAIL", "npm ", "***", " fail", "failed", " error", " issues", "Fail", "Errors:", "exit"),
    _ERROR_MESSAGE: ("rror:", "Exception:", "ERROR:", "fatal:", "E   ", "CONFLICT ", "command not found"),
}
_POSITION = re.compile(r":\d+:\d")
_HINTS = re.compile(r"error|fail|cannot|not found|denied|no such")
_NOISE = re.compile(r"^Exit code \d+$|\(pass\)|(?<!\d)0 fail|^\d+ [|│]|^\$ |^\W*$")


def steps(command: str) -> list[str]:
    """The simple commands in a command line, without their redirections, variables and here-documents."""
    return [step for step, _ in _steps(command)]


def is_plumbing(step: str) -> bool:
    """Whether a simple command only looks around or moves files, or is git's or GitHub's."""
    return bool(_SEARCHES.match(step) or _PLUMBING.match(step))


def check_kind(step: str) -> str:
    """Which check a simple command runs: "test", "lint", "types", "build", "check", or "" for none."""
    if is_plumbing(step):
        return ""
    program, *arguments = step.split()
    program = program.rpartition("/")[2]
    for word in [program, *arguments[:8]]:
        if word in ("install", "add", "remove", "--version", "--help"):
            return ""
        parts = _SPLITS_A_NAME.split(word) if word[:1].isalpha() and "/" not in word else []
        if word != program and "." in word:
            continue  # A file that is merely named like a check.
        if kind := next(filter(None, map(_KIND_OF.get, parts)), ""):
            return kind
    return "build" if program in _BUILDERS else ""


def failed(command: str, output: str, is_error: bool) -> bool:
    """Whether a command failed, judging by its exit status or, where that was swallowed, by its output.

    On `is_error`, `output` begins with "Exit code N".
    """
    if not (is_error or (_SEPARATOR.search(command) and _CHECK_WORD.search(command, 0, 4000))):
        return False
    parts = _steps(command)
    if is_error:
        status, _, output = output.partition("\n")
        found_nothing = parts and status.strip() == "Exit code 1" and _SEARCHES.match(parts[-1][0])
        if not found_nothing:
            return True
        if len(parts) > 1 and parts[-2][1] == "&&" and check_kind(parts[-2][0]):
            return bool(output.strip())
    # Only a check whose exit status was swallowed is judged by what it printed: passing tests log errors too.
    if not any(check_kind(step) and after != "&&" for step, after in parts[:-1]):
        return False
    if _shows(_FAILED_CASE, output) or _shows(_FAILURE_SUMMARY, output):
        return True
    return (_shows(_ERROR_MESSAGE, output) or _shows(_SOURCE_LOCATION, output)) and not _SUCCESS_SUMMARY.search(output)


def key_lines(output: str) -> str:
    """At most three lines of a failed command's output, which is already redacted; the most telling first."""
    lines = list(dict.fromkeys(line.strip()[:240] for line in output.splitlines()))
    found = dict.fromkeys(_first(1, filter(TEST_NAME.search, lines)))
    for pattern in (_FAILED_CASE, _SOURCE_LOCATION, _ERROR_MESSAGE, _FAILURE_SUMMARY):
        if len(found) < 3:
            last_only = pattern is _ERROR_MESSAGE and bool(found)
            hits = filter(pattern.search, _candidate_lines(pattern, lines[::-1] if last_only else lines, output))
            found |= dict.fromkeys(_first(1 if last_only else 2, hits))
    telling = list(found)[:3] or _first(2, (line for line in lines if _HINTS.search(line.lower())))
    return "\n".join(telling or _first(2, reversed(lines))[::-1] or lines[:1])


def _first(count: int, lines: Iterable[str]) -> list[str]:
    return list(islice(filterfalse(_NOISE.search, lines), count))


def _shows(pattern: re.Pattern[str], output: str) -> bool:
    return any(map(pattern.search, _candidate_lines(pattern, output.splitlines(), output)))


def _candidate_lines(pattern: re.Pattern[str], lines: Iterable[str], output: str) -> Iterable[str]:
    """The lines of the output that the pattern could match."""
    if pattern is _SOURCE_LOCATION:
        return filter(_POSITION.search, lines) if _POSITION.search(output) else ()
    parts = [part for part in _SUBSTRINGS[pattern] if part in output]
    return (line for line in lines if any(map(line.__contains__, parts))) if parts else ()


def _steps(command: str) -> list[tuple[str, str]]:
    """Each simple command with the operator that follows it."""
    head, marker, rest = command[:4000].replace("\\\n", " ").partition("<<")
    line = head + (rest.partition("\n")[0] if marker else "")
    pieces = _SEPARATOR.split(_QUOTED_OR_REDIRECT.sub(_neutralized, line))
    trimmed = (_PREAMBLE.sub("", piece.strip(), count=1).rstrip(")") for piece in pieces[::2])
    paired = zip(trimmed, [*pieces[1::2], ""], strict=True)
    return [(step, after) for step, after in paired if step.strip() and not step.startswith("#")]


def _neutralized(found: re.Match[str]) -> str:
    """Remove a redirection, or replace what would split a quoted string."""
    return _SPLITS_A_STRING.sub("_", found[0]) if found[0][0] in "\"'" else ""
