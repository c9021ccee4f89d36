"""Which commands work, and which still fail."""

import re

import msgspec

from recalld.capture.events import Event
from recalld.capture.outcome import check_kind, is_plumbing, steps
from recalld.summary.text import clip

_KEPT = 12
_GIT_ACTION = re.compile(r"git (?:-C \S+ )?(commit|push|merge|rebase|pull|cherry-pick)\b")
_SCRIPT = re.compile(r"\S+ (?:-[ce]|-) ")


class Command(msgspec.Struct, frozen=True, array_like=True):
    """One simple command. `kind` is the kind of check, or else the program and its subcommand."""

    at: int
    text: str
    kind: str
    is_check: bool
    error: str = ""

    @property
    def targets(self) -> set[str]:
        """The arguments that narrow it to some files or tests."""
        arguments = (word.strip("'\"") for word in self.text.split()[1:] if word not in (".", "./..."))
        return {word for word in arguments if word[:1] != "-" and re.search(r"[/.A-Z_]", word)}

    def settles(self, failure: "Command") -> bool:
        """Whether this success shows that the failure is over: it is the same, or a wider run of the same check."""
        if self.at < failure.at or failure.kind not in (self.kind, "check" if self.is_check else None):
            return self.at >= failure.at and self.kind == "check" and failure.is_check
        where = f"{failure.text} {failure.error}"
        narrowed = (target.rstrip("./").removeprefix("./") for target in self.targets)
        return not self.is_check or all(target in where for target in narrowed)


class Commands:
    """Follows one session's runs."""

    def __init__(self) -> None:
        self.failing: list[Command] = []
        self.working: dict[str, Command] = {}
        self._tried_this_turn: list[Command] = []

    def new_turn(self) -> None:
        self._tried_this_turn = []

    def add(self, run: Event) -> None:
        found = _commands(run)
        if run.status == "failed" and found:
            culprit = next((command for command in reversed(found) if command.is_check), found[-1])
            failure = msgspec.structs.replace(culprit, error=clip(run.detail.partition("\n")[0], 160))
            self.failing = [*(old for old in self.failing[-_KEPT:] if not culprit.settles(old)), failure]
            self._tried_this_turn.append(failure)
            self.working.pop(failure.text, None)
        elif run.status in ("ok", ""):
            for command in found:
                self._worked(command, known=run.status == "ok")

    def all_clear(self) -> None:
        """Someone said that the checks pass, having run them where we cannot see."""
        self.failing = [failure for failure in self.failing if not failure.is_check]

    def _worked(self, command: Command, *, known: bool) -> None:
        if known and self.failing:
            # When something else works right after a failed attempt, the model found another way.
            abandoned = [tried for tried in self._tried_this_turn if not tried.is_check and tried.kind[:4] != "git "]
            self.failing = [old for old in self.failing if not command.settles(old) and old not in abandoned]
        self.working.pop(command.text, None)
        self.working[command.text] = command
        if len(self.working) > _KEPT:
            del self.working[
                next((text for text, old in self.working.items() if old.targets), next(iter(self.working)))
            ]


def _commands(run: Event) -> list[Command]:
    found = []
    for step in steps(run.text)[:12]:
        if action := _GIT_ACTION.match(step):
            found.append(Command(run.at, f"git {action[1]}", f"git {action[1]}", is_check=False))
        elif not is_plumbing(step) and not _SCRIPT.match(step):
            kind = check_kind(step)
            name = " ".join([word for word in step.split() if word[0] != "-"][:3])
            found.append(Command(run.at, clip(step, 120), kind or name[:80], is_check=bool(kind)))
    return found
