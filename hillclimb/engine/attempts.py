"""Takes one candidate from its proposal to its outcome on train."""

import re
from collections.abc import Callable

from hillclimb.engine.calls import Caller, called
from hillclimb.engine.dossier import Dossier
from hillclimb.engine.keeper import Keeper, crashed
from hillclimb.engine.ledger import is_trivial
from hillclimb.engine.meter import Gauge
from hillclimb.engine.prompts import Prompts
from hillclimb.engine.session import Session
from hillclimb.engine.space import require_disk_space
from hillclimb.engine.workshop import Delivery, Order
from hillclimb.errors import InfrastructureFault
from hillclimb.evaluation.keep import Crashed
from hillclimb.evaluation.pasting import PasteDetector
from hillclimb.model.calls import Failure, Operator, OperatorRequest
from hillclimb.model.candidate import BASELINE, Candidate, Status
from hillclimb.model.events import Decided, Event, Settled, Written
from hillclimb.model.evidence import Stage
from hillclimb.model.text import one_line
from hillclimb.workspace import Changeset, describe

UNCHANGED = "The agent changed nothing."
# With this many in flight, the next proposal gains little by waiting for one more score.
_MANY_SLOTS = 8
_LABELLED = re.compile(r"^[\W_]{0,6}(hypothesis|lesson)[*_ ]{0,3}:[*_ ]*(.+)", re.IGNORECASE | re.MULTILINE)


def outcome_of(session: Session, candidate: Candidate, delivery: Delivery) -> list[Event]:
    """The records of a candidate's last call, and of what it left."""
    assert candidate.agent
    result = delivery.result
    events: list[Event] = [called(candidate.agent, delivery, "attempt", candidate.id)]
    if delivery.changeset is not None:
        session.shelf.put(candidate.id, delivery.changeset)
        change = describe(session.baseline, delivery.changeset)
        hypothesis = _labelled("hypothesis", result.summary) or one_line(result.summary)
        return [*events, Written(candidate.id, change, hypothesis, _labelled("lesson", result.summary))]
    if result.is_worth_scoring:
        return [*events, Settled(candidate.id, Status.REJECTED, reason=delivery.refusal)]
    # A call that failed after it had cost money still counts as an attempt.
    status = Status.LOST if result.failure is Failure.CANCELLED or result.cost_usd else Status.FAILED
    reason = one_line(result.summary, 500) or f"The agent's call failed ({result.failure or Failure.ERROR})."
    return [*events, Settled(candidate.id, status, reason=reason)]


def _labelled(label: str, summary: str) -> str:
    lines = [text for found, text in _LABELLED.findall(summary) if found.lower() == label]
    return one_line(lines[-1], 300) if lines else ""


