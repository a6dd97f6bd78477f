"""A bounded account of what was tried, for this search's prompts and for later searches."""

import json

from hillclimb import durable
from hillclimb.engine.folders import problem_folder
from hillclimb.engine.session import Session
from hillclimb.model.candidate import Candidate, Status
from hillclimb.model.text import one_line

_RECENT, _LEADERS, _LESSONS = 20, 8, 12


class Digest:
    """It tells of train results only."""

    def __init__(self, session: Session) -> None:
        self._state = session.state
        self._shared = problem_folder(session.problem.root) / f"digest-{session.meta.instrument}.json"
        self._inherited = session.folder.path / "earlier.json"
        self.earlier: list[str] = json.loads(self._inherited.read_bytes()) if self._inherited.exists() else []
        """What earlier searches on this instrument tried."""
        self._lines: dict[str, tuple[Candidate, str]] = {}

    def inherit(self) -> None:
        """Take a copy of what the last search left, for the engines of this one."""
        if self._shared.exists():
            durable.replace(self._inherited, self._shared.read_bytes())

    def bequeath(self) -> None:
        # Ids mean nothing in another search.
        attempts = (line.partition(": ")[2] for line in self.tried())
        lines = [*self.earlier, *attempts, *(f"Lesson: {lesson}" for lesson in self.lessons())]
        durable.replace(self._shared, json.dumps(lines[-(_RECENT + _LEADERS + _LESSONS) :]).encode())

    def tried(self) -> list[str]:
        """The latest attempts, and the latest that gained."""
        state, known = self._state, self._lines
        ids = {*state.leaders[-_LEADERS:], *state.settled[-_RECENT:]}
        self._lines = {}
        for each in sorted(sorted(ids), key=len):
            candidate = state.candidates[each]
            if (entry := known.get(each)) and entry[0] is candidate:
                self._lines[each] = entry
            elif candidate.change.digest:
                self._lines[each] = candidate, self._line(candidate)
        return [line for _, line in self._lines.values()]

    def lessons(self) -> list[str]:
        return list(dict.fromkeys(self._state.lessons[-_LESSONS:]))

    def _line(self, candidate: Candidate) -> str:
        if candidate.barred:
            check = self._state.spot_checks.get(candidate.id)
            outcome = candidate.barred + (f": {check.reason}" if check and check.games_measure else "")
        elif candidate.status is Status.SCORED:
            contest = self._state.contests.get(candidate.id)
            outcome = f"{candidate.score:.8g}" + (f", {contest.reason}" if contest else "")
        else:
            outcome = f"{candidate.status}: {one_line(candidate.reason, 120)}"
        hypothesis = candidate.hypothesis or "(no hypothesis)"
        return f"{candidate.id} from {candidate.parent}: {hypothesis} -> {outcome}"
