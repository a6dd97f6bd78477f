"""The candidates' changesets on disk, and what can be worked out from them."""

import heapq
from functools import lru_cache

from hillclimb import workspace
from hillclimb.engine.dossier import Dossier
from hillclimb.engine.folders import SearchFolder
from hillclimb.errors import RecordError
from hillclimb.model.candidate import BASELINE
from hillclimb.model.state import State
from hillclimb.model.view import SearchView
from hillclimb.workspace import Baseline, Changeset

_KEPT_IN_MEMORY = 32
# Any common ancestor gives a sound merge, so past this many steps the baseline will do.
_ANCESTRY_STEPS = 200


class Shelf:
    def __init__(self, folder: SearchFolder, baseline: Baseline, state: State, merging: bool = True) -> None:
        self.merging = merging
        self._folder = folder
        self._baseline = baseline
        self._state = state
        self._fresh: dict[str, Changeset] = {}
        self.get = lru_cache(_KEPT_IN_MEMORY)(self._load)
        self._merge = lru_cache(_KEPT_IN_MEMORY)(self._merge_afresh)

    def put(self, candidate_id: str, changeset: Changeset) -> None:
        """Spare `get` the reading of a changeset that has just been saved."""
        self._fresh[candidate_id] = changeset
        self.get(candidate_id)

    def diff(self, candidate_id: str, since: str | None = None) -> str:
        """By default, against the candidate's first parent."""
        candidate = self._state.candidates[candidate_id]
        if not candidate.change.digest:
            return ""
        old = self.get(since or candidate.parent or BASELINE)
        return workspace.diff(self._baseline, old, self.get(candidate_id))

    def patch(self, candidate_id: str) -> bytes:
        return workspace.patch(self._baseline, self.get(candidate_id))

    def files_unlike(self, candidate_id: str, other: str) -> dict[str, bytes]:
        """The candidate's own version of each file in which it differs from `other`."""
        own, others = self.get(candidate_id), self.get(other)
        paths = (
            path for path in {*own.paths, *others.paths} if own.files.get(path) != others.files.get(path)
        )
        return {path: file.content for path in sorted(paths) if (file := self._baseline.read(path, own))}

    def view(self) -> SearchView:
        return SearchView(self._state, lambda one, other: self.merged(one, other) is not None)

    def merged(self, one: str, other: str) -> Changeset | None:
        """Both candidates' changes together, unless they conflict or that has been tried."""
        if not (self.merging and self._state.candidates[one].usable and self._state.candidates[other].usable):
            return None
        changeset, gist = self._merge(one, other)
        return None if gist in self._state.first_with_gist else changeset

    def _merge_afresh(self, one: str, other: str) -> tuple[Changeset | None, str]:
        base = self._common_ancestor(one, other)
        if base in (one, other):
            return None, ""
        changeset = workspace.merge(self._baseline, self.get(base), self.get(one), self.get(other))
        if changeset is None or not changeset.paths:
            return None, ""
        return changeset, self._baseline.gist(changeset)

    def _common_ancestor(self, one: str, other: str) -> str:
        """Ids grow down the tree, so the first that both sides reach, newest first, is the nearest."""
        reached_from = {one: {one}}
        reached_from.setdefault(other, set()).add(other)
        frontier = sorted((-int(each[1:]), each) for each in reached_from)
        for _ in range(_ANCESTRY_STEPS):
            _, newest = heapq.heappop(frontier)
            if newest == BASELINE or reached_from[newest] == {one, other}:
                return newest
            for parent in self._state.candidates[newest].parents:
                if parent not in reached_from:
                    heapq.heappush(frontier, (-int(parent[1:]), parent))
                reached_from.setdefault(parent, set()).update(reached_from[newest])
        return BASELINE

    def _load(self, candidate_id: str) -> Changeset:
        if candidate_id == BASELINE:
            return Changeset()
        if (fresh := self._fresh.pop(candidate_id, None)) is not None:
            return fresh
        changeset = Dossier(self._folder, candidate_id).load()
        if changeset.digest != self._state.candidates[candidate_id].change.digest:
            raise RecordError(f"The files of candidate {candidate_id} are not those that were measured.")
        return changeset
