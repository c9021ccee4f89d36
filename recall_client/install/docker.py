"""Whether an image built from a project's root would hold its history. Docker does not read .gitignore."""

import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

_RECIPES = ("Dockerfile", "Dockerfile.*", "*.Dockerfile", "*.dockerfile", "Containerfile", "Containerfile.*")
_FOLDERS = ("", "docker/", ".docker/", ".devcontainer/", "build/", "deploy/")
_MAX_BYTES = 1 << 20


def exposures(root: Path, history: PurePosixPath) -> list[tuple[Path, Path]]:
    """Each recipe that would copy `history`, a path below `root`, with the ignore file that can prevent it."""
    recipes = {path for folder in _FOLDERS for name in _RECIPES for path in root.glob(folder + name)}
    found = []
    for recipe in sorted(path for path in recipes if path.suffix != ".dockerignore"):
        choices = [recipe.with_name(f"{recipe.name}.dockerignore"), root / ".dockerignore"]
        if recipe.name.startswith("Containerfile"):
            choices.insert(1, root / ".containerignore")
        ignore = next((path for path in choices if path.is_file()), choices[-1])
        if any(_covers(source, history) for source in _sources(recipe)) and not _ignores(ignore, history):
            found.append((recipe, ignore))
    return found


def _sources(recipe: Path) -> list[str]:
    """What COPY and ADD take from the build context."""
    sources = []
    for line in re.sub(r"\\\r?\n", " ", _text(recipe)).splitlines():
        instruction, *words = re.findall(r'[^\s",]+', line) or [""]
        if instruction.upper() in ("COPY", "ADD") and not any(word.startswith("--from") for word in words):
            sources += [word for word in words if not word.startswith("--") and word not in ("[", "]")][:-1]
    return sources


def _ignores(ignore: Path, path: PurePosixPath) -> bool:
    """The last pattern that matches decides."""
    patterns = [line.strip() for line in _text(ignore).splitlines() if line.strip() and not line.startswith("#")]
    matching = [pattern for pattern in patterns if pattern != "." and _covers(pattern.lstrip("! "), path)]
    return bool(matching) and not matching[-1].startswith("!")


def _covers(pattern: str, path: PurePosixPath) -> bool:
    """Whether the pattern names the path or a folder above it."""
    depths = {0}  # How many of the path's parts the pattern so far can stand for.
    for part in filter(None, posixpath.normpath(f"/{pattern}").split("/")):
        if part == "**" and depths:
            depths = set(range(min(depths), len(path.parts) + 1))
        else:
            depths = {at + 1 for at, name in enumerate(path.parts) if at in depths and fnmatchcase(name, part)}
    return bool(depths)


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_BYTES)
