"""Two machines, each with its own home, state folder and daemon, and the same project."""

from contextlib import contextmanager

from recalld.history.parse import parse
from tests.support.local import LocalSandbox
from tests.support.transcripts import Transcript


class _Machine(LocalSandbox):
    """The process has the environment of one of the two, so each shim and command line is given its own."""

    def recall(self, *arguments, cwd=None):
        return super().recall(*arguments, cwd=cwd, env=self.env)

    def shim(self, payload, env, python):
        return super().shim(payload, self.env | env, python)


@contextmanager
def two_machines():
    """Yield each machine's project."""
    with _Machine() as laptop, _Machine() as desktop:
        projects = laptop.project(git=False), desktop.project(git=False)
        for project in projects:
            project.client.check()
        yield projects


def exported(project):
    project.client.export(path := project.sandbox.home / "shop.recall")
    return path


def carry(source, target, **options):
    """Export on one machine and import on the other, and return what was merged."""
    return target.client.import_([exported(source)], **options)["merged"][0]


def continued_on(project, session):
    """Copy a session's transcript to another machine."""
    copy = Transcript(project.transcript_path().with_name(session.path.name), cwd=project.root)
    copy.parent = session.parent
    return copy.raw(b"".join(session.lines))


def memory(project):
    """Return the events of the history, by session in the order of their ids."""
    sessions = {}
    for event in sorted(parse(project.history), key=lambda event: event.session):
        sessions.setdefault(event.session, []).append(event)
    return sessions
