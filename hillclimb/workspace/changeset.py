"""A candidate's files, as differences from the baseline."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from attrs import field, frozen

from hillclimb.errors import HillclimbError, RecordError

REGULAR, EXECUTABLE, SYMLINK = 0o100644, 0o100755, 0o120000
MAX_FILES = 5_000
MAX_BYTES = 100 * 2**20

_UNSAFE_PATH = re.compile(r"(?:\A|/)(?:\.{0,2}|\.git)(?:/|\Z)|\0", re.IGNORECASE)


class TooLarge(HillclimbError):
    """A change is past a stated limit."""


@frozen
class File:
    content: bytes
    """For a symlink, its target."""
    mode: int = REGULAR

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def is_link(self) -> bool:
        return self.mode == SYMLINK

    @property
    def is_text(self) -> bool:
        return not self.is_link and b"\0" not in self.content


def _frozen_paths(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(paths)


@frozen
class Changeset:
    """Always relative to the baseline, so `Changeset()` is the baseline itself."""

    files: Mapping[str, File] = field(factory=dict, hash=False)
    deleted: frozenset[str] = field(default=frozenset(), converter=_frozen_paths)

    def __attrs_post_init__(self) -> None:
        for path in self.paths:
            if _UNSAFE_PATH.search(path):
                raise ValueError(f"{path!r} is not a plain path inside the project")

    @classmethod
    def of(cls, versions: Mapping[str, File | None]) -> Self:
        """From each path's new version, where None means deleted."""
        files = {path: file for path, file in versions.items() if file}
        return cls(files, versions.keys() - files.keys())

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted({*self.files, *self.deleted}))

    @cached_property
    def digest(self) -> str:
        return digest_of_change(self.files, self.deleted)

    def packed(self) -> list[bytes]:
        """A line of JSON with each file's mode and size, then their contents. A symlink's is its target."""
        files = {path: [file.mode, len(file.content)] for path, file in self.files.items()}
        index = json.dumps({"digest": self.digest, "files": files, "deleted": sorted(self.deleted)})
        return [f"{index}\n".encode(), *(file.content for file in self.files.values())]

    @classmethod
    def load(cls, path: Path) -> Self:
        """From a file that holds one `packed`."""
        try:
            with path.open("rb") as stream:
                index = json.loads(stream.readline())
                files = {name: File(stream.read(size), mode) for name, (mode, size) in index["files"].items()}
                changeset = cls(files, index["deleted"])
                if changeset.digest == index["digest"] and not stream.read(1):
                    return changeset
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise RecordError(f"The candidate's files in {path} cannot be read: {error}") from error
        raise RecordError(f"The candidate's files in {path} were altered after they were saved.")


UNCHANGED = Changeset()


def digest_of_change(files: Mapping[str, File], deleted: Iterable[str]) -> str:
    rows = [(path, file.mode, file.digest) for path, file in files.items()]
    return fingerprint(rows + [(path, 0, "") for path in deleted])


def fingerprint(rows: Iterable[tuple[str, int, str]]) -> str:
    """One digest for a set of (path, mode, digest of the content)."""
    text = "".join(f"{path}\0{mode:o}\0{digest}\0" for path, mode, digest in sorted(rows))
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def parents(path: str) -> Iterator[str]:
    """The folders around a relative path, innermost first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    innermost = {path.rpartition("/")[0] for path in paths} - {""}
    return innermost.union(*map(parents, innermost))
