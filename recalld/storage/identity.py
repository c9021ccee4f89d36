"""Decides whether two folders, usually on two machines, hold the same project."""

import re
from hashlib import sha256
from typing import NamedTuple, Self

from recall_shim.checkouts import Checkout
from recalld.storage import git

_URL_EXTRAS = re.compile(r"^(?:[\w+]+://)?(?:[^/]*@)?|:\d+(?=/)|(?:\.git)?/*$")


class Identity(NamedTuple):
    """What can be said of a project without reading its memory."""

    name: str  # Of its folder.
    root: str
    first_commits: list[str]  # A shallow clone has other ones than its original.
    remotes: list[str]  # A hash of each address, beginning with that of `origin`.

    @classmethod
    def of(cls, main: Checkout) -> Self:
        remotes = [hash_address(url) for url in git.remote_urls(main)]
        return cls(main.root.name, str(main.root), git.first_commits(main), remotes)

    def matches(self, other: "Identity", *, name_suffices: bool = True) -> bool:
        """Tell whether the two are one project. `name_suffices` decides where git knows nothing of one of them.

        All projects that began from one starter kit may have its first commit, and its address as a second remote. So
        the commit counts only if the folders have the same name too, and a remote only if it is the origin of one.
        """
        if self._was_cloned_from(other) or other._was_cloned_from(self):
            return True
        if self.name != other.name:
            return False
        if self.remotes and other.remotes:
            return self.remotes[0] in other.remotes or other.remotes[0] in self.remotes
        if self.first_commits and other.first_commits:
            return not set(self.first_commits).isdisjoint(other.first_commits)
        return name_suffices

    def _was_cloned_from(self, other: "Identity") -> bool:
        """Tell whether this project's origin is the other's origin, or the other's folder."""
        return bool(self.remotes) and self.remotes[0] in (*other.remotes[:1], hash_address(other.root))


def hash_address(url: str) -> str:
    """Hash a repository's address, leaving out its scheme, user, password and port."""
    return sha256(_URL_EXTRAS.sub("", url.lower()).replace(":", "/").encode(errors="replace")).hexdigest()
