from random import Random

import pytest

from hillclimb.errors import UsageError
from hillclimb.model.candidate import Action
from hillclimb.model.evidence import Gain
from hillclimb.policies import create
from hillclimb.policies.greedy import Greedy
from hillclimb.testing.arena import compete, table
from hillclimb.testing.landscapes import LANDSCAPES, Basins, Modular, Program
from hillclimb.testing.simulation import Simulation


class Wasteful(Greedy):
    """Greedy on every other call."""

    name = "wasteful"

    def propose(self, view):
        worst = view.ranked[-2] if view.attempts > 10 and view.attempts % 2 else None
        return Action("improve", worst.id) if worst else super().propose(view)


@pytest.mark.parametrize("family", LANDSCAPES)
def test_more_calls_reach_a_higher_score_on_every_family(family):
    short, long = (
        sum(Simulation(create("greedy", {}), LANDSCAPES[family], budget, seed).run() for seed in range(4))
        for budget in (10, 60)
    )
    assert 0 < short < long


def test_greedy_is_exactly_as_good_as_itself():
    (standing,) = compete(["greedy"], budgets=[30], instances=8, families=["smooth"])
    assert standing.families["smooth"] == standing.means["eleven"] == Gain(1.0, 1.0, 1.0)


def test_a_policy_that_wastes_half_its_calls_needs_about_twice_as_many():
    (standing,) = compete([Wasteful], budgets=[40], instances=16, families=["smooth"])
    speedup = standing.families["smooth"]
    assert 1 / 3 < speedup.low < 0.5 < speedup.high < 2 / 3


def test_bandit_beats_greedy_where_agents_differ_in_price_or_repeat_themselves():
    (standing,) = compete(["bandit"], budgets=[100], instances=10, families=["priced", "fixation"])
    assert standing.means["eleven"].low > 1.25


def test_the_table_fits_80_columns_says_simulated_and_keeps_held_out_families_apart():
    text = table(
        compete(["beam"], {"width": 2}, budgets=[4, 6, 8], instances=2, families=["basins", "noisy"])
    )
    assert "simulated" in text
    assert max(map(len, text.splitlines())) <= 80
    labels = [line[:16].strip() for line in text.splitlines() if "-" in line[16:] and "(" in line[16:]]
    assert labels == ["basins", "noisy *", "mean, first six", "mean, next five", "mean, eleven"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"families": ["basin"]}, "Did you mean 'basins'"),
        ({"instances": 1}, "two instances"),
        ({"budgets": [0]}, "budget of one"),
        ({"params": {"draft": 2}}, "Did you mean 'drafts'"),
    ],
)
def test_bad_arena_settings_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        compete(**options)


def test_two_approaches_conflict_and_so_do_two_edits_to_one_region():
    rng = Random(0)
    basins, modular = Basins(rng), Modular(rng)
    assert basins.conflict(basins.baseline, basins.draft(rng, 1), basins.draft(rng, 1))
    base, ours = Program(None, (0, 0)), Program(None, (1, 0))
    assert modular.conflict(base, ours, Program(None, (2, 0)))
    assert not modular.conflict(base, ours, Program(None, (0, 2)))


def test_a_clean_merge_may_add_up_overlap_or_clash():
    rng = Random(0)
    sides = Program(None, (0, 0)), Program(None, (1, 0)), Program(None, (0, 2))
    assert {Basins(rng).merge(*sides, rng).regions for _ in range(50)} == {(1, 2), (1, 0), (1, -2)}
