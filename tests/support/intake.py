"""A project's store and intake, without a daemon or git."""

from recall_shim.checkouts import Checkout
from recalld.history.parse import parse
from recalld.intake.intake import Intake
from recalld.privacy.redact import redact
from recalld.storage.history_store import HistoryStore
from recalld.storage.output_dirs import resolve_output_dirs
from recalld.storage.reloading import Reloader
from recalld.storage.state_dir import StateDir


class BareProject:
    def __init__(self, root, home):
        self.root, self.home = root, home
        root.mkdir(parents=True, exist_ok=True)
        home.mkdir(exist_ok=True)
        self.restart()

    def restart(self):
        main = Checkout(self.root, self.root, None)
        dirs = resolve_output_dirs(main, ".recall")
        self.store = HistoryStore(main, StateDir(self.home, self.root), dirs)
        Reloader(self.store).catch_up(dirs)
        self.intake = Intake(self.store, redact)

    def take(self, ref, *, restart=False, past=False):
        """Read a session to its end; with `restart`, as a new daemon would."""
        if restart:
            self.restart()
        while self.intake.step(ref, self.root, capture=True, past=past):
            pass

    def events(self):
        path = self.root / ".recall/history.md"
        return parse(path.read_text()) if path.exists() else []

    def texts(self):
        return [event.text for event in self.events()]

    def files(self):
        return {path: path.read_bytes() for path in (self.root / ".recall").iterdir()}
