"""Brings a changeset into the user's project: the only code here that writes there."""

import os
import stat
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from hillclimb.errors import UsageError
from hillclimb.model.text import some
from hillclimb.workspace import disk, git, lines
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import EXECUTABLE, Changeset, File, folders_of, parents
from hillclimb.workspace.patches import in_project
from hillclimb.workspace.snapshot import read_live
from hillclimb.workspace.symlinks import unsafe_link

Versions = Mapping[str, File | None]


class AlreadyApplied(UsageError):
    """The project has the whole change already."""


def apply(baseline: Baseline, changeset: Changeset, *, branch: str | None = None, message: str = "") -> None:
    """Merge the changeset into the working tree, or commit it to a new branch. On failure nothing changes."""
    if not baseline.root.is_dir():
        raise UsageError(
            f"The project's folder {baseline.root} is gone. Use `git apply` with the patch instead."
        )
    if fault := unsafe_link(baseline, changeset):
        raise UsageError(f"{fault} Nothing was changed.")
    try:
        if branch is None:
            _into_working_tree(baseline, changeset)
        else:
            _onto_branch(baseline, changeset, branch, message or "Apply hillclimb's best change")
    except OSError as error:
        raise UsageError(f"Cannot apply the change: {error}. Nothing was changed.") from error


def _merge(
    baseline: Baseline, changeset: Changeset, current: Callable[[str], File | None]
) -> tuple[Versions, list[str]]:
    """The files to write or delete, and the paths that conflict."""
    versions, conflicts = {}, []
    for path in changeset.paths:
        now = current(path)
        try:
            if (file := lines.merged(in_project(baseline, path), now, changeset.files.get(path))) != now:
                versions[path] = file
        except lines.Conflict:
            conflicts.append(path)
    return versions, conflicts


def _into_working_tree(baseline: Baseline, changeset: Changeset) -> None:
    root = baseline.root

    def current(path: str) -> File | None:
        return (
            None if any((root / folder).is_symlink() for folder in parents(path)) else read_live(root, path)
        )

    versions, conflicts = _merge(baseline, changeset, current)
    deleted = {path for path, file in versions.items() if not file}
    conflicts += [path for path, file in versions.items() if file and _is_blocked(root, path, deleted)]
    if conflicts:
        raise UsageError(
            f"Your own work since the search began conflicts with the change in {some(conflicts, 5)}. "
            "Nothing was changed. Set that work aside and try again, or merge `hillclimb diff` by hand."
        )
    if not versions:
        raise AlreadyApplied(f"The change is already applied in {root}.")
    _write(root, versions, deleted)


def _is_blocked(root: Path, path: str, deleted: set[str]) -> bool:
    """Whether something that is to stay lies where this file or one of its folders must go."""
    for folder in reversed(list(parents(path))):
        status = disk.status_of(f"{root}/{folder}")
        if not status or not stat.S_ISDIR(status.st_mode):
            return status is not None and folder not in deleted
    status = disk.status_of(f"{root}/{path}")
    if not status or disk.git_mode(status):
        return False
    inside = (found for found in (root / path).rglob("*") if found.is_symlink() or not found.is_dir())
    return not stat.S_ISDIR(status.st_mode) or any(
        str(found.relative_to(root)) not in deleted for found in inside
    )


def _write(root: Path, versions: Versions, deleted: set[str]) -> None:
    """New files are written aside first, then swapped in by renames that can each be undone."""
    with tempfile.TemporaryDirectory(dir=root, prefix=".hillclimb-") as aside, ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            source.rename(target)
            undo.callback(target.rename, source)

        files = {path: file for path, file in versions.items() if file}
        for number, (path, file) in enumerate(files.items()):
            disk.create(f"{aside}/new-{number}", file)
            _inherit_permissions(root / path, Path(aside, f"new-{number}"), file)
        for number, path in enumerate([*deleted, *files]):
            if os.path.lexists(root / path):
                move(root / path, Path(aside, f"old-{number}"))
        for folder in sorted(folders_of(files)):
            if not (root / folder).is_dir():
                (root / folder).mkdir()
                undo.callback((root / folder).rmdir)
        for number, path in enumerate(files):
            move(Path(aside, f"new-{number}"), root / path)
        undo.pop_all()
    for folder in sorted(folders_of(deleted), reverse=True):
        if files.keys().isdisjoint(parents(folder)):
            with suppress(OSError):  # Like git, remove only the folders that became empty.
                (root / folder).rmdir()


def _inherit_permissions(old: Path, new: Path, file: File) -> None:
    status = disk.status_of(str(old))
    if status and stat.S_ISREG(status.st_mode) and not file.is_link:
        bits = stat.S_IMODE(status.st_mode)
        if disk.git_mode(status) != file.mode:
            bits = bits | (bits & 0o444) >> 2 if file.mode == EXECUTABLE else bits & ~0o111
        new.chmod(bits)


def _onto_branch(baseline: Baseline, changeset: Changeset, branch: str, message: str) -> None:
    root, ref = baseline.root, f"refs/heads/{branch}"
    head = git.commit_id(root, "HEAD")
    if not head:
        raise UsageError(f"{root} has no git commit to branch from. Apply without --branch.")
    if git.ask(root, "check-ref-format", "--branch", branch) != branch or not branch:
        raise UsageError(f"{branch!r} is not a valid name for a branch.")
    if git.commit_id(root, ref):
        raise UsageError(f"The branch {branch!r} exists already. Choose another name.")
    blobs = git.blobs(root, head)
    versions, conflicts = _merge(
        baseline, changeset, lambda path: blobs[path].checked_out(root, path) if path in blobs else None
    )
    if conflicts:
        raise UsageError(
            f"The change does not fit HEAD in {some(conflicts, 5)}: it depends on work that is uncommitted, "
            "in a submodule, or was edited since. Nothing was changed. "
            "Commit that work, or apply without --branch."
        )
    if not versions:
        raise AlreadyApplied("The change is already applied in HEAD.")
    tree = _tree_with(root, head, versions)
    commit = git.run(root, "commit-tree", tree, "-p", head, stdin=message.encode(errors="replace") + b"\n")
    git.run(root, "update-ref", "-m", "hillclimb apply", ref, commit.decode().strip(), "")


def _tree_with(root: Path, head: str, versions: Versions) -> str:
    prefix = git.prefix_of(root)
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        git.run(root, "read-tree", head, env=env)
        deleted = os.fsencode("".join(f"{path}\0" for path, file in versions.items() if not file))
        git.run(root, "update-index", "--force-remove", "-z", "--stdin", stdin=deleted, env=env)
        for path, file in versions.items():
            if file:
                form = "--no-filters" if file.is_link else f"--path={path}"
                blob = (
                    git.run(root, "hash-object", "-w", "--stdin", form, stdin=file.content).decode().strip()
                )
                git.run(
                    root,
                    "update-index",
                    "--add",
                    "--cacheinfo",
                    f"{file.mode:o},{blob},{prefix}{path}",
                    env=env,
                )
        return git.run(root, "write-tree", env=env).decode().strip()
