"""A bounded account of what was tried, for this search's prompts and for later searches."""

import json
from pathlib import Path

from hillclimb.engine.folders import problem_folder
from hillclimb.engine.session import Session
from hillclimb.model.candidate import Candidate, Status
from hillclimb.model.state import State
from hillclimb.model.text import one_line

_RECENT, _LEADERS, _LESSONS = 20, 8, 12
_EARLIER = "earlier.json"


def tried(state: State) -> list[str]:
    """The latest attempts, and the latest that gained. It tells of train results only."""
    ids = dict.fromkeys([*state.leaders[1:][-_LEADERS:], *state.settled[-_RECENT:]])
    candidates = (state.candidates[each] for each in sorted(ids, key=lambda each: int(each[1:])))
    return [_line(state, candidate) for candidate in candidates if candidate.change.digest]


def lessons(state: State) -> list[str]:
    return list(dict.fromkeys(state.lessons[-_LESSONS:]))


def _line(state: State, candidate: Candidate) -> str:
    if candidate.barred:
        check = state.spot_checks.get(candidate.id)
        outcome = candidate.barred + (f": {check.reason}" if check and check.games_measure else "")
    elif candidate.status is Status.SCORED:
        contest = state.contests.get(candidate.id)
        outcome = f"{candidate.score:.8g}" + (f", {contest.reason}" if contest else "")
    else:
        outcome = f"{candidate.status}: {one_line(candidate.reason, 120)}"
    return f"{candidate.id} from {candidate.parent}: {candidate.hypothesis or '(no hypothesis)'} -> {outcome}"


def _shared_file(session: Session) -> Path:
    return problem_folder(session.problem.root) / f"digest-{session.meta.instrument}.json"


def inherit(session: Session) -> None:
    """Take a copy of what the last search on this instrument left."""
    if (shared := _shared_file(session)).exists():
        (session.folder.path / _EARLIER).write_bytes(shared.read_bytes())


def inherited(session: Session) -> list[str]:
    path = session.folder.path / _EARLIER
    return list(json.loads(path.read_bytes())) if path.exists() else []


def bequeath(session: Session) -> None:
    state = session.state
    # Ids mean nothing in another search.
    attempts = (line.partition(": ")[2] for line in tried(state))
    lines = [*inherited(session), *attempts, *(f"Lesson: {lesson}" for lesson in lessons(state))]
    draft = session.folder.path / "digest.json"
    draft.write_text(json.dumps(lines[-(_RECENT + _LEADERS + _LESSONS) :]))
    draft.replace(_shared_file(session))
