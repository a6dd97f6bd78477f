"""The owner's say: approving the brief, and reviewing each would-be keep."""

from hashlib import sha256

from hillclimb.engine.folders import problem_folder
from hillclimb.engine.prompts import Prompts
from hillclimb.engine.session import Session
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Noticed, Parked
from hillclimb.model.evidence import Decision

_POLL_SECONDS = 0.05


def approves_brief(session: Session, prompts: Prompts) -> bool:
    """An approval holds for later searches too, until the instrument, goal, scope or target changes."""
    problem, key = session.problem, session.meta.key
    instrument = session.meta.instrument, list(session.roster.judges), problem.council
    terms = ascii((instrument, problem.goal, problem.scope, problem.target))
    approval = problem_folder(problem.root) / f"approved-{sha256(terms.encode()).hexdigest()[:16]}"
    if approval.exists():
        if not session.state.settled:
            session.ledger.record(Noticed("These terms were approved before, so the search goes on."))
        return True
    brief = session.folder.path / "brief.md"
    brief.write_text(prompts.brief(), "utf-8")
    approved = _answer(session, Parked("approval", f"Read {brief}, then run `hillclimb approve {key}`."))
    if approved:
        approval.touch()
    return approved


def approves_keep(session: Session, decision: Decision) -> bool:
    candidate, key = decision.candidate, session.meta.key
    if candidate in session.state.answers:
        return session.state.answers[candidate]
    review = session.folder.candidate(candidate) / "review.diff"
    review.write_text(f"{decision.detail}\n\n{session.shelf.diff(candidate, decision.against)}", "utf-8")
    message = (
        f"{candidate} would be kept. {decision.detail} Read {review}, then run "
        f"`hillclimb approve {key}` or `hillclimb approve --no {key}`."
    )
    return _answer(session, Parked("review", message, candidate=candidate))


def _answer(session: Session, parked: Parked) -> bool:
    state, subject = session.state, parked.candidate or BASELINE
    with session.ledger.clock_paused():
        while subject not in state.answers:
            with session.ledger.lock:
                # Another wait, such as for a usage limit, may have come and gone over this one.
                if not state.parked and subject not in state.answers:
                    session.ledger.record(parked)
            session.brake.sleep(_POLL_SECONDS)
    return state.answers[subject]
