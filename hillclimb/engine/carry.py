"""Brings an earlier search's best into a new search, whose baseline may have moved on."""

from hillclimb.engine.proposer import bring_in
from hillclimb.engine.session import Session
from hillclimb.errors import UsageError
from hillclimb.model.events import Noticed
from hillclimb.workspace import Baseline, Changeset, merge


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
