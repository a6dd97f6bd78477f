from collections import Counter
from statistics import mean

import pytest
from attrs import evolve

from hillclimb.model import events
from hillclimb.model.candidate import Kind, Status
from hillclimb.policies import POLICIES, create
from hillclimb.testing.landscapes import Basins, Fixation, Landscape, Modular, OneShot, Priced, Program
from hillclimb.testing.policies import CheckedSimulation


class Independent(Landscape):
    """A repository where every attempt finds a gain of its own, on lines of its own."""

    size = 200
    bug_rate = overlap = clash = 0.0
    found = 0

    def score(self, program):
        return sum(program.regions)

    def draft(self, rng, skill):
        return self.edit(self.baseline, rng, skill, 0)

    def edit(self, program, rng, skill, earlier_tries):
        self.found += 1
        regions = list(program.regions)
        regions[self.found] = rng.uniform(0.9, 1.1)
        return Program(None, tuple(regions))

    def combine(self, ours, theirs, rng, skill):
        return Program(None, tuple(map(max, ours.regions, theirs.regions, strict=True)))


class Harmful(Independent):
    def score(self, program):
        return -super().score(program)


class Unfixable(Landscape):
    bug_rate, fix_rate = 1.0, 0.0


def finished(name, family, budget, seed=0, *, simulation=CheckedSimulation, params=None, **options):
    search = simulation(create(name, params or {}), family, budget, seed, **options)
    search.run()
    return search


def operators(search):
    return [candidate.origin for candidate in search.view.candidates[1:]]


def test_greedy_drafts_five_then_improves_the_best_and_ends_on_an_ensemble():
    search = finished("greedy", Independent, 20, merge=False)
    assert operators(search) == ["draft"] * 5 + ["improve"] * 14 + ["ensemble"]
    assert search.view["c006"].parent == max(search.view.candidates[1:6], key=search.view.score).id


def test_greedy_merges_its_drafts_for_free_near_the_end():
    search = finished("greedy", Independent, 20)
    assert operators(search)[18:22] == ["merge"] * 4
    assert search.true_score > 18


def test_greedy_gives_up_a_repair_at_its_depth():
    assert operators(finished("greedy", Unfixable, 20))[:6] == ["draft", "debug", "debug"] * 2


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("budget", [3, 4, 6])
def test_a_tiny_budget_is_not_all_spent_on_drafts(name, budget):
    assert "improve" in operators(finished(name, Independent, budget))


@pytest.mark.parametrize("name", POLICIES)
def test_drafts_that_keep_failing_do_not_take_over(name):
    class Repeating(CheckedSimulation):
        def apply(self, event):
            if isinstance(event, events.Settled) and self.view[event.candidate].operator == "draft":
                event = (
                    event if event.candidate == "c001" else events.Settled(event.candidate, Status.REJECTED)
                )
            super().apply(event)

    assert operators(finished(name, Independent, 100, simulation=Repeating)).count("draft") <= 20


@pytest.mark.parametrize("seed", range(3))
def test_merging_at_least_halves_the_rounds_that_the_default_policy_takes(seed):
    def rounds(merge):
        search = CheckedSimulation(create("bandit", {}), Independent, 150, seed, parallel=4, merge=merge)
        while search.true_score < 24:
            assert search.step()
        return search.clock

    assert rounds(merge=True) <= rounds(merge=False) / 2


@pytest.mark.parametrize("parallel", [1, 4, 16])
def test_bandit_loses_no_independent_gain_and_measures_few_merges(parallel):
    search = finished("bandit", Independent, 48, parallel=parallel)
    assert sum(map(bool, search.programs[search.view.best.id].regions)) == 48
    assert operators(search).count("merge") < 1.5 * 48


@pytest.mark.parametrize("name", POLICIES)
def test_losses_are_not_merged(name):
    assert "merge" not in operators(finished(name, Harmful, 40, parallel=4))


@pytest.mark.parametrize("name", POLICIES)
def test_a_proposal_tries_a_bounded_number_of_merges(name):
    asked = Counter()

    class Counting(CheckedSimulation):
        def merges_cleanly(self, one, other):
            asked[len(self.actions)] += 1
            return False

    finished(name, Modular, 200, simulation=Counting, parallel=16)
    assert 0 < max(asked.values()) <= 9


def test_bandit_learns_which_kind_of_change_works():
    class OneKind(Independent):
        def __init__(self, rng):
            super().__init__(rng)
            self.skills |= dict.fromkeys(Kind, 0.0) | {Kind.DELETE: 1.0}

        def edit(self, program, rng, skill, earlier_tries):
            return super().edit(program, rng, skill, 0) if skill else program

    late = [candidate.kind for candidate in finished("bandit", OneKind, 80).view.candidates[-30:]]
    assert late.count(Kind.DELETE) >= 25


