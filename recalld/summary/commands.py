"""Which commands work, and which still fail."""

import re

import msgspec

from recalld.events import Event
from recalld.summary.text import clip
from recalld.text.shell import check_kind, is_plumbing, steps

_KEPT = 12
_GIT_ACTION = re.compile(r"(?:\w+ )?git (?:-C \S+ )?(commit|push|merge|rebase|pull|cherry-pick)(?: |$)")
_THROWAWAY = re.compile(r"\S+ (?:-[ce]|-)(?: |$)|.* --(?:help|version)\b")
_NARROWING = re.compile(r"[/.A-Z_]")


class Command(msgspec.Struct, frozen=True, array_like=True):
    """One simple command. `kind` is the kind of check, or else the program and its first arguments."""

    at: int
    text: str
    kind: str
    is_check: bool
    error: str = ""

    @property
    def is_git(self) -> bool:
        return self.kind.startswith("git ")

    @property
    def targets(self) -> list[str]:
        """The arguments that narrow it to some files or tests."""
        arguments = (word.strip("'\"") for word in self.text.split()[1:] if word[0] != "-" and _NARROWING.search(word))
        return list(filter(None, (word.rstrip("./").removeprefix("./") for word in arguments)))

    def settles(self, failure: "Command") -> bool:
        """Whether this later success shows that the failure is over: it is the same, or a wider run of the check."""
        if self.is_git and failure.is_git:
            return self.kind == failure.kind or failure.kind != "git push"
        if not (self.is_check and failure.is_check):
            return self.kind == failure.kind
        if self.kind not in (failure.kind, "check"):
            return False
        return all(target in f"{failure.text} {failure.error}" for target in self.targets)


class Commands:
    """Follows one session's runs."""

    def __init__(self) -> None:
        self.failing: list[Command] = []
        self.working: dict[str, Command] = {}

    def add(self, run: Event, turn_start: int) -> None:
        found = _commands(run)
        if run.status == "failed" and found:
            culprit = next((command for command in reversed(found) if command.is_check), found[-1])
            failure = msgspec.structs.replace(culprit, error=clip(run.detail.partition("\n")[0], 160))
            self.failing = [*(old for old in self.failing[-_KEPT:] if not culprit.settles(old)), failure]
            self.working.pop(failure.text, None)
        elif run.status in ("ok", ""):
            for command in found:
                self._remember(command)
                if run.status and self.failing:
                    self.failing = [
                        old for old in self.failing if not command.settles(old) and not is_attempt(old, turn_start)
                    ]

    def _remember(self, command: Command) -> None:
        self.working.pop(command.text, None)
        self.working[command.text] = command
        if len(self.working) > _KEPT:
            minor = (text for text, old in self.working.items() if not (old.is_check or old.is_git) or old.targets)
            del self.working[next(minor, next(iter(self.working)))]


def is_attempt(failure: Command, turn_start: int) -> bool:
    """A failure in this turn that is no check: once something else works, the model has found another way."""
    return failure.at >= turn_start and not failure.is_check and not failure.is_git


def _commands(run: Event) -> list[Command]:
    found = []
    for step in steps(run.text)[:12]:
        if action := _GIT_ACTION.match(step):
            found.append(Command(run.at, f"git {action[1]}", f"git {action[1]}", is_check=False))
        elif not is_plumbing(step) and not _THROWAWAY.match(step):
            kind = check_kind(step)
            name = " ".join([word for word in step.split() if word[0] != "-"][:3])
            found.append(Command(run.at, clip(step, 120), kind or name[:80], is_check=bool(kind)))
    return found