class Attempts:
    def __init__(
        self, session: Session, caller: Caller, prompts: Prompts, gauge: Gauge, keeper: Keeper
    ) -> None:
        self._keeper = keeper
        self._session = session
        self._state = session.state
        self._caller = caller
        self._prompts = prompts
        self._gauge = gauge
        self._pastes = PasteDetector(session.cases, session.baseline) if session.cases else None
        self._no_change = session.baseline.gist(Changeset())

    def carry_out(self, candidate_id: str, on_wait: Callable[[], None] = lambda: None) -> None:
        """`on_wait` is called once the next attempt should no longer wait for this one."""
        state, ledger = self._state, self._session.ledger
        if state.candidates[candidate_id].status is Status.WORKING:
            self._write(state.candidates[candidate_id])
        if state.candidates[candidate_id].settled:
            return
        if objection := self.objection(state.candidates[candidate_id]):
            ledger.record(Settled(candidate_id, Status.REJECTED, reason=objection))
            return
        if self._session.settings.search.parallel >= _MANY_SLOTS:
            on_wait()
        with self._gauge.lane.held(on_wait):
            for_council = self._assess(candidate_id)
        if for_council:
            self._keeper.put_to_council(for_council)

    def objection(self, candidate: Candidate) -> str | None:
        """Why a candidate is not worth measuring, if it is not."""
        session, state, change = self._session, self._state, candidate.change
        assert candidate.parent
        parent = state.candidates[candidate.parent]
        changeset = session.shelf.get(candidate.id)
        if changeset.digest == session.shelf.get(parent.id).digest:
            return UNCHANGED
        if violation := session.scope.violation(changeset):
            return violation
        twin = BASELINE if change.gist == self._no_change else state.first_with_gist[change.gist]
        if twin != candidate.id:
            same = session.shelf.get(twin).digest == changeset.digest
            return f"It is the same as {twin}{'' if same else ' but for whitespace'}."
        if self._pastes:
            lines = session.shelf.diff(candidate.id, BASELINE).splitlines()
            return self._pastes.violation("\n".join(line[1:] for line in lines if line.startswith("+")))
        return None

    def _write(self, candidate: Candidate) -> None:
        session = self._session
        assert candidate.agent and candidate.operator and candidate.parent
        with session.ledger.lock:
            prompt = self._prompts.attempt(candidate)
        dossier = Dossier(session.folder, candidate.id)
        dossier.save_prompt(prompt)
        request = OperatorRequest(
            candidate.operator,
            prompt,
            session.folder.path,
            seed=(self._state.terms.seed * 1_000_003 + int(candidate.id[1:])) % 2**31,
            effort=session.settings.agent.effort,
            inspirations=tuple(
                session.shelf.files_unlike(each, candidate.parent) for each in self._sources(candidate)
            ),
        )
        order = Order(candidate.agent, request, candidate.id, session.shelf.get(candidate.parent))
        delivery = self._caller.write(order)
        # Recovery finds the changeset on disk, so the record of a trivial call can wait.
        written = delivery.changeset is not None
        trivial = written and self._is_trivial(delivery.result.cost_usd, delivery.seconds)
        if written and not trivial:
            dossier.sync()
        session.ledger.record(*outcome_of(session, candidate, delivery), lazily=trivial)
        if not delivery.result.ok:
            require_disk_space(session.folder.path)
        self._caller.require_usable(candidate.agent, delivery.result)

    def _sources(self, candidate: Candidate) -> tuple[str, ...]:
        if candidate.operator is not Operator.DEBUG:
            return candidate.inspirations
        while candidate.parent and candidate.status is not Status.SCORED:
            candidate = self._state.candidates[candidate.parent]
        return (candidate.id,)

    def _assess(self, candidate_id: str) -> Settled | None:
        """Settle the candidate, unless that is for the council to do."""
        session, state = self._session, self._state
        if failure := self._gauge.guard(candidate_id):
            session.ledger.record(Settled(candidate_id, Status.BUGGY, reason=failure))
        while not state.candidates[candidate_id].settled:
            leader = state.leader.id
            outcome = self._contest(candidate_id)
            decision = outcome.decision
            if decision and isinstance(outcome, Settled) and session.council_sits():
                return outcome
            with session.ledger.lock:
                # A win over a leader that has since been replaced has to be won again.
                if not (decision and decision.passed and leader != state.leader.id):
                    trivial = self._is_trivial(
                        state.candidates[candidate_id].cost_usd, state.spent.usual_call_seconds
                    )
                    session.ledger.record(outcome, lazily=trivial)
        return None

    def _is_trivial(self, call_cost: float | None, call_seconds: float) -> bool:
        """Whether an attempt is, counting a run of the measure with its call."""
        run = self._state.calibration
        assert run
        return not run.cost_usd and is_trivial(call_cost, call_seconds + run.seconds)

    def _contest(self, candidate_id: str) -> Settled | Decided:
        """The candidate's outcome, or the leader's if that is the one that crashed."""
        session = self._session
        try:
            return session.referee.contest(
                self._gauge.meter(Stage.LEAD, session.referee.reserve), candidate_id
            )
        except Crashed as crash:
            if crash.trial.candidate != candidate_id:
                return crashed(session, crash, Stage.LEAD)
            return Settled(candidate_id, Status.BUGGY, reason=crash.trial.error)
        except InfrastructureFault as fault:
            if self._state.parked:
                raise
            return Settled(
                candidate_id, Status.LOST, reason=f"It could not be measured. {one_line(str(fault))}"
            )
