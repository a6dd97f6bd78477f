"""What a snapshot holds. Nothing in it names the snapshot's own folder, so that can be moved."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from attrs import asdict, frozen

from hillclimb.errors import RecordError
from hillclimb.workspace import disk
from hillclimb.workspace.changeset import SYMLINK
from hillclimb.workspace.patterns import Rules

NAME = "manifest.json"


class Entry(NamedTuple):
    """One file. A tuple, because a large project loads hundreds of thousands."""

    mode: int
    size: int
    digest: str
    mtime: int
    """In nanoseconds, and the same in every workspace, so that builds stay incremental."""

    def describes(self, path: str, status: os.stat_result) -> bool:
        if (disk.git_mode(status), status.st_size) != (self.mode, self.size):
            return False
        return digest_at(path, self.mode) == self.digest


def digest_at(path: str, mode: int) -> str:
    if mode == SYMLINK:
        return hashlib.sha256(os.readlink(os.fsencode(path))).hexdigest()
    digest = hashlib.sha256()
    for chunk in disk.chunks(path):
        digest.update(chunk)
    return digest.hexdigest()


@frozen
class Dialect:
    """What `git apply` expects of a patch in the project's folder."""

    prefix: str
    """Inside a repository, git reads a patch's paths from its top and silently skips the rest."""
    algorithm: str
    strict_whitespace: bool
    """Whether git is set to refuse or to alter lines with stray whitespace."""


@frozen
class Manifest:
    root: str
    files: Mapping[str, Entry]
    private: list[str]
    extra: list[str]
    """Files that the project itself lacks."""
    empty_folders: list[str]
    shared: list[str]
    links: Mapping[str, str | None]
    ignored: list[str]
    exclude: list[str]
    git_dirs: list[str]
    rules: Rules
    dialect: Dialect

    def save(self, folder: Path) -> None:
        (folder / NAME).write_text(json.dumps(asdict(self, recurse=False), default=asdict))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            data = json.loads((folder / NAME).read_bytes())
            rules = data["rules"]
            data["rules"] = Rules(
                share=tuple(rules["share"]),
                cache=tuple(rules["cache"]),
                private=tuple(rules["private"]),
                ignores={path: tuple(lines) for path, lines in rules["ignores"].items()},
                prefix=rules["prefix"],
            )
            data["files"] = {path: Entry(*row) for path, row in data["files"].items()}
            data["dialect"] = Dialect(**data["dialect"])
            return cls(**data)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise RecordError(f"The baseline in {folder} cannot be read: {error}") from error
