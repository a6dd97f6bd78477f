import random

import pytest

from hillclimb.errors import UsageError
from hillclimb.model.budget import Budget
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Measured, StopReason
from hillclimb.model.evidence import Reason
from hillclimb.model.trial import Split
from hillclimb.problem.spec import Hold
from tests.support.keep import Climb


def ids(split, count):
    return {f"{split}{n}" for n in range(count)}


def rows(must_pass=(), group=1, **sizes):
    return [
        {
            "id": f"{split}{n}",
            "split": split,
            "group": f"{split}-{n // group}",
            "must_pass": f"{split}{n}" in must_pass,
        }
        for split, count in sizes.items()
        for n in range(count)
    ]


def passing(run):
    """The content is the set of cases that pass, or a function that draws it."""
    passed = run.content() if callable(run.content) else run.content
    cases = {case: float(case in passed) for case in run.ids}
    return {"score": sum(cases.values()) / len(cases), "cases": cases}


def everywhere(count):
    return ids("train", count) | ids("screen", count) | ids("test", count) | ids("holdout", count)


def runs_on(climb, split):
    trials = [trial for event in climb.journal if isinstance(event, Measured) for trial in event.trials]
    return sum(trial.split is split for trial in trials)


def last_reason(climb):
    climb.finish()
    return climb.state.decisions[-1].reason


LARGE = rows(train=50, test=50, holdout=50)


def test_the_holdout_is_read_once_at_the_closing_and_gives_the_gain():
    climb = Climb(passing, everywhere(10), rows=LARGE)
    climb.offer(everywhere(20) | ids("train", 40) | ids("test", 30))
    climb.gate(climb.state.leader.id)
    assert runs_on(climb, Split.HOLDOUT) == 0
    closing = climb.finish()
    assert runs_on(climb, Split.HOLDOUT) == 2
    assert closing.decision.gain.low < closing.decision.gain.estimate == pytest.approx(0.2)
    assert (closing.decision.score, closing.method, closing.optimistic) == (
        0.4,
        "the holdout, 50 cases",
        False,
    )


def test_a_closing_without_the_holdout_leaves_it_unread_and_is_optimistic():
    climb = Climb(passing, everywhere(10), rows=LARGE)
    assert climb.attempt(everywhere(30)).reason is Reason.KEPT
    assert climb.finish(holdout=False).optimistic
    assert runs_on(climb, Split.HOLDOUT) == 0


def test_a_score_in_percent_gets_an_interval_in_percent():
    fraction = Climb(passing, everywhere(10), rows=LARGE).attempt(everywhere(30)).gain
    climb = Climb(
        lambda run: passing(run) | {"score": 100 * passing(run)["score"]}, everywhere(10), rows=LARGE
    )
    percent = climb.attempt(everywhere(30)).gain
    assert (percent.low, percent.high) == pytest.approx((100 * fraction.low, 100 * fraction.high))


def test_losses_by_case_are_climbed_downwards():
    climb = Climb(passing, everywhere(30), rows=LARGE, direction="min")
    assert [climb.offer(everywhere(count)).passed for count in (40, 10)] == [False, True]
    assert climb.finish().decision.gain.estimate == pytest.approx(0.4)


def test_memorising_train_is_overfit_and_saturates_the_search_without_reaching_its_target():
    climb = Climb(passing, everywhere(10), rows=LARGE, target=0.9)
    assert climb.offer(everywhere(10) | ids("train", 50)).reason is Reason.OVERFIT
    assert climb.referee.stop_reason() is StopReason.SATURATED
    assert climb.finish() is None


def test_a_target_is_reached_on_the_test_split():
    climb = Climb(passing, everywhere(10), rows=LARGE, target=0.9)
    climb.offer(everywhere(46))
    assert climb.referee.stop_reason() is StopReason.TARGET


@pytest.mark.parametrize(("group", "reason"), [(1, Reason.KEPT), (5, Reason.WITHIN_NOISE)])
def test_a_group_counts_as_one_unit(group, reason):
    climb = Climb(passing, set(), rows=rows(group=group, train=50, test=50))
    assert climb.attempt(everywhere(15)).reason is reason


@pytest.mark.parametrize(("fixed", "reason"), [(4, Reason.WITHIN_NOISE), (5, Reason.KEPT)])
def test_a_small_set_saves_its_allowance_for_one_read_at_the_end(fixed, reason):
    climb = Climb(passing, set(), rows=rows(train=16, test=24))
    for _ in range(40):
        climb.offer(everywhere(fixed))
    assert climb.state.spent.test_reads == 0
    assert last_reason(climb) is reason
    assert any("optimistic" in notice for notice in climb.plan.notices)


def test_a_small_set_gets_no_third_read():
    climb = Climb(passing, set(), rows=rows(train=16, test=24))
    assert [climb.attempt(everywhere(fixed)).passed for fixed in (1, 5, 16)] == [False, False, False]
    assert climb.referee.stop_reason() is StopReason.TEST_READS


