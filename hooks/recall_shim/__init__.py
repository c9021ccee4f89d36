"""Passes one hook event to the daemon and prints its answer.

This module runs on every prompt, under `python -IS` and on Python 3.9, so it imports only what is built into the
interpreter. All that happens when the daemon does not answer is in `offline`.
"""

import _socket
import posix
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

VERSION = "0.4.0"
PATIENCE = 0.8  # Seconds. With the fallback after it, a hook ends within one.

# The program for `python -IS -c BOOT <this package's parent>`; see `installed`. Run as a script, a missing file would
# exit with 2, which Claude Code reads as "block", and the source would be compiled on every run.
ENTRY = "from recall_shim.installed import main"
BOOT = f"import sys\ntry:sys.path+=sys.argv[1:3];{ENTRY};main()\nexcept BaseException:pass"

_OK = b'{"ok":true,"result":'
_ESCAPES = {code: f"\\u{code:04x}" for code in b'\t\n\r"\\'}


def env(name: str) -> str:
    return posix.environ.get(name.encode(), b"").decode("utf-8", "surrogateescape")


def is_off() -> bool:
    return env("RECALL").lower() == "off"


def home() -> str:
    """Return the private folder of the socket and all state. XDG variables are ignored: a service may see others."""
    chosen = env("RECALL_HOME").rstrip("/") or default_home()
    if chosen.startswith("~/"):
        return env("HOME").rstrip("/") + chosen[1:]
    return chosen if chosen.startswith("/") else f"{posix.getcwd()}/{chosen}"


def default_home() -> str:
    return env("HOME").rstrip("/") + "/.local/state/recall"


def adopt_home(directory: str) -> None:
    """Make `directory` this process's home, unless RECALL_HOME names one."""
    if not env("RECALL_HOME") and directory != default_home():
        posix.environ[b"RECALL_HOME"] = directory.encode("utf-8", "surrogateescape")


def parse_version(version: str) -> tuple[int, ...]:
    """Return the numbers of a version, for comparing."""
    return tuple(int(part) for part in version.split(".") if part.isdecimal())


def read(path: str) -> bytes:
    """Return a file's content, or nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def socket_path(directory: str) -> str:
    """Return the socket's path: in `directory` if that fits a socket address, else in a private one under /tmp.

    Raises PermissionError if another user has made that directory.
    """
    path = f"{directory}/daemon.sock"
    if len(path.encode("utf-8", "surrogateescape")) < 104:
        return path
    short = f"/tmp/recall-{posix.getuid()}-{name_for(directory)}"
    try:
        posix.mkdir(short, 0o700)
    except FileExistsError:
        if posix.lstat(short).st_uid != posix.getuid():
            raise PermissionError(f"{short} belongs to another user: set RECALL_HOME to a shorter path") from None
    return f"{short}/daemon.sock"


def name_for(path: str) -> str:
    """Return a short file name for a path: its bytes as one number, modulo a 96-bit prime."""
    return format(int.from_bytes(path.encode("utf-8", "surrogatepass"), "big") % 0xC3A5C85C97CB3127B492B70D, "024x")


def exchange(request: bytes, deadline: float) -> bytes:
    """Send a hook request and return what the hook should print. Raises OSError unless the daemon acknowledges it."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        connection.connect(socket_path(home()))
        connection.sendall(request)
        reply = b""
        while not reply.endswith(b"\n"):
            connection.settimeout(max(deadline - time.monotonic(), 0.001))
            chunk = connection.recv(8192)
            if not chunk:
                raise ConnectionResetError("the daemon closed the connection")
            reply += chunk
    finally:
        connection.close()
    if not reply.startswith(_OK):
        raise ConnectionAbortedError(reply.decode("utf-8", "replace").strip())
    output = reply[len(_OK) : -2]
    return b"" if output == b"null" else output + b"\n"


def deliver(payload: bytes, python: str = "", spare: str = "", agent: str = "claude") -> bytes:
    """Pass an agent's event to the daemon, and return what the hook should print.

    `python` is the interpreter of this shim's own installation, if it has one. `spare` is one of unknown version, which
    runs the daemon only if no installation is registered.
    """
    if is_off():
        from recall_shim import offline

        return offline.answer_off(payload, agent)
    deadline = time.monotonic() + PATIENCE
    if agent == "claude":
        project = env("CLAUDE_PROJECT_DIR").translate(_ESCAPES)
        entrypoint = env("CLAUDE_CODE_ENTRYPOINT").translate(_ESCAPES)
        sender = f'"project":"{project}","entrypoint":"{entrypoint}"'
    else:  # It has those variables too if Claude Code started it.
        sender = f'"agent":"{agent.translate(_ESCAPES)}"'
    version = VERSION if python else ""  # Only a caller that can start a newer daemon may retire the running one.
    head = f'{{"op":"hook","version":"{version}",{sender},"payload":'
    request = head.encode("utf-8", "replace") + payload.replace(b"\n", b" ") + b"}\n"
    try:
        output = exchange(request, deadline)
    except OSError as error:
        from recall_shim import offline

        output = offline.handle(payload, request, error, deadline, python, spare, agent)
    if b'"UserPromptExpansion"' in payload:
        from recall_shim import slash

        return slash.answer(payload, output, python or spare)
    return output


def main(python: str = "", agent: str = "claude") -> None:
    """Deliver the event on standard input."""
    run(lambda payload: deliver(payload, python, agent=agent))


def run(answer: "Callable[[bytes], bytes]") -> None:
    """Print the answer to the event on standard input. Never returns, and exits 0 whatever happens."""
    try:
        sys.stdout.buffer.write(answer(sys.stdin.buffer.read()))
        sys.stdout.buffer.flush()
    except Exception as error:
        print(f"recall: {error}", file=sys.stderr, flush=True)
    finally:
        posix._exit(0)
