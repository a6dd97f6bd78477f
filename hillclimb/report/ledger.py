"""What became of each candidate, and what they add up to."""

from collections import Counter, defaultdict
from typing import Any

from attrs import frozen

from hillclimb.model.candidate import BASELINE, Candidate, Status
from hillclimb.model.evidence import Decision, Stage
from hillclimb.model.state import State
from hillclimb.report.explain import gist
from hillclimb.report.figures import Scale


@frozen
class Entry:
    candidate: Candidate
    decisions: tuple[Decision, ...]
    outcome: str
    """A word or three: `best`, `kept`, `leads`, `within noise`, `buggy` ..."""
    kept: bool
    """The best descends from it, and it gained or led."""

    @property
    def tone(self) -> str:
        """`kept`, `led`, `missed`, `broken` or `busy`: what views colour by."""
        if not self.candidate.settled and self.candidate.id != BASELINE:
            return "busy"
        if self.kept:
            return "kept"
        if self.outcome in ("leads", "led"):
            return "led"
        return "missed" if self.candidate.usable or self.candidate.id == BASELINE else "broken"


@frozen
class KeepRate:
    name: str
    kept: int
    tried: int

    @property
    def share(self) -> str:
        return f"{self.kept / self.tried:.0%}"


def scale_of(state: State) -> Scale:
    """One that tells the baseline, the best and the leader apart; without noise, the runners-up too."""
    ids = [BASELINE, state.kept[-1], state.leaders[-1]]
    if not state.noisy:
        ids += [*state.leaders[-5:], *(candidate.id for candidate in state.board.ranked[:3])]
    return Scale.apart(state.terms.timed, *(state.candidates[held].score for held in ids))


def ancestry(state: State, candidate_id: str) -> set[str]:
    """A candidate and all whose changes it carries."""
    found, pending = {candidate_id}, [candidate_id]
    while pending:
        unseen = set(state.candidates[pending.pop()].parents) - found
        found |= unseen
        pending += unseen
    return found


def entry_of(state: State, candidate: Candidate, decisions: tuple[Decision, ...], in_best: bool) -> Entry:
    parent = state.candidates[candidate.parent or BASELINE]
    before = parent.score if parent.score is not None else state.candidates[BASELINE].score
    gained = (
        candidate.score is not None and before is not None and state.sign * (candidate.score - before) > 0
    )
    led = any(decision.passed for decision in decisions)
    kept = in_best and candidate.id != BASELINE and (gained or led)
    if candidate.id == BASELINE:
        outcome = "baseline"
    elif kept:
        outcome = "best" if candidate.id == state.kept[-1] else "kept"
    elif candidate.barred or not (candidate.usable and decisions):
        outcome = candidate.barred or candidate.status.value
    elif decisions[-1].passed:
        outcome = "leads" if candidate.id == state.leaders[-1] else "led"
    else:
        revoked = decisions[-1].stage is Stage.CLOSING
        outcome = "revoked" if revoked else decisions[-1].reason.value
    return Entry(candidate, decisions, outcome, kept)


def entries(state: State) -> dict[str, Entry]:
    """Every candidate in order, the baseline first."""
    decisions = defaultdict(list)
    for decision in state.decisions:
        decisions[decision.candidate].append(decision)
    in_best = ancestry(state, state.kept[-1]) if state.candidates else set()
    return {
        key: entry_of(state, candidate, tuple(decisions[key]), key in in_best)
        for key, candidate in state.candidates.items()
    }


def row(entry: Entry, scale: Scale) -> tuple[str, ...]:
    """Id, parent, score, outcome and hypothesis."""
    candidate = entry.candidate
    return candidate.id, candidate.parent or "", scale(candidate.score), entry.outcome, gist(candidate)


def keep_rates(ledger: dict[str, Entry]) -> dict[str, list[KeepRate]]:
    """By kind, origin and agent, over the candidates that had their chance."""
    unfair = (Status.WORKING, Status.MEASURING, Status.FAILED, Status.LOST)
    tried = [e for key, e in ledger.items() if key != BASELINE and e.candidate.status not in unfair]
    rates = {}
    for facet in ("kind", "origin", "agent"):
        named = [(str(name), entry) for entry in tried if (name := getattr(entry.candidate, facet))]
        kept = Counter(name for name, entry in named if entry.kept)
        rows = [KeepRate(name, kept[name], total) for name, total in Counter(n for n, _ in named).items()]
        if rows:
            rates[facet] = sorted(rows, key=lambda row: (-row.kept / row.tried, -row.tried, row.name))
    return rates


def case_changes(state: State, candidate: Candidate, since: str) -> list[tuple[str, float, float, bool]]:
    """Train cases whose score moved: id, before, after and whether that is better. The worse come first."""
    before = state.candidates[since].cases
    moved = [
        (case, before[case], score, state.sign * (score - before[case]) > 0)
        for case, score in candidate.cases.items()
        if before.get(case, score) != score
    ]
    return sorted(moved, key=lambda change: change[3])


def candidate_rows(state: State) -> list[dict[str, Any]]:
    """One flat row for each candidate, for a data frame."""
    rows = []
    for key, entry in entries(state).items():
        candidate = entry.candidate
        fields = {
            "id": key,
            "parent": candidate.parent,
            "lineage": candidate.lineage,
            "origin": candidate.origin,
            "kind": candidate.kind and candidate.kind.value,
            "agent": candidate.agent,
            "status": candidate.status.value,
            "outcome": entry.outcome,
            "kept": entry.kept,
            "score": candidate.score,
            "stderr": candidate.stderr,
            "cost_usd": candidate.cost_usd,
            "added": candidate.change.added,
            "removed": candidate.change.removed,
            "hypothesis": candidate.hypothesis,
            "reason": candidate.reason,
        }
        rows.append(fields | {f"metrics.{name}": value for name, value in candidate.metrics.items()})
    return rows


def notable(ledger: dict[str, Entry], limit: int) -> list[Entry]:
    """At most `limit` entries, in order: the baseline, the kept, those that led, then the latest."""
    newest_first = reversed(ledger.values())
    ranked = sorted(newest_first, key=lambda e: (e.outcome != "baseline", not e.kept, e.tone != "led"))
    chosen = {entry.candidate.id for entry in ranked[:limit]}
    return [entry for key, entry in ledger.items() if key in chosen]
