"""Checks that a candidate's symlinks lead only to its own files."""

import os

from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import SYMLINK, UNCHANGED, Changeset, folders_of, parents
from hillclimb.workspace.patterns import HISTORY_FOLDERS

_MAX_HOPS = 40


def unsafe_link(baseline: Baseline, changeset: Changeset) -> str | None:
    """Why a symlink of this changeset cannot be allowed, if there is one."""
    links = [path for path, file in changeset.files.items() if file.is_link]
    entries = baseline.manifest.files
    if not links and not any(path in entries and entries[path].mode == SYMLINK for path in changeset.paths):
        return None
    if through := folders_of(changeset.files).intersection(links):
        return f"The change writes through the symlink {min(through)}."
    # Changing one link can send an older one elsewhere.
    older = [path for path in baseline.paths if entries[path].mode == SYMLINK]
    for path in [*links, *(path for path in older if not _fault(baseline, UNCHANGED, path))]:
        if fault := _fault(baseline, changeset, path):
            return f"The symlink {path} {fault}. A link may lead only to the project's own files."
    return None


def _fault(baseline: Baseline, changeset: Changeset, link: str) -> str | None:
    """Follows the link step by step, as the kernel would."""
    place: list[str] = []
    steps = link.split("/")[::-1]
    hops = 0
    while steps:
        step = steps.pop()
        if step == "..":
            if not place:
                return "points outside the project"
            place.pop()
        elif step not in ("", "."):
            path = "/".join([*place, step])
            if fault := _forbidden(baseline, path):
                return fault
            file = baseline.read(path, changeset)
            if not (file and file.is_link):
                place.append(step)
                continue
            if file.content.startswith(b"/"):
                return "has an absolute target"
            if (hops := hops + 1) > _MAX_HOPS:
                return "leads in a circle"
            steps += os.fsdecode(file.content).split("/")[::-1]
    return None


def _forbidden(baseline: Baseline, path: str) -> str | None:
    if baseline.is_private(path) or (baseline.is_private(path, True) and path not in baseline.folders):
        return "points at a private path"
    if path in baseline.manifest.files or path in baseline.folders:
        return None
    left_out = baseline.is_shared(path) or any(place in baseline.ignored for place in (path, *parents(path)))
    if left_out or path.rpartition("/")[2].lower() in HISTORY_FOLDERS:
        return "points at a path that is not part of the snapshot"
    return None
