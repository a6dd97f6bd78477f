"""Finds out which of a live project's paths belong in a snapshot. It only reads."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from hillclimb.errors import UsageError
from hillclimb.workspace import disk, git
from hillclimb.workspace.changeset import folders_of, parents
from hillclimb.workspace.patterns import HISTORY_FOLDERS, LITTER, Rules, ignore_lines, is_dependency_folder

MAX_FILES = 200_000
MAX_BYTES = 4 * 2**30
_MAX_LINKS = 10_000
_TOOL_CACHES = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro", ".lock", *LITTER})


class Inventory:
    """One walk over the project. All paths are relative to its root."""

    def __init__(self, root: Path, rules: Rules, exclude: Iterable[str]) -> None:
        self.root = root
        self.files: dict[str, os.stat_result] = {}
        self.private: set[str] = set()
        self.folders: set[str] = set()
        self.shared: list[str] = []
        self.ignored: list[str] = []
        self.tracked: set[str] = set()
        self.git_dirs: set[Path] = set()
        self._exclude = frozenset(exclude)
        self._bytes = 0
        self._ignores: dict[str, tuple[str, ...]] = {}
        self.rules = evolve(rules, ignores=self._ignores, prefix="")
        for folder in (root, *root.parents):
            self._note_history(folder)
        self._enter_repository("")
        self._inherit_ignores()
        self._walk("", ignored=False)

    def _note_history(self, folder: Path) -> None:
        self.git_dirs.update(folder / name for name in HISTORY_FOLDERS if os.path.exists(folder / name))
        if os.path.isfile(folder / ".git"):  # A worktree or a submodule keeps its data elsewhere.
            places = git.ask(folder, "rev-parse", "--git-dir", "--git-common-dir").splitlines()
            self.git_dirs.update((folder / place).resolve() for place in places)

    def _enter_repository(self, folder: str) -> None:
        names = git.ask(self.root / folder, "ls-files", "-z").split("\0")
        paths = [os.path.join(folder, name) for name in names if name]
        self.tracked.update(paths, folders_of(paths))

    def _inherit_ignores(self) -> None:
        """Take up the rules from outside the project, unless they ignore the project itself."""
        default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
        self._read_ignores(
            "", self.root / (git.ask(self.root, "config", "--path", "core.excludesFile") or default)
        )
        personal = dict(self._ignores)
        self._read_excludes("")
        prefix = git.prefix_of(self.root)
        for above, folder in zip(
            self.root.parents, [*parents(prefix.rstrip("/")), ""] * bool(prefix), strict=False
        ):
            self._read_ignores(folder, above / ".gitignore")
        outer = Rules((), (), (), self._ignores)
        if prefix and not self.tracked and outer.ignore(prefix.rstrip("/"), True):
            self._ignores.clear()
            self._ignores.update(personal)
        else:
            self.rules = evolve(self.rules, prefix=prefix)

    def _read_excludes(self, folder: str) -> None:
        if place := git.ask(self.root / folder, "rev-parse", "--git-path", "info/exclude"):
            self._read_ignores(self.rules.prefix + folder, self.root / folder / place)

    def _read_ignores(self, folder: str, source: Path) -> None:
        if os.path.isfile(source):
            key = folder.rstrip("/")
            self._ignores[key] = self._ignores.get(key, ()) + ignore_lines(source.read_bytes())

    def _walk(self, folder: str, ignored: bool) -> None:
        entries = {entry.name: entry for entry in os.scandir(self.root / folder)}
        if folder and not HISTORY_FOLDERS.isdisjoint(entries):
            self._note_history(self.root / folder)
            if not ignored or folder in self.tracked:
                self._enter_repository(folder)
                self._read_excludes(folder)
        if ".gitignore" in entries:
            self._read_ignores(self.rules.prefix + folder, self.root / folder / ".gitignore")
        for name, entry in sorted(entries.items()):
            if name.lower() in HISTORY_FOLDERS or name == "__pycache__" or entry.path in self._exclude:
                continue
            self._visit(f"{folder}/{name}" if folder else name, entry, ignored)

    def _visit(self, path: str, entry: os.DirEntry[str], inside_ignored: bool) -> None:
        is_folder = entry.is_dir(follow_symlinks=False)
        private = self.rules.private_paths.match(path, is_folder)
        if not private and self._is_shared(path, entry, inside_ignored):
            self.shared.append(path)
            return
        tracked = path in self.tracked
        ignored = (is_folder or not tracked) and (inside_ignored or self.rules.names(path, is_folder))
        left_out = ignored and not tracked and not private
        folder = path.rpartition("/")[0]
        if left_out and (not inside_ignored or folder in self.tracked):
            self.ignored.append(path)
        if not is_folder:
            if not left_out:
                self._add(path, entry.stat(follow_symlinks=False), private)
        elif not left_out:
            if not private:
                self.folders.add(path)
            self._walk(path, ignored)
        elif self._may_hold_wanted_paths(entry):
            self._walk(path, ignored)

    def _may_hold_wanted_paths(self, entry: os.DirEntry[str]) -> bool:
        wanted = self.rules.private or any(not pattern.startswith("!") for pattern in self.rules.share)
        return bool(wanted) and os.access(entry, os.R_OK | os.X_OK) and not is_dependency_folder(entry.path)

    def _is_shared(self, path: str, entry: os.DirEntry[str], inside_ignored: bool) -> bool:
        if self.rules.shared_paths.match(path):
            # A folder with something private in it is shared piece by piece.
            return not (self.rules.private and any(map(self.rules.private_paths.match, self._below(path))))
        if inside_ignored or path in self.tracked:
            return False
        if os.path.isdir(entry):
            return is_dependency_folder(entry.path) and not self.rules.cache_paths.match(path, True)
        return self._is_generated(path, entry) and not self.rules.cache_paths.match(path)

    def _is_generated(self, path: str, entry: os.DirEntry[str]) -> bool:
        if not (self.rules.generated_paths.match(path) and entry.is_file(follow_symlinks=False)):
            return False
        usable = not path.endswith(".py") or (self.root / path).with_name("__init__.py").exists()
        return usable and self.rules.names(path)

    def _below(self, path: str) -> Iterator[str]:
        for folder, _, names in os.walk(self.root / path):
            relative = os.path.relpath(folder, self.root)
            yield from (f"{relative}/{name}" for name in names)

    def _add(self, path: str, status: os.stat_result, private: bool) -> None:
        if disk.git_mode(status) is None:
            return
        self.files[path] = status
        self._bytes += status.st_size
        if private:
            self.private.add(path)
        if len(self.files) > MAX_FILES or self._bytes > MAX_BYTES:
            weights: Counter[str] = Counter()
            for name, found in self.files.items():
                weights[name.partition("/")[0]] += found.st_size if self._bytes > MAX_BYTES else 1
            raise UsageError(
                f"{self.root} is past the limit of {MAX_FILES:,} files or {MAX_BYTES >> 30} GB "
                f"for a snapshot, mostly in {weights.most_common(1)[0][0]!r}. "
                "List data that is only read under `share`, and add what is not needed to .gitignore."
            )

    def links(self) -> dict[str, str | None]:
        """The symlinks that stand in for the shared paths. None leads to the original."""
        found: dict[str, str | None] = {}
        for path in self.shared:
            names = os.listdir(self.root / path) if os.path.isdir(self.root / path) else []
            if 0 < len(names) <= _MAX_LINKS:
                found |= self._links_in(path, names)
            else:
                found[path] = None
        return found

    def _links_in(self, folder: str, names: Iterable[str]) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in sorted(set(names) - _TOOL_CACHES - HISTORY_FOLDERS):
            path = f"{folder}/{name}"
            whole = self.root / path
            if whole.is_symlink():
                found[path] = self._way_back(path)
            elif (name == ".bin" or name.startswith("@")) and whole.is_dir():
                inner = self._links_in(path, os.listdir(whole))
                found |= inner if any(inner.values()) else {path: None}
            else:
                found[path] = None
        return found

    def _way_back(self, link: str) -> str | None:
        """For a link to the project's own files, as npm makes for workspaces: a relative one."""
        target = os.path.relpath(os.path.realpath(self.root / link), self.root)
        if target.split("/")[0] == ".." or any(path in self.shared for path in (target, *parents(target))):
            return None
        return os.path.relpath(self.root / target, (self.root / link).parent)