def test_too_few_cases_are_refused_with_the_minimum():
    with pytest.raises(UsageError, match="1 in train and 5 in test"):
        Climb(passing, set(), rows=rows(group=5, train=20, test=20))


def test_the_screen_split_thins_out_candidates_and_shows_nothing_of_itself():
    climb = Climb(passing, everywhere(10), rows=rows(train=50, screen=50, test=50))
    decision = climb.offer(everywhere(5) | ids("train", 30))
    assert (decision.reason, decision.gain, decision.score, decision.evidence) == (
        Reason.OVERFIT,
        None,
        None,
        {},
    )
    assert climb.offer(everywhere(30)).reason is Reason.LEADS


@pytest.mark.parametrize("split", ["train", "test", "holdout"])
def test_breaking_a_must_pass_case_blocks_a_keep(split):
    climb = Climb(passing, everywhere(10), rows=rows({f"{split}0"}, train=50, test=50, holdout=50))
    climb.offer(everywhere(40) - {f"{split}0"})
    assert last_reason(climb) is Reason.MUST_PASS
    assert climb.state.best.id == BASELINE


def test_a_must_pass_case_that_the_baseline_fails_blocks_nothing():
    climb = Climb(passing, everywhere(10), rows=rows({"train49", "test49"}, train=50, test=50))
    assert climb.attempt(everywhere(40)).reason is Reason.KEPT


def test_breaking_many_cases_is_worse_and_breaking_few_is_not_proven():
    reasons = [Climb(passing, everywhere(30), rows=LARGE).attempt(everywhere(n)).reason for n in (10, 28)]
    assert reasons == [Reason.WORSE, Reason.WITHIN_NOISE]


def test_min_gain_applies_to_cases():
    climb = Climb(passing, everywhere(10), rows=LARGE, keep={"min_gain": 0.3})
    assert [climb.attempt(everywhere(count)).reason for count in (20, 45)] == [Reason.TOO_SMALL, Reason.KEPT]


def test_flaky_cases_are_listed():
    rng = random.Random(0)

    def with_a_coin(count):
        return lambda: everywhere(count) | ({"train49"} if rng.random() < 0.5 else set())

    climb = Climb(passing, with_a_coin(10), rows=LARGE)
    climb.offer(with_a_coin(30))
    assert climb.finish().flaky == ("train49",)
    assert any("train49" in notice for notice in climb.plan.notices)


@pytest.mark.parametrize("steady_baseline", [False, True])
def test_cases_that_share_the_luck_of_a_run_are_no_proof(steady_baseline):
    rng, wins = random.Random(5), 0

    def lucky():
        return everywhere(rng.randint(5, 45))

    for seed in range(30):
        climb = Climb(passing, everywhere(25) if steady_baseline else lucky, rows=LARGE, seed=seed)
        for _ in range(8):
            climb.offer(lucky)
        climb.finish()
        wins += climb.state.best.id != BASELINE
    assert wins <= 2


def test_preflight_reports_no_headroom_and_splits_that_are_far_apart():
    def notices(passed):
        return " ".join(Climb(passing, passed, rows=LARGE).plan.notices)

    assert "headroom" in notices(everywhere(49))
    assert "very differently" in notices(ids("train", 40) | ids("test", 10))
    assert "headroom" not in notices(everywhere(25)) and "very differently" not in notices(everywhere(25))


def test_a_removal_that_changes_no_case_is_simpler():
    climb = Climb(passing, everywhere(20), rows=LARGE, keep={"simpler": 0})
    assert climb.offer(everywhere(20), added=0, removed=3).reason is Reason.SIMPLER
    assert climb.finish().decision.passed


@pytest.mark.parametrize(("broken", "reason"), [(0, Reason.KEPT), (2, Reason.NOT_HELD), (9, Reason.NOT_HELD)])
def test_cost_may_fall_while_the_score_is_shown_to_hold_on_test(broken, reason):
    def measure(run):
        cost, passed = run.content
        cases = {case: float(case in passed) for case in run.ids}
        return {"score": cost, "cases": cases, "metrics": {"score": sum(cases.values()) / len(cases)}}

    hold = {"score": Hold("max", 0.05)}
    climb = Climb(measure, (9, everywhere(30)), rows=LARGE, direction="min", optimize="cost", hold=hold)
    climb.offer((5, everywhere(30) - ids("test", broken)))
    assert last_reason(climb) is reason


def test_shared_luck_that_preflight_can_miss_stays_within_the_level():
    rng, wins, cases = random.Random(6), 0, rows(train=32, test=48)

    def lucky():
        chance = rng.gauss(0.5, 0.15)
        return {row["id"] for row in cases if rng.random() < chance}

    for seed in range(150):
        climb = Climb(passing, lucky, rows=cases, budget=Budget(test_reads=2), seed=seed)
        wins += climb.attempt(lucky).passed
    assert wins <= 5
