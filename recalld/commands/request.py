"""The `operation` decorator, which makes a function an operation of the protocol, and the types of common fields."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Final, Literal, NamedTuple, TypeVar

import msgspec

from recalld.commands.call import Call
from recalld.errors import DaemonError
from recalld.events import DEFAULT_CLIENT
from recalld.project.registry import ProjectRegistry
from recalld.text.json import FilePath

PROTOCOL: Final = 1

Name = Annotated[str, msgspec.Meta(max_length=256)]
Seconds = Annotated[float, msgspec.Meta(ge=-1e11, le=1e12)]  # Since the epoch.
Count = Annotated[int, msgspec.Meta(ge=0)]

Progress = Callable[[int, int], None]  # Takes the work done and its total, from any thread.
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[object]])


class Request(msgspec.Struct, tag_field="op", tag=str.lower, kw_only=True, forbid_unknown_fields=True):
    """The fields that every request has. Its `op` is the name of its class in lower case."""

    version: Name = ""
    protocol: Literal[1] = PROTOCOL
    progress: bool = False


OPERATIONS: dict[str, type[Request]] = {}


class Caller(NamedTuple):
    """The first argument of an operation that needs more than a `Call`, such as one about all projects."""

    projects: ProjectRegistry
    progress: Progress
    stores: dict[str, Path]  # Where the caller's agents keep their sessions, which the daemon may not know.

    @asynccontextmanager
    async def open(self, directory: str) -> AsyncIterator[Call]:
        """Find the project that holds a folder, and take in its waiting turns. Raises DaemonError if there is none."""
        call = Call(*await self.projects.find(directory), self.progress)
        with suppress(DaemonError):  # Most commands are still useful on a full disk.
            await call.project.catch_up()
        with call.project.reporting_rebuilds(self.progress):
            yield call


class Command(Request):
    """A request that a function of this package answers. `operation` makes a subclass for each function."""

    answer: ClassVar[Callable[..., Awaitable[object]]]

    homes: dict[Name, FilePath] = {}  # By agent.
    claude_dir: FilePath = ""

    async def perform(self, projects: ProjectRegistry, progress: Progress) -> object:
        """Return the result, or raise DaemonError. Every earlier hook has reached its project's queue."""
        homes = {DEFAULT_CLIENT: self.claude_dir, **self.homes}
        caller = Caller(projects, progress, {agent: Path(home) for agent, home in homes.items() if home})
        fields = {name: getattr(self, name) for name in self.__struct_fields__ if name not in Command.__struct_fields__}
        return await type(self).answer(caller, **fields)


def operation(function: Handler) -> Handler:
    """Make the daemon accept requests whose `op` is the function's name, less a final underscore.

    The parameters after the first are the request's fields, and are checked against their annotations. The first is a
    `Caller` or a `Call`. For a `Call` the request also has the field `project`, and that project is opened.
    """

    async def in_project(caller: Caller, project: str, **others: object) -> object:
        async with caller.open(project) as call:
            return await function(call, **others)

    first, *rest = inspect.signature(function).parameters.values()
    fields: list[Any] = [
        (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default) for each in rest
    ]
    answer: Callable[..., Awaitable[object]] = function
    if first.annotation is Call:
        fields.append(("project", FilePath))
        answer = in_project
    op = function.__name__.removesuffix("_")
    request: Any = msgspec.defstruct(op, fields, bases=(Command,), namespace={"answer": answer}, kw_only=True)
    OPERATIONS[op] = request
    return function


def milliseconds(seconds: float) -> int:
    return int(seconds * 1000)
