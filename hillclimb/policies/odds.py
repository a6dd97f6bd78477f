"""Thompson sampling: try each option about as often as it may be the best."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from random import Random

from attrs import evolve

from hillclimb.model.candidate import Action, Candidate, Kind
from hillclimb.model.view import SearchView

USUAL_RATE = 0.25
PRIOR_WINS = 4
"""Every option starts as if it had won this often, at the usual rate."""
TEMPER = 0.5
"""Draws are narrower than the posterior, as searches are too short to repay full exploration."""
CHEAPEST = 0.1
"""No agent counts as costing less than this share of the dearest."""
KINDS = tuple(Kind)


class Odds:
    """How often each option has won."""

    def __init__(self) -> None:
        self._wins: Counter[Hashable] = Counter()
        self._tries: Counter[Hashable] = Counter()

    def record(self, option: Hashable, won: bool) -> None:
        self._wins[option] += won
        self._tries[option] += 1

    def draw(self, option: Hashable, rng: Random) -> float:
        """A plausible win rate, from the normal approximation to its gamma posterior."""
        wins, tries = self._wins.get(option, 0) + PRIOR_WINS, self._tries.get(option, 0)
        return rng.gauss(wins, TEMPER * math.sqrt(wins)) / (tries + PRIOR_WINS / USUAL_RATE)


class Casting:
    """Chooses an action's kind of change by wins per try, and its agent by wins per dollar."""

    def __init__(self) -> None:
        self.tuners: list[str] = []
        """Agents that have been seen to spend no attempts."""
        self._kinds, self._agents = Odds(), Odds()
        self._met: set[str] = set()
        self._dollars: defaultdict[str, float] = defaultdict(float)
        self._priced_calls: Counter[str] = Counter()

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        if (agent := candidate.agent) is None:
            return
        if agent not in self._met and not candidate.paid:
            self.tuners.append(agent)
        self._met.add(agent)
        if not candidate.paid:
            return
        if candidate.cost_usd is not None:
            self._dollars[agent] += candidate.cost_usd
            self._priced_calls[agent] += 1
        # Beating the baseline is easy, so a draft that does is no win; one that breaks is a loss.
        if candidate.id != candidate.lineage or not candidate.usable:
            won = view.gained(candidate)
            self._kinds.record(candidate.kind, won)
            self._agents.record(agent, won)

    def cast(self, view: SearchView, action: Action, thrift: float) -> Action:
        rng = view.rng
        kind = max(KINDS, key=lambda kind: self._kinds.draw(kind, rng))
        return evolve(action, kind=kind, agent=self._agent(view, thrift) if len(view.agents) > 1 else None)

    def _agent(self, view: SearchView, thrift: float) -> str:
        agents = [agent for agent in view.agents if agent not in self.tuners] or view.agents
        busy = {candidate.agent for candidate in view.in_flight}
        if strangers := [agent for agent in agents if agent not in self._met and agent not in busy]:
            return strangers[0]
        costs = {agent: self._dollars[agent] / calls for agent, calls in self._priced_calls.items()}
        dearest = max(costs.values(), default=0.0) or 1.0

        def worth(agent: str) -> float:
            # An unknown cost is not zero: it counts as the dearest.
            price = max(CHEAPEST, costs.get(agent, dearest) / dearest)
            return self._agents.draw(agent, view.rng) * math.pow(price, -thrift)

        return max(agents, key=worth)
