"""Picks up what a dead engine left in flight, so that nothing paid for is lost or bought twice."""

from pathlib import Path

from attrs import evolve

from hillclimb.engine.attempts import outcome_of
from hillclimb.engine.calls import log_name
from hillclimb.engine.session import Session
from hillclimb.engine.workshop import Delivery, Order, Workshop, saved_changeset
from hillclimb.execution.process import end_leftovers
from hillclimb.model.calls import Failure, OperatorRequest, OperatorResult
from hillclimb.model.candidate import Candidate, Status
from hillclimb.protocols import RecoverableAgent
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
    member, folder = session.roster.proposers[candidate.agent], session.folder.candidate(candidate.id)
    if isinstance(member.agent, RecoverableAgent):
        log = log_name(candidate.id, session.state.calls_for[candidate.id])
        order = Order(candidate.agent, OperatorRequest(candidate.operator, "", Path()), log, candidate.id)
        delivery = session.crew.run(Workshop.salvage, order)
        if delivery and delivery.result.failure is Failure.CANCELLED:
            return evolve(delivery, result=evolve(delivery.result, summary=_CUT_SHORT))
        return delivery
    if (changeset := saved_changeset(folder)) is not None:
        return Delivery(OperatorResult(ok=True, cost_usd=0.0 if member.free else None), changeset=changeset)
    if member.free or not (folder / "prompt.md").exists():
        return None
    return Delivery(OperatorResult(ok=False, summary=_CUT_SHORT, failure=Failure.CANCELLED))
