"""Puts changesets together, and takes one apart."""

from collections import defaultdict
from collections.abc import Iterable

from attrs import frozen

from hillclimb.workspace import lines
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import Changeset, File, folders_of, parents


def merge(baseline: Baseline, base: Changeset, ours: Changeset, theirs: Changeset) -> Changeset | None:
    """What `ours` and `theirs` each changed since `base`, or None if they conflict."""
    versions: dict[str, File | None] = {}
    for path in sorted({*base.paths, *ours.paths, *theirs.paths}):
        before, mine, yours = ((side.files.get(path), path in side.deleted) for side in (base, ours, theirs))
        if before == mine or yours in (before, mine):  # No file needs to be read.
            file, deleted = yours if before == mine else mine
            if file or deleted:
                versions[path] = file
            continue
        try:
            file = lines.merged(*(baseline.read(path, side) for side in (base, ours, theirs)))
        except lines.Conflict:
            return None
        if file != baseline.read(path):
            versions[path] = file
    result = Changeset.of(versions)
    return None if _in_the_way(baseline, result) else result


def rebased(changeset: Changeset, old: Baseline, new: Baseline) -> Changeset | None:
    """The same change against another baseline, or None if it conflicts."""

    def against_new(version: Changeset) -> Changeset:
        files = {path: old.read(path, version) for path in changeset.paths}
        return Changeset.of({path: file for path, file in files.items() if file != new.read(path)})

    return merge(new, against_new(Changeset()), Changeset(), against_new(changeset))


def _in_the_way(baseline: Baseline, changeset: Changeset) -> set[str]:
    """The baseline's or the changeset's files that would make one path both a file and a folder."""
    existing, new = baseline.manifest.files, changeset.files.keys()
    found = {folder for folder in folders_of(new) if folder in new or folder in existing}
    if replaced := new & baseline.folders:
        found.update(path for path in existing if not replaced.isdisjoint(parents(path)))
    return found - changeset.deleted


@frozen
class Part:
    """A piece of a changeset that can be left out on its own: one run of changed lines, or a whole file."""

    path: str
    label: str
    file: File | None = None
    """The whole new file. With no `edit` either, the part deletes the file."""
    edit: lines.Edit | None = None


def parts(baseline: Baseline, changeset: Changeset) -> list[Part]:
    found = []
    for path in changeset.paths:
        old, new = baseline.read(path), changeset.files.get(path)
        if old and new and old.is_text and new.is_text and old.mode == new.mode:
            for edit in lines.edits(lines.split(old.content), lines.split(new.content)):
                span = f"{edit.start + 1}-{edit.end}" if edit.end > edit.start + 1 else edit.start + 1
                found.append(Part(path, f"{path}:{span}", edit=edit))
        else:
            found.append(
                Part(path, f"{path} ({'deleted' if not new else 'replaced' if old else 'new'})", new)
            )
    return found


def assemble(baseline: Baseline, parts: Iterable[Part]) -> Changeset:
    """The changeset of these parts alone. A new file brings along the deletions that make room for it."""
    versions: dict[str, File | None] = {}
    edits = defaultdict(list)
    for part in parts:
        if part.edit:
            edits[part.path].append(part.edit)
        else:
            versions[part.path] = part.file
    for path, changes in edits.items():
        old = baseline.read(path)
        assert old
        if (content := lines.edited(lines.split(old.content), changes)) != old.content:
            versions[path] = File(content, old.mode)
    return Changeset.of(versions | dict.fromkeys(_in_the_way(baseline, Changeset.of(versions))))
