"""The base classes of requests, and the decorator that makes one an operation of the protocol."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Final, Literal, Protocol, TypeVar

import msgspec

from recall_shim.checkouts import Checkout
from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.events import DEFAULT_CLIENT
from recalld.project.config import Settings
from recalld.project.handle import ProjectHandle

PROTOCOL: Final = 1

FilePath = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^[^\x00]*$")]
Name = Annotated[str, msgspec.Meta(max_length=256)]
Seconds = Annotated[float, msgspec.Meta(ge=-1e11, le=1e12)]  # Since the epoch.
Count = Annotated[int, msgspec.Meta(ge=0)]

Progress = Callable[[int, int], None]  # Takes the work done and its total, from any thread.


class Request(msgspec.Struct, tag_field="op", tag=str.lower, kw_only=True, forbid_unknown_fields=True):
    """The fields that every request has. Its `op` is the name of its class in lower case."""

    version: Name = ""
    protocol: Literal[1] = PROTOCOL
    progress: bool = False


R = TypeVar("R", bound=Request)

OPERATIONS: dict[str, type[Request]] = {}


def operation(request: type[R]) -> type[R]:
    """Make the daemon accept requests of this class."""
    OPERATIONS[request.__name__.lower()] = request
    return request


class Projects(Protocol):
    """What a command may use of the daemon's `ProjectRegistry`."""

    home: Path
    settings: Settings

    @property
    def handles(self) -> Mapping[Path, ProjectHandle]: ...
    def __contains__(self, root: object) -> bool: ...
    def get(self, root: Path) -> ProjectHandle: ...
    async def find(self, directory: str) -> tuple[ProjectHandle, Checkout]: ...
    async def find_former(self, directory: str) -> ProjectHandle | None: ...


class Command(Request):
    """A request that a module of this package answers."""

    async def perform(self, projects: Projects, progress: Progress) -> object:
        """Return the result, or raise DaemonError. Every earlier hook has reached its project's queue."""
        raise NotImplementedError


class ForProject(Command):
    """A command about one project. A subclass adds its fields and defines `run`."""

    project: FilePath  # Any folder of the project.

    async def run(self, call: Call) -> object:
        raise NotImplementedError

    async def perform(self, projects: Projects, progress: Progress) -> object:
        return await self.catch_up_and_run(Call(*await projects.find(self.project), progress))

    async def catch_up_and_run(self, call: Call) -> object:
        try:
            await call.project.catch_up()
        except DaemonError:
            if self.needs_every_turn():
                raise
        with call.project.reporting_rebuilds(call.progress):
            return await self.run(call)

    def needs_every_turn(self) -> bool:
        """Whether to fail if the waiting turns cannot be written. Most commands are still useful on a full disk."""
        return False


class FromStores(ForProject):
    """A command that reads the agents' own stores of sessions."""

    homes: dict[Name, FilePath] = {}  # By agent.
    claude_dir: FilePath = ""

    def stores(self) -> dict[str, Path]:
        """Return where the caller's agents keep their sessions, which the daemon's environment may not say."""
        return {agent: Path(home) for agent, home in {DEFAULT_CLIENT: self.claude_dir, **self.homes}.items() if home}


def milliseconds(seconds: float) -> int:
    return int(seconds * 1000)
