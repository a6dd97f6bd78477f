import random
import subprocess
import sys

import pytest

from hillclimb.errors import UsageError
from hillclimb.evaluation.keep import Crashed
from hillclimb.model.budget import Budget
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import StopReason
from hillclimb.model.evidence import Reason, Stage
from hillclimb.problem.spec import Hold
from tests.support.keep import Climb


def exact(run):
    return run.content


def noisy(seed=0):
    rng = random.Random(seed)
    return lambda run: run.content + rng.gauss(0, 1)


def drawn(run):
    """The content is a score, or a function that draws one."""
    return run.content() if callable(run.content) else run.content


def improves(climb):
    climb.finish()
    return climb.state.best.id != BASELINE


def test_a_deterministic_score_costs_one_run_a_candidate_one_to_confirm_and_nine_at_the_end():
    climb = Climb(exact)
    start = climb.state.spent.measure_runs
    reasons = [climb.offer(score).reason for score in (-1, 0, 2, 1)]
    closing = climb.finish()
    assert reasons == [Reason.WORSE, Reason.NO_CHANGE, Reason.KEPT, Reason.WORSE]
    assert (climb.state.spent.measure_runs - start, climb.state.spent.test_reads) == (4 + 1 + 9, 0)
    assert (closing.decision.gain.low, closing.decision.gain.high, closing.optimistic) == (2, 2, False)


def test_deterministic_and_noisy_scalars_need_neither_numpy_nor_scipy():
    code = (
        "import sys, random; from tests.support.keep import Climb\n"
        "for noise in 0, 1:\n"
        "    climb = Climb(lambda run: run.content + noise * random.random()); climb.offer(9)\n"
        "    assert climb.finish().decision.passed\n"
        "assert not {'numpy', 'scipy'} & set(sys.modules)"
    )
    root = __file__.rpartition("/tests/")[0]
    assert subprocess.run([sys.executable, "-c", code], cwd=root).returncode == 0


@pytest.mark.parametrize("measure", [exact, noisy()])
def test_a_gain_is_positive_when_lower_is_better(measure):
    climb = Climb(measure, 50, direction="min")
    climb.offer(60)
    climb.offer(40)
    decision = climb.finish().decision
    assert (decision.gain.estimate, decision.score, decision.against_score) == pytest.approx(
        (10, 40, 50), abs=1
    )


def test_a_last_digit_of_rounding_is_neither_noise_nor_a_gain():
    climb = Climb(lambda run: run.content + run.seed % 2 * 1e-16, 0.3)
    assert climb.plan.deterministic
    assert climb.offer(0.1 + 0.2).reason is Reason.NO_CHANGE


@pytest.mark.parametrize("draw", [lambda rng: rng.gauss(0, 1), lambda rng: rng.choice([-1, 1])])
def test_a_random_candidate_on_a_deterministic_baseline_does_not_win_by_luck(draw):
    rng, wins = random.Random(2), 0
    for seed in range(100):
        climb = Climb(drawn, seed=seed)
        for _ in range(5):
            climb.offer(lambda: draw(rng))
        wins += improves(climb)
    assert wins <= 5


def test_a_random_candidate_that_is_really_better_is_kept_after_the_mismatch():
    rng, climb = random.Random(0), Climb(drawn)
    assert climb.offer(lambda: rng.gauss(5, 1)).reason is Reason.KEPT
    assert Reason.MISMATCH in [decision.reason for decision in climb.state.decisions]
    assert climb.finish().method == "20 fresh pairs"


def test_a_lucky_random_candidate_does_not_cost_the_gain_before_it():
    draws, climb = iter([30, *[-29, 29] * 99]), Climb(drawn)
    climb.offer(1)
    climb.offer(lambda: next(draws))
    assert climb.finish().decision.gain.estimate == 1


def test_a_mismatch_in_the_final_repeats_sends_the_best_to_the_noisy_gate():
    draws, climb = iter([1, 1, 1, 1, *[-1, 1] * 99]), Climb(drawn)
    assert climb.offer(lambda: next(draws)).reason is Reason.KEPT
    assert not improves(climb)
    assert climb.state.noisy


def test_a_coarse_score_that_ties_is_noisy_if_its_cases_differ():
    climb = Climb(lambda run: {"score": 0.5, "cases": {"a": run.seed % 2, "b": 1 - run.seed % 2}}, seed=1)
    assert not climb.plan.deterministic


