"""Makes one baseline out of another."""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from hillclimb.errors import UsageError
from hillclimb.workspace import disk, history
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import Changeset, File, folders_of, parents
from hillclimb.workspace.manifest import Entry
from hillclimb.workspace.snapshot import AGE, REPOSITORY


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
    aged = time.time_ns() - AGE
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
