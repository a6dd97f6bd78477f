"""Carries files from one baseline to another: an earlier search's best, or the snapshot itself."""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from hillclimb.engine.proposer import bring_in
from hillclimb.engine.session import Session
from hillclimb.errors import UsageError
from hillclimb.model.events import Noticed
from hillclimb.workspace import Baseline, Changeset, File, disk, history, merge
from hillclimb.workspace.changeset import folders_of, parents
from hillclimb.workspace.manifest import Entry
from hillclimb.workspace.snapshot import REPOSITORY

# Python's bytecode check counts whole seconds, so a candidate's edit must fall into another one.
_AGE = 2 * 10**9


def rebased(changeset: Changeset, old: Baseline, new: Baseline) -> Changeset | None:
    """The same change against another baseline, or None if it conflicts."""

    def against_new(version: Changeset) -> Changeset:
        files = {path: old.read(path, version) for path in changeset.paths}
        unlike = {path: file for path, file in files.items() if file != new.read(path)}
        deleted = frozenset(path for path, file in unlike.items() if file is None)
        return Changeset({path: file for path, file in unlike.items() if file}, deleted)

    return merge(new, against_new(Changeset()), Changeset(), against_new(changeset))


def carry_over(session: Session, earlier: str, its_baseline: Baseline, its_best: Changeset) -> None:
    """The change has to pass this search's own gate, as scores from two instruments are never compared."""
    changeset = rebased(its_best, its_baseline, session.baseline)
    if changeset is None:
        raise UsageError(f"The best of search {earlier} conflicts with the files as they are now.")
    if changeset.paths:
        bring_in(session, changeset, "carried", f"The best of search {earlier}.")
    else:
        session.ledger.record(Noticed(f"The files already hold all that search {earlier} found."))


def copied(baseline: Baseline, folder: Path) -> Baseline:
    shutil.copytree(baseline.folder, folder, symlinks=True)
    return Baseline.open(folder)


def amended(baseline: Baseline, versions: Mapping[str, File | None]) -> Baseline:
    """Rewrite a snapshot that nothing has used yet to hold these files, where None means no file."""
    changeset, manifest = Changeset.of(versions), baseline.manifest
    entries = {path: entry for path, entry in manifest.files.items() if path not in versions}
    paths = {*entries, *changeset.files}
    if clashes := folders_of(paths) & paths:
        raise UsageError(f"{min(clashes)} is a file on one side and a folder on the other. Move it aside.")
    for path in versions:
        if path in manifest.files or path in baseline.folders:
            disk.remove(str(baseline.path(path)))
    aged = time.time_ns() - _AGE
    for path, file in changeset.files.items():
        baseline.path(path).parent.mkdir(parents=True, exist_ok=True)
        disk.create(str(baseline.path(path)), file)
        entries[path] = Entry(file.mode, len(file.content), file.digest, aged)
    private = sorted({*manifest.private, *filter(baseline.is_private, changeset.files)} & paths)
    empty = [path for path in manifest.empty_folders if paths.isdisjoint([path, *parents(path)])]
    evolve(manifest, files=entries, private=private, empty_folders=empty).save(baseline.folder)
    repository = baseline.folder / REPOSITORY
    disk.remove(str(repository))
    history.record(repository, baseline.tree, sorted(paths.difference(private)))
    return Baseline.open(baseline.folder)
