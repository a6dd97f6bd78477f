"""Copies a project into a baseline's folder."""

import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from attrs import evolve

from hillclimb.workspace import disk, git, history
from hillclimb.workspace.changeset import REGULAR, SYMLINK, Changeset, File, folders_of, parents
from hillclimb.workspace.inventory import Inventory
from hillclimb.workspace.manifest import Dialect, Entry, Manifest, digest_at
from hillclimb.workspace.patterns import Rules, literal

TREE, REPOSITORY = "tree", "git"
# Python's bytecode check counts whole seconds, so a later edit must fall into another one.
AGE = 2 * 10**9


def take(root: Path, folder: Path, rules: Rules, exclude: list[str], extra: Mapping[str, str]) -> Manifest:
    inventory = Inventory(root, _with_link_targets(root, rules), [*exclude, str(folder)])
    sources: dict[str, File | None] = dict.fromkeys(inventory.files)
    sources |= Changeset({path: File(text.encode()) for path, text in extra.items()}).files
    private = inventory.private | set(
        filter(rules.private_paths.match, sources.keys() - inventory.files.keys())
    )
    tree, folders = folder / TREE, folders_of(sources)
    tree.mkdir(parents=True)
    for path in sorted(folders):
        (tree / path).mkdir()
    now, files = time.time_ns(), {}

    def copied() -> Iterator[str]:
        """One at a time, so that git takes each in while the next is copied."""
        for path in sorted(sources):
            files[path] = _copy(inventory, path, sources[path], f"{tree}/{path}", now)
            if path not in private:
                yield path

    history.record(folder / REPOSITORY, tree, copied())
    return Manifest(
        root=str(root),
        files=files,
        private=sorted(private),
        extra=sorted(extra.keys() - inventory.files.keys()),
        empty_folders=sorted(
            path
            for path in inventory.folders - folders_of(inventory.files)
            if files.keys().isdisjoint([path, *parents(path)])
        ),
        shared=inventory.shared,
        links=inventory.links(),
        ignored=[path for path in inventory.ignored if path not in files],
        exclude=exclude,
        git_dirs=sorted(map(str, inventory.git_dirs)),
        rules=inventory.rules,
        dialect=Dialect(
            git.prefix_of(root),
            git.ask(root, "rev-parse", "--show-object-format") or "sha1",
            git.ask(root, "config", "apply.whitespace") not in ("", "warn", "nowarn"),
        ),
    )


def _with_link_targets(root: Path, rules: Rules) -> Rules:
    """Where a private path leads through a symlink, what it leads to is private as well."""
    named = [root / entry.strip("/") for entry in rules.private]
    targets = [target for path in named if (target := Path(os.path.realpath(path))) != path]
    inside = [literal(str(target.relative_to(root))) for target in targets if root in target.parents]
    return evolve(rules, private=(*rules.private, *inside))


def read_live(root: Path, path: str) -> File | None:
    """A project's file. An absolute link into the project turns relative, to stay inside each copy."""
    file = disk.read(f"{root}/{path}")
    if file and file.is_link and (target := Path(os.fsdecode(file.content))).is_relative_to(root):
        return File(os.fsencode(os.path.relpath(target, (root / path).parent)), SYMLINK)
    return file


def _copy(inventory: Inventory, path: str, file: File | None, target: str, now: int) -> Entry:
    # The order of the times is kept, so that make still sees what was out of date.
    mtime = (now if file else min(inventory.files[path].st_mtime_ns, now)) - AGE
    mode = file.mode if file else disk.git_mode(inventory.files[path]) or REGULAR
    if file := file or (read_live(inventory.root, path) if mode == SYMLINK else None):
        disk.create(target, file)
    else:
        disk.copy(f"{inventory.root}/{path}", target, mode)
    return Entry(mode, os.lstat(target).st_size, digest_at(target, mode), mtime)
