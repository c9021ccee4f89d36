"""Whether a shell command failed, and the lines that say why."""

import re

_CHECK = re.compile(
    r"\b(?:tests?|pytest|jest|vitest|rspec|phpunit|unittest|tox|lint|eslint|ruff|mypy|tsc|typecheck|check|clippy|vet"
    r"|build|make|mvn|gradlew?)\b"
)
_LOOKS = re.compile(
    r"(?:cd \S+ && )?(?:grep|rg|egrep|find|cat|sed|head|tail|ls|diff|which|test|git (?:grep|log|show|diff))\b"
)
_FAILURE = re.compile(
    r"(?m)^[ \t]{0,20}(?:FAIL(?:ED)?\b|--- FAIL|\(fail\)|Traceback \(most|panic:|error(?:\[\w+\])?:|npm ERR!)"
    r"|(?<![\w.])[1-9]\d{0,5} (?:fail|failed|failing|errors?)\b|error TS\d"
)
_TELLING = re.compile(r"(?i)error|fail|panic|fatal|cannot|not found|denied")


def failed(command: str, output: str, is_error: bool) -> bool:
    """`output` is the end of what the command printed; on `is_error` it begins with "Exit code N"."""
    if _LOOKS.match(command):
        return is_error and output.strip() != "Exit code 1"
    return is_error or bool(_CHECK.search(command) and _FAILURE.search(output))


def key_lines(output: str) -> str:
    """At most three lines of a failed command's output, which is already redacted."""
    lines = list(dict.fromkeys(filter(None, map(str.strip, output.split("\n")))))
    telling = [line for line in lines if _TELLING.search(line)]
    return "\n".join(line[:240] for line in telling[:3] or lines[-2:])
