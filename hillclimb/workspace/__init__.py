"""The baseline snapshot, changes against it, and the folders in which they are tried."""

from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import Changeset, File, TooLarge
from hillclimb.workspace.combine import Part, assemble, merge, parts
from hillclimb.workspace.deliver import AlreadyApplied, apply
from hillclimb.workspace.patches import describe, diff, patch
from hillclimb.workspace.pool import Pool
from hillclimb.workspace.scope import Scope
from hillclimb.workspace.workspace import Workspace

__all__ = [
    "AlreadyApplied",
    "Baseline",
    "Changeset",
    "File",
    "Part",
    "Pool",
    "Scope",
    "TooLarge",
    "Workspace",
    "apply",
    "assemble",
    "describe",
    "diff",
    "merge",
    "parts",
    "patch",
]