def test_a_gain_far_below_the_seeds_noise_is_found_because_pairs_share_a_seed():
    climb = Climb(lambda run: run.content + random.Random(run.seed).gauss(0, 10))
    assert climb.plan.seeded and not climb.plan.deterministic
    assert [climb.offer(score).passed for score in (0, -0.1, 0.1)] == [False, False, True]
    assert climb.finish().decision.gain.estimate == pytest.approx(0.1)


def test_noise_that_sticks_to_a_copy_is_reported():
    climb = Climb(lambda run: random.Random(run.copy).gauss(0, 1))
    assert climb.plan.copy_noise > 0
    assert any("between copies" in notice for notice in climb.plan.notices)


def test_noise_that_sticks_to_a_copy_is_no_gain_even_if_preflight_misses_it():
    rng, wins = random.Random(3), 0
    for seed in range(40):
        climb = Climb(lambda run: rng.gauss(0, 1) + random.Random(run.copy).gauss(0, 1), seed=seed)
        for _ in range(20):
            climb.offer(0)
        wins += improves(climb)
    assert wins <= 3


def test_a_score_that_ignores_the_seed_is_reported():
    assert any("HILLCLIMB_SEED" in notice for notice in Climb(exact).plan.notices)
    assert Climb(noisy()).plan.notices == ()


def test_rare_bad_runs_that_make_the_mean_worse_are_refused():
    rng, wins = random.Random(4), 0
    for seed in range(60):
        climb = Climb(drawn, lambda: rng.gauss(0, 1), seed=seed)
        climb.offer(lambda: rng.gauss(3, 1) - 60 * (rng.random() < 0.1))
        wins += improves(climb)
    assert wins <= 9


def test_a_crash_in_a_duel_passes_through():
    draws, climb = iter([9, 9, None]), Climb(drawn, random.Random(0).random)
    with pytest.raises(Crashed):
        climb.offer(lambda: next(draws))
        climb.finish()


@pytest.mark.parametrize("measure", [exact, noisy()])
@pytest.mark.parametrize("min_gain", [10, "10%"])
def test_small_gains_are_kept_only_once_they_add_up_to_min_gain(measure, min_gain):
    small, summed = (Climb(measure, 100, keep={"min_gain": min_gain}) for _ in range(2))
    small.offer(107)
    summed.offer(107)
    summed.offer(114)
    assert not improves(small) and small.state.decisions[-1].reason is Reason.TOO_SMALL
    assert improves(summed)


def test_a_gain_of_exactly_min_gain_is_enough():
    assert Climb(exact, 0.2, keep={"min_gain": 0.1}).offer(0.3).reason is Reason.KEPT


def test_the_allowance_shrinks_with_each_read_survives_a_resume_and_returns_with_a_keep():
    climb, levels = Climb(noisy()), []
    for score in (0, 0, 9, 9):
        levels.append(climb.attempt(score).evidence["level"])
        climb.resume()
    assert levels == pytest.approx([0.01, 0.05 * 4 / 30, 0.05 * 4 / 42, 0.01])


def test_certify_each_gates_every_change_and_lets_none_ride_along():
    climb = Climb(noisy(), keep={"certify": "each"})
    for score in (5, 5, 5, 5, 5, 5, 10):
        climb.offer(score)
        assert climb.state.leader.id == climb.state.best.id
    assert [climb.contents[name] for name in climb.state.kept] == [0, 5, 10]


def test_a_last_read_is_kept_in_hand():
    climb = Climb(noisy(), budget=Budget(test_reads=3))
    for score in range(80):
        climb.offer(5 * score)
    assert climb.state.spent.test_reads == 2
    climb.finish()
    assert (climb.state.spent.test_reads, climb.best) == (3, 395)
    assert climb.referee.stop_reason() is StopReason.TEST_READS


def test_worse_is_said_only_with_evidence():
    def reasons(score):
        return [Climb(noisy(seed), seed=seed).attempt(score).reason for seed in range(60)]

    assert reasons(0).count(Reason.WORSE) <= 2
    assert reasons(-2).count(Reason.WORSE) >= 57


def test_a_noisy_target_counts_only_once_the_gate_has_seen_it():
    draws, rng = iter([50, 50]), random.Random(0)
    climb = Climb(drawn, lambda: rng.gauss(0, 1), target=20)
    assert climb.offer(lambda: next(draws, 0) + rng.gauss(5, 1)).reason is Reason.KEPT
    assert climb.referee.stop_reason() is None
    climb.offer(lambda: rng.gauss(25, 1))
    assert climb.referee.stop_reason() is StopReason.TARGET


