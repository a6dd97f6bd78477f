"""What every policy must do, as tests to inherit."""

import json
from collections.abc import Callable
from typing import Any

import pytest

from hillclimb.model import events
from hillclimb.model.calls import Operator
from hillclimb.model.candidate import BASELINE, Action
from hillclimb.model.evidence import Decision, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.view import SearchView
from hillclimb.protocols import SearchPolicy
from hillclimb.testing.landscapes import Basins, Landscape, Modular, Noisy, Priced, Program
from hillclimb.testing.simulation import Simulation

Factory = Callable[[], SearchPolicy]


class CheckedSimulation(Simulation):
    """Keeps its journal and its actions, and fails on an action that the engine would refuse."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.journal: list[tuple[events.Event, float]] = []
        self.actions: list[Action] = []
        super().__init__(*arguments, **options)

    def apply(self, event: events.Event) -> None:
        self.journal.append((event, self.clock))
        super().apply(event)

    def start(self, action: Action | None) -> bool:
        if action is None:
            assert self.view.budget.share == 0, "A slot was left empty with budget to spare."
            return False
        assert action.operator is not Operator.ASK
        assert action.agent in (None, *self.view.agents), f"{action} names an agent that is not on offer."
        assert action.parent or action.operator is Operator.DRAFT, f"{action} needs a parent."
        assert action.inspirations or action.operator is not Operator.ENSEMBLE, f"{action} combines nothing."
        assert action.parent not in action.inspirations, f"{action} is inspired by its own parent."
        for target in (action.parent or BASELINE, *action.inspirations):
            assert self.view[target].settled, f"{action} builds on {target}, which is in flight."
            assert not self.view[target].barred, f"{action} builds on {target}, which is barred."
        self.actions.append(action)
        assert len(self.actions) < 10_000, "The search does not end."
        return super().start(action)

    def resume(self, policy: SearchPolicy) -> None:
        """Hand the search to a new policy, which has only the journal to go by."""
        self.policy, state = policy, State()
        for event, elapsed in self.journal:
            state.apply(event, elapsed)
            if isinstance(event, events.Settled):
                policy.observe(SearchView(state), state.board.get(event.candidate))


class _Flat(Landscape):
    def score(self, program: Program) -> float:
        return 0.0


class _Downhill(Landscape):
    def score(self, program: Program) -> float:
        return -abs(super().score(program))


class _Broken(Landscape):
    bug_rate, fix_rate = 1.0, 0.0


class PolicyConformance:
    """Subclass it under a name that starts with `Test`, and supply the fixture `make_policy`."""

    @pytest.fixture
    def make_policy(self) -> Factory:
        """A function that returns a new policy each time, such as its class."""
        raise NotImplementedError("Define the fixture make_policy in your subclass.")

    @pytest.fixture(params=[(Noisy, 1), (Priced, 3), (Modular, 4)], ids=["noisy", "priced", "modular"])
    def search(
        self, request: pytest.FixtureRequest, make_policy: Factory
    ) -> Callable[..., CheckedSimulation]:
        family, parallel = request.param
        return lambda **options: CheckedSimulation(make_policy(), family, 60, 1, parallel=parallel, **options)

    def test_it_can_be_built_again_from_its_stored_params(self, make_policy: Factory) -> None:
        policy = make_policy()
        assert isinstance(policy, SearchPolicy)
        assert type(policy)(**json.loads(json.dumps(policy.params))).params == policy.params

    def test_it_climbs_and_one_seed_gives_one_search(self, search: Callable[..., CheckedSimulation]) -> None:
        first, second = search(), search()
        assert first.run() == second.run() > 0
        assert first.actions == second.actions

    def test_it_decides_the_same_after_a_resume(
        self, search: Callable[..., CheckedSimulation], make_policy: Factory
    ) -> None:
        unbroken, resumed = search(), search()
        unbroken.run()
        while resumed.step():
            if len(resumed.state.settled) % 7 == 0:
                resumed.resume(make_policy())
        assert resumed.actions == unbroken.actions

    @pytest.mark.parametrize(("scale", "shift"), [(2**-40, 0), (1000, -5e4), (-1, 0), (-0.001, 3)])
    def test_it_ignores_the_scale_shift_and_direction_of_the_score(
        self, search: Callable[..., CheckedSimulation], scale: float, shift: float
    ) -> None:
        plain, changed = search(), search(scale=scale, shift=shift)
        plain.run()
        changed.run()
        assert changed.actions == plain.actions

    def test_it_fills_every_slot(self, make_policy: Factory) -> None:
        search = CheckedSimulation(make_policy(), Basins, 100, parallel=16)
        while search.step() and search.view.budget.attempts:
            assert len(search.view.in_flight) == 15

    @pytest.mark.parametrize(
        "reason", [None, Reason.FLAGGED, Reason.BUGGY], ids=["pruned", "flagged", "buggy"]
    )
    def test_it_gives_up_a_leader_that_is_ruled_out_later(
        self, search: Callable[..., CheckedSimulation], reason: Reason | None
    ) -> None:
        running, ruled_out = search(), {}
        while running.step():
            if len(running.state.settled) % 9 == 0 and (leader := running.view.best.id) != BASELINE:
                gated = reason and events.Decided(Decision(Stage.GATE, leader, BASELINE, reason))
                running.apply(gated or events.Pruned(leader))
                ruled_out[leader] = len(running.actions)
        assert ruled_out
        for leader, since in ruled_out.items():
            assert all(one.parent != leader or one.operator == "debug" for one in running.actions[since:])

    @pytest.mark.parametrize("family", [_Flat, _Downhill, _Broken], ids=["flat", "downhill", "broken"])
    @pytest.mark.parametrize("budget", [1, 40])
    def test_it_spends_its_budget_even_if_nothing_works(
        self, make_policy: Factory, family: type[Landscape], budget: int
    ) -> None:
        search = CheckedSimulation(make_policy(), family, budget, parallel=2)
        search.run()
        assert search.view.attempts == budget
