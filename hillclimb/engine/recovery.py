"""Picks up what a dead engine left in flight, so that nothing paid for is lost or bought twice."""

from pathlib import Path

from attrs import evolve

from hillclimb.engine.attempts import outcome_of
from hillclimb.engine.calls import log_name
from hillclimb.engine.session import Session
from hillclimb.engine.workshop import Delivery, Workshop, worth_scoring
from hillclimb.errors import HillclimbError
from hillclimb.execution.process import end_leftovers
from hillclimb.model.calls import Failure, OperatorRequest, OperatorResult
from hillclimb.model.candidate import Candidate, Status
from hillclimb.protocols import RecoverableAgent
from hillclimb.workspace import Changeset
from hillclimb.workspace.disk import remove

_CUT_SHORT = "Its call was cut short when the engine died."


def recover(session: Session) -> None:
    """A candidate whose call never began stays in flight, for the scheduler to start."""
    state = session.state
    old_rooms = [room for room in session.folder.work.iterdir() if room != session.brake.stop_file.parent]
    for room in old_rooms:
        end_leftovers(room)
    for candidate in [state.candidates[each] for each in state.board.in_flight]:
        if candidate.status is Status.WORKING and (delivery := _what_became_of(session, candidate)):
            session.ledger.record(*outcome_of(session, candidate, delivery))
    for room in old_rooms:
        remove(str(room))


def _what_became_of(session: Session, candidate: Candidate) -> Delivery | None:
    assert candidate.agent and candidate.operator
    member = session.roster.proposers[candidate.agent]
    folder = session.folder.candidate(candidate.id)
    saved = _saved(folder)
    if isinstance(member.agent, RecoverableAgent):
        log = session.folder.path / log_name(candidate.id, session.state.calls_for[candidate.id])
        result = member.agent.recover(OperatorRequest(candidate.operator, "", Path(), member.model, log=log))
    elif saved is not None:
        result = OperatorResult(ok=True, cost_usd=0.0 if member.free else None)
    elif member.free or not (folder / "prompt.md").exists():
        result = None
    else:
        result = OperatorResult(ok=False, failure=Failure.CANCELLED)
    if result is None:
        return None
    if not worth_scoring(result):
        return Delivery(evolve(result, summary=_CUT_SHORT) if result.failure is Failure.CANCELLED else result)
    if saved is not None:
        return Delivery(result, changeset=saved)
    return session.crew.run(Workshop.salvage, candidate.id, result)


def _saved(folder: Path) -> Changeset | None:
    try:
        return Changeset.load(folder)
    except (OSError, HillclimbError):
        return None
