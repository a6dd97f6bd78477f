"""One search on a landscape: a real policy, state and view, with everything else simulated."""

import heapq
import operator
from collections import Counter
from random import Random

from hillclimb.model import events
from hillclimb.model.budget import Budget
from hillclimb.model.calls import Operator, OperatorResult
from hillclimb.model.candidate import BASELINE, Action, Candidate, Change, Kind, Status
from hillclimb.model.evidence import Calibration, Decision, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.view import SearchView
from hillclimb.protocols import SearchPolicy
from hillclimb.testing.landscapes import Landscape, Program

KINDS = tuple(Kind)
MERGE_TIME = 0.05
"""An agent's call takes from 0.5 to 1.5."""


class Simulation:
    """Plays the engine's part. The state sees `scale * score + shift`, so a negative scale minimises."""

    def __init__(
        self,
        policy: SearchPolicy,
        family: type[Landscape],
        budget: int,
        seed: int = 0,
        *,
        parallel: int = 1,
        merge: bool = True,
        scale: float = 1.0,
        shift: float = 0.0,
    ) -> None:
        self.policy, self.state, self.clock = policy, State(), 0.0
        self.landscape = family(Random(f"{seed} instance"))
        self.programs = {BASELINE: self.landscape.baseline}
        self._seed, self._merge, self._scale, self._shift = seed, merge, scale, shift
        self._chance = Random(f"{seed} engine")
        # Each lineage has its own luck, so that all policies meet the same drafts and the same edits.
        self._luck: dict[str, Random] = {}
        self._ancestors = {BASELINE: 1}
        self._merged: set[frozenset[str]] = set()
        self._tries: Counter[str] = Counter()
        self._broken: set[str] = set()
        self._recent_kinds: list[Kind | None] = []
        self._landing: list[tuple[float, str]] = []
        agents, noise = tuple(self.landscape.costs), self.landscape.noise * abs(scale)
        limits = Budget(cost=budget) if len(agents) > 1 else Budget(attempts=budget)
        direction = "max" if scale > 0 else "min"
        self.apply(
            events.Opened(direction=direction, agents=agents, parallel=parallel, seed=seed, budget=limits)
        )
        self.apply(events.Calibrated(Calibration(self._reading(BASELINE), not noise, noise)))

    @property
    def view(self) -> SearchView:
        return SearchView(self.state, self.merges_cleanly)

    @property
    def true_score(self) -> float:
        """The leader's, free of noise."""
        return self.landscape.score(self.programs[self.state.leader.id])

    def run(self) -> float:
        """Search until the budget is spent, and return the true score."""
        while self.step():
            pass
        return self.true_score

    def step(self) -> bool:
        """Fill the slots, then settle the next candidate. False once there is none."""
        while len(self._landing) < self.state.terms.parallel and self.start(self.policy.propose(self.view)):
            pass
        if not self._landing:
            return False
        self.clock, landed = heapq.heappop(self._landing)
        self._settle(self.state.candidates[landed])
        view = self.view
        self.policy.observe(view, view[landed])
        return True

    def apply(self, event: events.Event) -> None:
        self.state.apply(event, self.clock)

    def merges_cleanly(self, one: str, other: str) -> bool:
        if not self._merge or frozenset((one, other)) in self._merged:
            return False
        base, ours, theirs = self._sides(one, other)
        return (
            base not in (ours, theirs) and ours != theirs and not self.landscape.conflict(base, ours, theirs)
        )

    def _sides(self, one: str, other: str) -> tuple[Program, Program, Program]:
        latest_common = (self._ancestors[one] & self._ancestors[other]).bit_length() - 1
        return self.programs[f"c{latest_common:03d}"], self.programs[one], self.programs[other]

    def start(self, action: Action | None) -> bool:
        """Begin an attempt, unless there is none or the budget cannot pay for it."""
        if action is None:
            return False
        state, new = self.state, self.state.next_id
        parents: tuple[str, ...] = (action.parent or BASELINE,)
        if action.operator is Operator.ENSEMBLE:
            parents += action.inspirations
        lineage = new if parents[0] == BASELINE else state.candidates[parents[0]].lineage
        if len(parents) > 1 and self.merges_cleanly(*parents[:2]):
            candidate = Candidate(new, parents, action.operator, lineage, origin="merge")
            self._merged.add(frozenset(parents[:2]))
            self.programs[new] = self.landscape.merge(*self._sides(*parents[:2]), self._chance)
            self.apply(events.Proposed(candidate))
        elif state.budget_left().share > 0:
            agent = action.agent or self._chance.choice(state.terms.agents)
            kind = self._kind(action)
            candidate = Candidate(
                new, parents, action.operator, lineage, agent, action.operator, True, kind=kind
            )
            self._write(candidate, self.landscape.skills[agent] * self.landscape.skills[kind])
            self.apply(events.Proposed(candidate))
            self.apply(
                events.Called(
                    agent, OperatorResult(True, cost_usd=self.landscape.costs[agent]), candidate=new
                )
            )
        else:
            return False
        self._ancestors[new] = 1 << len(self._ancestors)
        for parent in parents:
            self._ancestors[new] |= self._ancestors[parent]
        took = 0.5 + self._chance.random() if candidate.paid else MERGE_TIME
        heapq.heappush(self._landing, (self.clock + took, new))
        return True

    def _kind(self, action: Action) -> Kind:
        """As in the engine, two misses in a row rule out the kinds that they were of."""
        missed = self._recent_kinds[-2:] if self.state.misses >= 2 else []
        kind = action.kind
        while kind is None or kind in missed:
            kind = KINDS[int(self._chance.random() * len(KINDS))]
        return kind

    def _write(self, candidate: Candidate, skill: float) -> None:
        landscape, parent = self.landscape, candidate.parents[0]
        if candidate.lineage not in self._luck:
            self._luck[candidate.lineage] = Random(self._seed * 100_003 + len(self._luck))
        luck, program, failure_rate = self._luck[candidate.lineage], self.programs[parent], landscape.bug_rate
        if parent in self._broken:
            failure_rate = 1 - landscape.fix_rate
        elif parent == BASELINE:
            program = landscape.draft(luck, skill)
        elif candidate.operator is Operator.ENSEMBLE:
            program = landscape.combine(program, self.programs[candidate.parents[1]], self._chance, skill)
        else:
            program = landscape.edit(program, luck, skill, self._tries[parent])
            self._tries[parent] += 1
        self.programs[candidate.id] = program
        if luck.random() < failure_rate:
            self._broken.add(candidate.id)

    def _reading(self, candidate_id: str, runs: int = 1) -> float:
        score = self.landscape.score(self.programs[candidate_id])
        if self.landscape.noise:
            score += self._chance.gauss(0, self.landscape.noise / runs**0.5)
        return self._scale * score + self._shift

    def _settle(self, candidate: Candidate) -> None:
        state, landed = self.state, candidate.id
        changed = sum(
            map(operator.ne, self.programs[landed].regions, self.landscape.baseline.regions, strict=True)
        )
        self.apply(events.Written(landed, Change(gist=landed, added=changed)))
        if candidate.paid:
            self._recent_kinds.append(candidate.kind)
        if landed in self._broken:
            self.apply(events.Settled(landed, Status.BUGGY, reason="It crashed."))
            return
        leader, stderr = state.leader, self.landscape.noise * abs(self._scale)
        bar, score = state.sign * (leader.score or 0.0) + 0.4 * stderr, self._reading(landed)
        if stderr and state.sign * score > bar:
            score, stderr = self._reading(landed, runs=4), stderr / 2
        reason = Reason.LEADS if state.sign * score > bar else Reason.WORSE
        decision = Decision(Stage.LEAD, landed, leader.id, reason)
        self.apply(events.Settled(landed, Status.SCORED, score, stderr, decision=decision))