class Equals(Priced):
    def __init__(self, rng):
        super().__init__(rng)
        self.skills |= dict.fromkeys(self.costs, 1.0)


def billed(prices):
    class Billed(CheckedSimulation):
        def apply(self, event):
            if isinstance(event, events.Opened):
                event = evolve(event, budget=evolve(event.budget, attempts=event.budget.cost, cost=None))
            if isinstance(event, events.Called):
                event = evolve(event, result=evolve(event.result, cost_usd=prices[event.agent]))
            super().apply(event)

    return Billed


@pytest.mark.parametrize(
    ("prices", "favourite"),
    [
        ({"cheap": 0.3, "middling": 1.0, "dear": 3.0}, "cheap"),
        ({"cheap": None, "middling": 1.0, "dear": 3.0}, "middling"),
        ({"cheap": 0.5, "middling": None, "dear": 0.0}, "dear"),
    ],
)
def test_of_equal_agents_bandit_tries_all_and_favours_the_one_known_to_cost_least(prices, favourite):
    search = finished("bandit", Equals, 60, simulation=billed(prices))
    calls = Counter(candidate.agent for candidate in search.view.candidates if candidate.paid)
    assert calls.keys() == prices.keys()
    assert calls[favourite] > 40


@pytest.mark.parametrize("price", [None, 0.0])
def test_where_costs_say_nothing_bandit_favours_the_agent_that_gains(price):
    class OneGood(Priced):
        def __init__(self, rng):
            super().__init__(rng)
            self.skills |= {"cheap": 0.01, "middling": 2.0, "dear": 0.01}

    search = finished("bandit", OneGood, 100, simulation=billed(dict.fromkeys(Priced.costs, price)))
    assert sum(candidate.agent == "middling" for candidate in search.view.candidates) > 60


def test_bandit_gives_a_free_tuner_the_leader_and_keeps_drafts_for_paid_agents():
    class Tuned(billed({"cheap": 0.0, "middling": 1.0, "dear": 1.0})):
        def apply(self, event):
            if isinstance(event, events.Proposed) and event.candidate.agent == "cheap":
                event = events.Proposed(evolve(event.candidate, paid=False, origin="tuner"))
            super().apply(event)

    search = finished("bandit", Equals, 60, simulation=Tuned)
    tuned = [candidate for candidate in search.view.candidates if candidate.origin == "tuner"]
    assert 30 < len(tuned) < 120
    assert {candidate.operator for candidate in tuned[1:]} == {"improve"}


def test_bandit_steps_aside_from_a_parent_on_which_the_agent_is_stuck():
    def score(patience):
        params = {"patience": patience, "widening": 0, "drafts": 1}
        return mean(finished("bandit", Fixation, 100, seed, params=params).true_score for seed in range(12))

    assert score(6) > score(1000) + 0.05


def test_bandit_makes_more_lineages_with_a_larger_budget():
    assert [len(finished("bandit", Basins, budget).view.tips) for budget in (16, 100)] == [3, 9]


def test_bandit_makes_twice_the_lineages_where_edits_add_little_to_a_draft():
    assert len(finished("bandit", OneShot, 100).view.tips) == 18


def test_islands_breed_apart_until_they_migrate():
    def crossings(migration):
        params = {"islands": 3, "migration": migration}
        search = finished("population", Independent, 90, params=params, merge=False)
        bred = [candidate for candidate in search.view.candidates if candidate.operator == "improve"]
        return sum((int(candidate.id[1:]) - int(candidate.parent[1:])) % 3 > 0 for candidate in bred)

    assert crossings(migration=0) == 0
    assert crossings(migration=10) > 0


def test_mcts_branches_from_more_parents_the_more_it_explores():
    def parents(exploration):
        search = finished("mcts", Basins, 100, params={"exploration": exploration})
        return len({candidate.parent for candidate in search.view.candidates})

    assert parents(0) < parents(5)


def test_the_view_ranks_one_usable_tip_for_each_lineage_as_candidates_are_pruned():
    search = CheckedSimulation(create("population", {}), Basins, 120, parallel=3)
    while search.step():
        if len(search.state.settled) % 10 == 0 and search.view.best.parents:
            search.apply(events.Pruned(search.view.best.id))
        view = search.view
        assert sorted(tip.lineage for tip in view.tips) == sorted(
            {one.lineage for one in view.ranked if one.parents}
        )
        assert list(view.tips) == sorted(view.tips, key=view.score, reverse=True)
        assert all(tip.usable and tip == view[tip.id] == view.lineage(tip.lineage).tip for tip in view.tips)
