import pytest

from hillclimb.model.candidate import Action
from hillclimb.policies import POLICIES, create
from hillclimb.policies.beam import Beam
from hillclimb.testing.landscapes import Basins
from hillclimb.testing.policies import CheckedSimulation, PolicyConformance


class TestEveryPolicy(PolicyConformance):
    @pytest.fixture(params=POLICIES)
    def make_policy(self, request):
        return lambda: create(request.param, {})


class Forgetful(Beam):
    proposals = 0

    def propose(self, view):
        self.proposals += 1
        return Action("draft") if self.proposals % 5 == 0 else super().propose(view)


class Absolute(Beam):
    def propose(self, view):
        return Action("draft") if view.best.score < 0.5 else super().propose(view)


class Shy(Beam):
    def propose(self, view):
        return None if view.in_flight else super().propose(view)


class Loyal(Beam):
    favourite = "c000"

    def propose(self, view):
        return Action("improve", self.favourite)

    def observe(self, view, candidate):
        self.favourite = max(view[self.favourite], view.best, key=view.score).id


def searches(policy):
    return lambda **options: CheckedSimulation(policy(), Basins, 60, **options)


def test_the_suite_catches_state_that_is_kept_in_propose():
    with pytest.raises(AssertionError):
        PolicyConformance().test_it_decides_the_same_after_a_resume(searches(Forgetful), Forgetful)


def test_the_suite_catches_a_threshold_on_the_score():
    with pytest.raises(AssertionError):
        PolicyConformance().test_it_ignores_the_scale_shift_and_direction_of_the_score(
            searches(Absolute), 1000, 0
        )


def test_the_suite_catches_an_empty_slot():
    with pytest.raises(AssertionError, match="left empty"):
        PolicyConformance().test_it_fills_every_slot(Shy)


def test_the_suite_catches_building_on_a_pruned_candidate():
    with pytest.raises(AssertionError, match="barred"):
        PolicyConformance().test_it_gives_up_a_leader_that_is_ruled_out_later(searches(Loyal), None)
