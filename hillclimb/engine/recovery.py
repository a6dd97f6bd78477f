"""Picks up what a dead engine left in flight, so that nothing paid for is lost or bought twice."""

import json
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from hillclimb.engine.attempts import outcome_of
from hillclimb.engine.calls import QUESTIONS, RETRIED, UNANSWERED, called
from hillclimb.engine.dossier import Dossier, log_name
from hillclimb.engine.session import Session
from hillclimb.engine.workshop import Delivery, Order
from hillclimb.execution.process import end_leftovers
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult
from hillclimb.model.candidate import Candidate, Status
from hillclimb.model.events import Event, Settled
from hillclimb.protocols import RecoverableAgent
from hillclimb.workspace.disk import remove

_CUT_SHORT = OperatorResult(
    ok=False, summary="Its call was cut short when the engine died.", failure=Failure.CANCELLED
)


def recover(session: Session) -> None:
    """A candidate whose call never began stays in flight, for the scheduler to start."""
    state = session.state
    old_rooms = [room for room in session.folder.work.iterdir() if room != session.brake.stop_file.parent]
    for room in old_rooms:
        end_leftovers(room)
    for note in sorted((session.folder.path / QUESTIONS).glob(f"*{UNANSWERED}")):
        _count_question(session, note)
    for candidate in [state.candidates[each] for each in state.board.in_flight]:
        if candidate.status is Status.WORKING:
            session.ledger.record(*_missing_records(session, candidate))
        # Pruning is the way past a candidate that fills the disk each time it is measured.
        if candidate.barred and candidate.id in state.board.in_flight:
            session.ledger.record(Settled(candidate.id, Status.LOST, reason=f"It was {candidate.barred}."))
    for room in old_rooms:
        with suppress(FileNotFoundError):  # Another search's sweep may be at it too.
            remove(str(room))


def _missing_records(session: Session, candidate: Candidate) -> list[Event]:
    """A power cut can keep the first records of one write and tear off the rest."""
    if not candidate.agent:
        return [Settled(candidate.id, Status.LOST, reason="The engine died while it was being recorded.")]
    calls = [
        call
        for call in session.state.spent.calls
        if (call.purpose, call.candidate) == ("attempt", candidate.id)
    ]
    counted = bool(calls) and calls[-1].result.failure not in RETRIED
    delivery = _what_became_of(session, candidate, len(calls) - counted)
    if delivery and delivery.changeset is not None:
        Dossier(session.folder, candidate.id).sync()
    return outcome_of(session, candidate, delivery)[counted:] if delivery else []


def _what_became_of(session: Session, candidate: Candidate, call: int) -> Delivery | None:
    assert candidate.agent and candidate.operator
    member, dossier = session.roster.proposers[candidate.agent], Dossier(session.folder, candidate.id)
    if isinstance(member.agent, RecoverableAgent):
        request = OperatorRequest(candidate.operator, "", Path())
        order = Order(candidate.agent, request, candidate.id, log_name=log_name(candidate.id, call))
        delivery = session.workshop.salvage(order)
        if delivery and delivery.result.failure is Failure.CANCELLED:
            return evolve(delivery, result=evolve(delivery.result, summary=_CUT_SHORT.summary))
        return delivery
    if (changeset := dossier.saved()) is not None:
        return Delivery(OperatorResult(ok=True, cost_usd=0.0 if member.free else None), changeset=changeset)
    if member.free or not dossier.has_prompt:
        return None
    return Delivery(_CUT_SHORT)


def _count_question(session: Session, note: Path) -> None:
    """Journal what a judge's call cost. The question itself will be asked again."""
    log = f"{QUESTIONS}/{note.stem}"
    # A note that is incomplete was being written, so its call had not begun.
    if all(call.log != log for call in session.state.spent.calls) and note.stat().st_size:
        judge, purpose, candidate = json.loads(note.read_bytes())
        member, result = session.roster.judges.get(judge), None
        if member and isinstance(member.agent, RecoverableAgent):
            nowhere = session.brake.stop_file.with_name("gone")
            request = OperatorRequest(Operator.ASK, "", nowhere, member.model, log=session.folder.path / log)
            result = member.agent.recover(request)
        elif not (member and member.free):
            result = _CUT_SHORT
        if result:
            session.ledger.record(called(judge, Delivery(result), purpose, candidate, log))
    note.unlink()
