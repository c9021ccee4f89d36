"""The saved prompt behind `/recall:wrap`. Every agent gets its words from `hooks/commands/wrap.md`."""

from typing import NamedTuple

from recall_client.install import shim

# A file that holds these words is Recall's. Each version of the prompt begins with them.
MARK = "Wrap up this session for Recall."


class Wrap(NamedTuple):
    description: str
    prompt: str


def load() -> Wrap:
    _, header, prompt = (shim.bundled("hooks/commands") / "wrap.md").read_text("utf-8").split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in header.splitlines())
    return Wrap(fields["description"], prompt)
