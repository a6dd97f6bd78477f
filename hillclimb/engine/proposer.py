"""Where candidates come from: a policy's action, with what it left open drawn, or a change at hand."""

from random import Random

from hillclimb.engine.dossier import Dossier
from hillclimb.engine.session import Session
from hillclimb.errors import UsageError
from hillclimb.model.calls import Operator
from hillclimb.model.candidate import BASELINE, Action, Candidate, Kind
from hillclimb.model.events import Noticed, Proposed, Written
from hillclimb.workspace import Baseline, Changeset, describe
from hillclimb.workspace.combine import rebased

PERSONAS = (
    "a specialist in this field",
    "an investigator who first finds where the most is lost",
    "a minimalist",
    "a sceptic of the assumptions that the work rests on",
    "a newcomer from a neighbouring field",
)
REACHES = ("careful", "steady", "bold")
TUNINGS_PER_ATTEMPT = 2
_KINDS = tuple(Kind)


def bring_in(
    session: Session,
    changeset: Changeset,
    origin: str,
    hypothesis: str,
    parents: tuple[str, ...] = (BASELINE,),
) -> Candidate:
    """Journal a candidate that no agent call wrote."""
    state = session.state
    with session.ledger.lock:
        operator = Operator.ENSEMBLE if len(parents) > 1 else None
        candidate = _child(session, parents, operator, origin=origin, inspirations=parents[1:])
        dossier = Dossier(session.folder, candidate.id)
        dossier.save(changeset)
        dossier.sync()
        session.shelf.put(candidate.id, changeset)
        written = Written(candidate.id, describe(session.baseline, changeset), hypothesis)
        session.ledger.record(Proposed(candidate), written)
        return state.candidates[candidate.id]


def carry_over(session: Session, earlier: str, its_baseline: Baseline, its_best: Changeset) -> None:
    """The change has to pass this search's own gate, as scores from two instruments are never compared."""
    changeset = rebased(its_best, its_baseline, session.baseline)
    if changeset is None:
        raise UsageError(f"The best of search {earlier} conflicts with the files as they are now.")
    if changeset.paths:
        bring_in(session, changeset, "carried", f"The best of search {earlier}.")
    else:
        session.ledger.record(Noticed(f"The files already hold all that search {earlier} found."))


def _child(
    session: Session, parents: tuple[str, ...], operator: Operator | None, **fields: object
) -> Candidate:
    state = session.state
    starts_lineage = operator is Operator.DRAFT or parents[0] == BASELINE
    lineage = state.next_id if starts_lineage else state.candidates[parents[0]].lineage
    return Candidate(state.next_id, parents, operator, lineage, **fields)  # type: ignore[arg-type]


class Proposer:
    """Called under the ledger's lock."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._state = session.state
        self._tuners = session.roster.tuners()

    def realise(self, action: Action, rng: Random, *, may_call: bool) -> Candidate | None:
        """Journal the candidate, unless it needs a call that cannot be afforded."""
        parents = self._parents(action)
        if len(parents) == 2 and (merged := self._session.shelf.merged(*parents)):
            hypothesis = f"The gains of {parents[0]} and {parents[1]} add up."
            return bring_in(self._session, merged, "merge", hypothesis, parents)
        if not may_call:
            return None
        agent = self._agent(action, rng)
        tuning, debugging = agent in self._tuners, action.operator is Operator.DEBUG
        candidate = _child(
            self._session,
            parents,
            action.operator,
            agent=agent,
            origin="tuner" if tuning else action.operator.value,
            paid=not tuning,
            inspirations=action.inspirations,
            kind=None if debugging else Kind.KNOB if tuning else self._kind(action, rng),
            persona="" if debugging else rng.choice(PERSONAS),
            reach="" if debugging else rng.choices(REACHES, (2, 3, 1 + min(self._state.misses, 6)))[0],
            hint=action.hint,
        )
        self._session.ledger.record(Proposed(candidate))
        return candidate

    def _parents(self, action: Action) -> tuple[str, ...]:
        state = self._state
        if not isinstance(action, Action) or action.operator is Operator.ASK:
            raise self._bad(f"proposed {action!r}, which is not a draft, debug, improve or ensemble Action")
        parent = state.start if action.operator is Operator.DRAFT else action.parent
        for each in (parent, *action.inspirations):
            known = state.candidates.get(each) if isinstance(each, str) else None
            if known is None or not known.settled or not (known.change.digest or each == BASELINE):
                raise self._bad(
                    f"asked to {action.operator} from {each!r}, which is not a finished candidate's id"
                )
            if known.barred:
                raise self._bad(f"asked to build on {each}, which is {known.barred}")
        assert parent
        return (parent, *action.inspirations) if action.operator is Operator.ENSEMBLE else (parent,)

    def _agent(self, action: Action, rng: Random) -> str:
        state = self._state
        offered = state.terms.agents
        agent = (
            self._session.settings.search.routes.get(action.operator) or action.agent or rng.choice(offered)
        )
        if agent not in self._session.roster.proposers:
            raise self._bad(f"asked for agent {agent!r}, which is not among {', '.join(offered)}")
        if agent in self._tuners and state.free_tunings >= TUNINGS_PER_ATTEMPT * (state.attempts + 1):
            return rng.choice(sorted(self._session.roster.proposers.keys() - self._tuners))
        return agent

    def _kind(self, action: Action, rng: Random) -> Kind:
        """After two misses in a row, a kind that neither of them was."""
        stale = self._state.missed_kinds[-2:] if self._state.misses >= 2 else []
        if action.kind and action.kind not in stale:
            return Kind(action.kind)
        return rng.choice([kind for kind in _KINDS if kind not in stale])

    def _bad(self, what: str) -> UsageError:
        return UsageError(f"Policy {self._state.terms.policy} {what}.")
