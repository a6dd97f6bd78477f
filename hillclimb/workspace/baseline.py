"""The snapshot of a project from which every candidate starts."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from hillclimb.errors import Tampered, UsageError
from hillclimb.workspace import changeset as limits
from hillclimb.workspace import disk, snapshot
from hillclimb.workspace.changeset import (
    UNCHANGED,
    Changeset,
    File,
    TooLarge,
    digest_of_change,
    fingerprint,
    folders_of,
    parents,
)
from hillclimb.workspace.manifest import Manifest
from hillclimb.workspace.patterns import Rules
from hillclimb.workspace.spacing import is_minified, without_spacing

_COARSEST_TICK = 2 * 10**9
_SMALL_BYTES = 1 << 18


class Baseline:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.root = Path(manifest.root)
        self.private_paths = tuple(manifest.private)
        self.paths = tuple(sorted(manifest.files.keys() - manifest.private))
        """The public files."""
        self.shared = tuple(manifest.shared)
        self.ignored = tuple(manifest.ignored)
        """The top-most paths that were left out."""
        self.git_dirs = tuple(map(Path, manifest.git_dirs))
        """Where the project's history lies, for the sandbox to hide."""
        self.readable = (folder / snapshot.REPOSITORY / "objects",)
        """What a process has to read for git to work in a workspace."""
        self.tree = folder / snapshot.TREE
        self._verified: dict[str, disk.Stamp] = {}
        self._tokens: dict[str, bytes] = {}
        self._read_lately = lru_cache(32)(disk.read)

    @classmethod
    def take(
        cls,
        root: Path,
        folder: Path,
        *,
        share: Iterable[str] = (),
        cache: Iterable[str] = (),
        private: Iterable[str] = (),
        extra_files: Mapping[str, str] | None = None,
        exclude: Iterable[Path] = (),
    ) -> Self:
        """Copy the working tree at `root` into `folder`. The project is only read."""
        root, folder = Path(root).resolve(), Path(folder).resolve()
        rules = Rules(tuple(share), tuple(cache), tuple(private), {})
        excluded = [os.path.realpath(path) for path in exclude]
        try:
            manifest = snapshot.take(root, folder, rules, excluded, extra_files or {})
            manifest.save(folder)
        except PermissionError as error:
            raise UsageError(
                f"Cannot take a snapshot: no permission for {error.filename}. "
                "Make it accessible or, if it is not needed, add it to .gitignore."
            ) from error
        except OSError as error:
            raise UsageError(f"Cannot take a snapshot of {root}: {error}") from error
        return cls(folder, manifest)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(Path(folder).resolve(), Manifest.load(Path(folder)))

    @cached_property
    def digest(self) -> str:
        return self.digest_of(self.manifest.files)

    @cached_property
    def folders(self) -> set[str]:
        """The folders that hold public files."""
        return folders_of(self.paths)

    def digest_of(self, paths: Iterable[str]) -> str:
        entries = self.manifest.files
        return fingerprint(
            (path, entries[path].mode, entries[path].digest) for path in entries.keys() & paths
        )

    def path(self, relative: str) -> Path:
        return self.tree / relative

    def read(self, relative: str, changeset: Changeset = UNCHANGED) -> File | None:
        """A file as the candidate with this changeset has it."""
        if relative in changeset.files:
            return changeset.files[relative]
        if relative in changeset.deleted or relative not in self.manifest.files:
            return None
        is_small = self.manifest.files[relative].size <= _SMALL_BYTES
        if file := (self._read_lately if is_small else disk.read)(f"{self.tree}/{relative}"):
            return file
        raise Tampered(f"{self.path(relative)} is gone from the baseline. Start a new search.")

    def is_private(self, path: str, is_folder: bool = False) -> bool:
        return self.manifest.rules.private_paths.match(path, is_folder)

    def is_shared(self, path: str) -> bool:
        return any(place in self.shared for place in (path, *parents(path)))

    def altered(self, paths: Iterable[str] | None = None, thorough: bool = False) -> list[str]:
        """The files that differ from the manifest. Unless `thorough`, untouched ones are read only once."""
        entries = self.manifest.files
        chosen = entries if paths is None else entries.keys() & paths
        settled = time.time_ns() - _COARSEST_TICK
        found = []
        for path in chosen:
            place = f"{self.tree}/{path}"
            status = disk.status_of(place)
            if status and not thorough and self._verified.get(path) == disk.stamp(status):
                continue
            if not status or not entries[path].describes(place, status):
                found.append(path)
            elif status.st_ctime_ns < settled:
                self._verified[path] = disk.stamp(status)
        return sorted(found)

    def gist(self, changeset: Changeset) -> str:
        """A digest that ignores whitespace where it cannot change meaning. Mere respacing is no edit."""
        files = {}
        for path, new in changeset.files.items():
            old = self.read(path)
            tokens = without_spacing(path, new.content)
            if old and is_minified(old.content, new.content):
                files[path] = new
            elif not old or old.mode != new.mode or tokens != self._tokens_of(path, old):
                files[path] = File(tokens, new.mode)
        return digest_of_change(files, changeset.deleted)

    def _tokens_of(self, path: str, file: File) -> bytes:
        if path not in self._tokens:
            self._tokens[path] = without_spacing(path, file.content)
        return self._tokens[path]

    def capture(self, root: Path, suspects: Mapping[str, os.stat_result], deleted: set[str]) -> Changeset:
        """The changeset of a folder in which only the `suspects` can differ from this snapshot."""
        entries = self.manifest.files
        changed = {
            path: status.st_size
            for path, status in suspects.items()
            if path not in entries or not entries[path].describes(f"{root}/{path}", status)
        }
        count, size = len(changed) + len(deleted), sum(changed.values())
        if count > limits.MAX_FILES or size > limits.MAX_BYTES:
            raise TooLarge(
                f"The change has {count:,} files and {size / 2**20:,.0f} MB, past the limit of "
                f"{limits.MAX_FILES:,} files or {limits.MAX_BYTES >> 20} MB. "
                "Generated files belong in .gitignore."
            )
        files = {path: file for path in sorted(changed) if (file := snapshot.read_live(root, path))}
        # A link can turn out to be the same once it is relative.
        return Changeset({p: f for p, f in files.items() if not f.is_link or f != self.read(p)}, deleted)
