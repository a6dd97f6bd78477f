"""Gitignore-style patterns, and the rules that keep a path out of snapshots and changesets."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from attrs import frozen
lazy from pathspec import GitIgnoreSpec

from hillclimb.errors import UsageError
from hillclimb.workspace.changeset import parents

HISTORY_FOLDERS = frozenset({".git", ".hg", ".jj", ".svn"})
LITTER = (
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".coverage",
    ".DS_Store",
)
GENERATED = ("**/_version.py", "**/version.py", "**/*.mo")
"""Files that a build writes among the sources, and that the code needs to run."""


@lru_cache(maxsize=1024)
def _compiled(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(lines)


def _is_valid(line: str) -> bool:
    try:
        _compiled((line,))
    except ValueError, re.error:
        return False
    return True


def _verdict(lines: tuple[str, ...], path: str) -> bool | None:
    # The library's expressions stop at a line break, which a file's name may hold.
    return _compiled(lines).check_file(path.replace("\n", "\r")).include


def ignore_lines(content: bytes) -> tuple[str, ...]:
    """The patterns of an ignore file. Like git, this passes over those that make no sense."""
    lines = os.fsdecode(content).removeprefix("\ufeff").splitlines()
    return tuple(line for line in lines if line.strip() and line[0] != "#" and _is_valid(line))


def literal(path: str) -> str:
    """The pattern for exactly this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


class Patterns:
    """Patterns from a setting. An entry also matches the path that it spells, such as `app/[id].js`."""

    def __init__(self, entries: Iterable[str], *, anchored: bool = False) -> None:
        lines: list[str] = []
        for entry in entries:
            sign = "!" * entry.startswith("!")
            pattern = re.sub(r"\A\.(/|\Z)", "/", entry.removeprefix(sign))
            if anchored:
                pattern = "/" + pattern.strip("/")
            if not _is_valid(pattern):
                raise UsageError(f"{entry!r} is not a valid pattern. Write it as in a .gitignore file.")
            lines.append(sign + ("**" if pattern == "/" else pattern))
            if "[" in pattern or pattern.startswith("#"):
                lines.append(sign + literal(pattern.lstrip("/")).replace("\\*", "*"))
        self.lines = tuple(lines)

    def match(self, path: str, is_folder: bool = False) -> bool:
        return bool(self.lines and _verdict(self.lines, path + "/" * is_folder))


@frozen
class Rules:
    """What is left out of one project. They are fixed at the snapshot, so no later edit can hide a file."""

    share: tuple[str, ...]
    cache: tuple[str, ...]
    private: tuple[str, ...]
    ignores: Mapping[str, tuple[str, ...]]
    """The lines of each folder's ignore file, by its path from the repository's top."""
    prefix: str = ""
    """The path from that top to the project."""

    @cached_property
    def shared_paths(self) -> Patterns:
        return Patterns(self.share, anchored=True)

    @cached_property
    def generated_paths(self) -> Patterns:
        """A `!` entry in `share` takes one out."""
        return Patterns((*GENERATED, *self.share), anchored=True)

    @cached_property
    def cache_paths(self) -> Patterns:
        return Patterns(self.cache, anchored=True)

    @cached_property
    def private_paths(self) -> Patterns:
        return Patterns(self.private)

    def names(self, path: str, is_folder: bool = False) -> bool:
        """Whether a rule leaves out this very path. The nearest ignore file decides."""
        if path.rpartition("/")[2] in LITTER or self.cache_paths.match(path, is_folder):
            return True
        whole = self.prefix + path
        for folder in (*parents(whole), ""):
            if lines := self.ignores.get(folder):
                verdict = _verdict(lines, whole[len(folder) :].lstrip("/") + "/" * is_folder)
                if verdict is not None:
                    return verdict
        return False

    def ignore(self, path: str, is_folder: bool = False) -> bool:
        return self.names(path, is_folder) or any(self.names(folder, True) for folder in parents(path))


def is_dependency_folder(path: str) -> bool:
    name = os.path.basename(path)
    if name in ("node_modules", ".venv") or os.path.lexists(f"{path}/pyvenv.cfg"):
        return True
    return name == "venv" and not os.path.lexists(f"{path}/__init__.py")