@pytest.mark.parametrize(
    ("later", "reason", "words"), [(-5, Reason.WORSE, "revoked"), (0, Reason.KEPT, "uncertain")]
)
def test_the_closing_revokes_only_on_an_interval_wholly_below_zero(later, reason, words):
    climb = Climb(noisy(1))
    climb.contents[climb.attempt(5).candidate] = later
    decision = climb.finish().decision
    assert (decision.stage, decision.reason) == (Stage.CLOSING, reason)
    assert words in decision.detail


@pytest.mark.parametrize("measure", [exact, noisy()])
def test_a_budget_too_small_is_refused_and_the_minimum_that_it_names_works(measure):
    with pytest.raises(UsageError, match=r"measure_runs to at least \d+") as refusal:
        Climb(measure, budget=Budget(measure_runs=8))
    minimum = int(str(refusal.value).rstrip(".").split()[-1])
    with pytest.raises(UsageError):
        Climb(measure, budget=Budget(measure_runs=minimum - 1))
    climb = Climb(measure, budget=Budget(measure_runs=minimum))
    climb.offer(20)
    assert improves(climb)
    assert climb.state.spent.measure_runs <= minimum


@pytest.mark.parametrize(("hours", "optimistic"), [(2, True), (8, False)])
def test_a_five_minute_measure_proves_a_gain_within_its_time(hours, optimistic):
    climb = Climb(noisy(), seconds=300, budget=Budget(time=hours * 3600, attempts=6))
    for score in (-5, 0, 8, 8, 2, 16):
        climb.offer(score)
    closing = climb.finish()
    assert closing.decision.gain.low < 16 < closing.decision.gain.high
    assert closing.optimistic == optimistic
    assert climb.state.spent.seconds <= hours * 3600


@pytest.mark.parametrize("measure", [exact, noisy()])
def test_removals_pass_within_a_margin_that_does_not_accumulate(measure):
    climb = Climb(measure, 100, keep={"simpler": "10%"})
    assert climb.offer(93, added=0, removed=1).reason is Reason.SIMPLER
    climb.resume()
    assert not climb.offer(86, added=0, removed=2).passed
    assert not climb.offer(93, added=1, removed=5).passed
    assert climb.finish().decision.gain.estimate == pytest.approx(-7, abs=1)
    assert climb.best == 93


def test_a_removal_with_the_same_score_passes_only_when_asked_for():
    assert Climb(exact, keep={"simpler": 0}).offer(0, added=0, removed=1).reason is Reason.SIMPLER
    assert Climb(exact).offer(0, added=0, removed=1).reason is Reason.NO_CHANGE


@pytest.mark.parametrize("noise", [0, 1])
def test_a_held_metric_stays_within_its_margin_of_the_baseline(noise):
    rng = random.Random(0)

    def measure(run):
        cost, quality = run.content
        return {"score": cost, "metrics": {"score": quality + noise * rng.gauss(0, 1)}}

    climb = Climb(measure, (9, 100), direction="min", optimize="cost", hold={"score": Hold("max", "10%")})
    climb.offer((8, 94))
    climb.offer((7, 88))
    assert climb.finish().decision.gain.estimate == 1
    assert Reason.NOT_HELD in [decision.reason for decision in climb.state.decisions]


def test_holding_a_metric_that_is_not_reported_is_refused():
    with pytest.raises(UsageError, match="'latency'"):
        Climb(exact, hold={"latency": Hold("min")})


def test_compare_gives_a_gain_and_spends_no_allowance():
    climb = Climb(noisy())
    gain = climb.referee.compare(climb, climb.add(3), climb.add(1), 20)
    assert gain.low < 2 < gain.high < gain.low + 3
    assert climb.state.spent.test_reads == 0


def test_a_slow_machine_does_not_decide_the_lead():
    rng = random.Random(0)

    def measure(run):
        slow = run.seed % 2
        return {"score": run.content + rng.gauss(0, 1) - 50 * slow, "machine": f"worker {slow}"}

    climb = Climb(measure)
    leads = [climb.offer(climb.leader + step).passed for step in (5, -5) * 10]
    assert leads == [True, False] * 10
