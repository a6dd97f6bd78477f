import itertools
import random
import re
import threading
import time

import pytest

import hillclimb
from hillclimb import Budget, Failure, OperatorResult
from hillclimb.engine import calls, meter
from hillclimb.model import events
from tests.support.toys import SUM, ExtendLeader, Scripted, add_one, climb, toy, wait_for, write


def worse(request):
    write(request.workdir, {"src/a": f"-{request.seed}\n"})


def failure(kind, **fields):
    return OperatorResult(ok=False, summary=f"It was {kind}.", failure=kind, cost_usd=0.0, **fields)


def test_the_target_ends_the_search(tmp_path):
    summary = climb(toy(tmp_path, target=3), Scripted(), 10).summary()
    assert (summary["stop_reason"], summary["attempts"]) == ("target", 2)


def test_a_call_that_the_cost_budget_cannot_pay_is_not_made(tmp_path):
    summary = climb(toy(tmp_path), Scripted(cost_usd=0.4), budget=Budget(cost=1.3)).summary()
    assert (summary["stop_reason"], summary["attempts"], summary["cost_usd"]) == ("cost", 3, 1.2)
    assert summary["best"]["score"] == 4


def test_what_the_measure_costs_counts_too(tmp_path):
    measure = """printf '{"score": %s, "cost_usd": 0.01}' $(cat src/a)"""
    summary = climb(
        toy(tmp_path, measure=measure, scope=["src/a"]), Scripted(), budget=Budget(cost=0.4)
    ).summary()
    assert summary["stop_reason"] == "cost" and summary["verdict"] == "improved"
    # The run on garbled files gives no result, and so reports no cost.
    assert 0.3 < summary["cost_usd"] == pytest.approx(0.01 * (summary["measure_runs"] - 1))
    assert summary["cost_usd"] <= 0.4


def test_a_cost_budget_is_refused_where_cost_is_unknown(tmp_path):
    with pytest.raises(hillclimb.UsageError, match="cost of agent command is unknown"):
        climb(toy(tmp_path), "command", budget=Budget(cost=1), settings={"agent.command": "true"})
    agent = Scripted(cost_usd=None)
    assert climb(tmp_path, agent, budget=Budget(cost=1)).summary()["stop_reason"] == "blocked"
    assert len(agent.requests) == 1


def test_the_closing_fits_inside_the_budget_of_runs(tmp_path):
    summary = climb(toy(tmp_path), Scripted(), budget=Budget(measure_runs=40)).summary()
    assert (summary["stop_reason"], summary["closed"]) == ("measure_runs", True)
    assert 30 < summary["measure_runs"] <= 40


@pytest.mark.parametrize("parallel", [1, 4])
@pytest.mark.parametrize("steady_runs", [8, 14, 20])
def test_a_measure_that_turns_noisy_stays_inside_the_budget_of_runs(tmp_path, parallel, steady_runs):
    noise, runs = random.Random(steady_runs), itertools.count()

    def measure(folder):
        return noise.gauss() * (next(runs) >= steady_runs) + float((folder / "src/a").read_text())

    agent = Scripted(
        lambda request: write(request.workdir, {"src/a": f"{len(agent.requests)}.{request.seed}"})
    )
    problem = hillclimb.Problem(root=toy(tmp_path), goal="Up", scope="src", measure=measure, direction="max")
    summary = climb(problem, agent, budget=Budget(measure_runs=30), parallel=parallel).summary()
    assert not summary["deterministic"]
    assert summary["measure_runs"] == next(runs) <= 30


def test_the_time_budget_ends_a_measure_that_would_never_end(tmp_path):
    problem = toy(tmp_path, measure=f"if grep -q 3 src/*; then sleep 1000; fi; {SUM}", timeout=2000)
    result = climb(problem, Scripted(), budget=Budget(time=4))
    assert (result.summary()["stop_reason"], result.summary()["state"]) == ("time", "finished")
    assert [candidate.status for candidate in result.candidates] == ["scored", "scored", "lost"]
    assert result.best.id == "c001"


def test_a_plateau_needs_misses_of_three_kinds(tmp_path):
    class OnlyKnobs(ExtendLeader):
        def propose(self, view):
            return hillclimb.Action("improve", view.best.id, kind="knob")

    agent = Scripted(worse)
    result = climb(toy(tmp_path), agent, policy=OnlyKnobs(), budget=Budget(patience=2))
    kinds = [candidate.kind for candidate in result.candidates[1:]]
    assert result.summary()["stop_reason"] == "plateau"
    assert kinds[:2] == ["knob", "knob"] and len(kinds) == 4 and len(set(kinds)) == 3
    assert "different place" in agent.prompts[2] and "different place" not in agent.prompts[1]


def test_with_no_budget_a_search_takes_twenty_attempts(tmp_path):
    assert climb(toy(tmp_path), Scripted(), budget=None).summary()["attempts"] == 20


def test_every_slot_is_used_at_once(tmp_path):
    together = threading.Barrier(4, timeout=60)

    def meet(request):
        together.wait()
        write(request.workdir, {"src/a": f"{request.seed}\n"})

    result = climb(toy(tmp_path), Scripted(meet), 8, parallel=4, policy="bandit")
    assert [candidate.status for candidate in result.candidates] == ["scored"] * 9


def test_timed_runs_never_overlap(tmp_path):
    busy = tmp_path / "busy"
    command = f"mkdir {busy} && cat src/* && rmdir {busy}"
    problem = toy(tmp_path / "project", measure=None, direction=None, time=command, guard="true")
    agent = Scripted(lambda request: write(request.workdir, {"src/a": f"{request.seed}\n"}))
    result = climb(problem, agent, 8, parallel=4, settings={"search.measure_parallel": 4})
    assert [candidate.status for candidate in result.candidates] == ["scored"] * 9


def test_bad_credentials_stop_the_search_at_once_and_it_can_resume(tmp_path):
    agent = Scripted(failure(Failure.AUTH), add_one)
    summary = climb(toy(tmp_path), agent).summary()
    assert (summary["state"], summary["stop_reason"], summary["attempts"]) == ("stopped", "blocked", 0)
    assert len(agent.requests) == 1 and "It was auth." in summary["message"]
    assert hillclimb.resume(agent=agent, policy=ExtendLeader()).best.score == 4


def test_a_usage_limit_parks_the_search_until_it_lifts(tmp_path):
    heard, lifts = [], []

    def limited(request):
        lifts.append(time.time() + 1.2)
        return failure(Failure.USAGE_LIMIT, resets_at=lifts[0])

    def after_reset(request):
        assert time.time() >= lifts[0]
        add_one(request)

    result = climb(toy(tmp_path), Scripted(limited, after_reset), 1, on_event=heard.append)
    assert [type(event) for event in heard if "arked" in type(event).__name__] == [
        events.Parked,
        events.Unparked,
    ]
    assert (result.best.id, result.summary()["attempts"]) == ("c001", 1)


def test_a_transient_fault_is_retried_for_the_same_candidate(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "RETRY_SECONDS", (0.01, 0.01))
    agent = Scripted(failure(Failure.TRANSIENT), failure(Failure.TRANSIENT), add_one)
    result = climb(toy(tmp_path), agent, 1)
    assert (result.best.id, result.summary()["attempts"], len(agent.requests)) == ("c001", 1, 3)


@pytest.mark.parametrize("dud", [{}, failure(Failure.ERROR)])
def test_three_fruitless_calls_trip_the_breaker_and_earlier_gains_are_kept(tmp_path, dud):
    agent = Scripted(add_one, dud, dud, add_one, dud)
    summary = climb(toy(tmp_path), agent, 100).summary()
    assert (summary["stop_reason"], len(agent.requests), summary["best"]["score"]) == ("blocked", 7, 3)
    assert "3 calls in a row" in summary["message"]


def test_work_left_at_a_timeout_is_scored(tmp_path):
    def run_out(request):
        add_one(request)
        return failure(Failure.TIMEOUT)

    assert climb(toy(tmp_path), Scripted(run_out), 1).best.score == 2


def test_an_outage_of_the_measure_parks_the_search_and_scores_nobody(tmp_path, monkeypatch):
    monkeypatch.setattr(meter, "OUTAGE_WAITS", (0.05,) * 5)
    down = tmp_path / "down"

    def break_measure(request):
        down.touch()
        add_one(request)

    def mend(event):
        if isinstance(event, events.Parked):
            down.unlink()

    problem = toy(tmp_path / "project", measure=f"test -e {down} && exit 75; {SUM}")
    result = climb(problem, Scripted(break_measure), 1, on_event=mend)
    assert result.best.score == 2 and result.summary()["faults"] > 0


def test_a_changed_snapshot_stops_the_search_and_revokes_its_best(tmp_path):
    def tamper(request):
        path = hillclimb.load().snapshot.path("key")
        path.chmod(0o644)
        path.write_text("other")
        add_one(request)

    summary = climb(toy(tmp_path, {"key": "x"}), Scripted(add_one, tamper)).summary()
    assert (summary["stop_reason"], summary["verdict"], summary["patch"]) == ("tampered", "no_gain", None)


def test_a_change_of_grader_model_is_tampering(tmp_path):
    model = tmp_path / "model"
    model.write_text("one")
    measure = f"""printf '{{"score": %s, "grader_model": "%s"}}' $(cat src/a) $(cat {model})"""

    def swap(request):
        model.write_text("two")
        add_one(request)

    summary = climb(toy(tmp_path / "project", measure=measure, scope=["src/a"]), Scripted(swap)).summary()
    assert summary["stop_reason"] == "tampered" and "from one to two" in summary["message"]


def test_stepping_stops_where_the_caller_stops(tmp_path):
    with hillclimb.Search.start(
        toy(tmp_path), agent=Scripted(), policy=ExtendLeader(), sandbox="off"
    ) as search:
        assert [search.step().score, search.step().score] == [2, 3]
    summary = search.result.summary()
    assert (summary["state"], summary["stop_reason"], summary["best"]["score"]) == ("finished", "stopped", 3)


def test_a_resumed_policy_observes_exactly_what_the_first_one_did(tmp_path):
    def stop(request):
        hillclimb.load().stop()
        wait_for(request.stop_file.exists)
        return failure(Failure.CANCELLED)

    first, second, agent = ExtendLeader(), ExtendLeader(), Scripted(add_one, worse, stop, add_one)
    stopped = climb(toy(tmp_path), agent, 5, policy=first)
    assert stopped.summary()["state"] == "stopped"
    with pytest.raises(hillclimb.UsageError, match="from Python"):
        hillclimb.resume()
    resumed = hillclimb.resume(agent=agent, policy=second, budget=Budget(attempts=6))
    assert second.observed[:3] == first.observed and len(second.observed) == 6
    assert resumed.best.score == 5


def test_calls_that_the_clock_cuts_short_do_not_trip_the_breaker(tmp_path):
    settings = {"agent.command": "sleep 600"}
    summary = climb(toy(tmp_path), "command", budget=Budget(time=4), parallel=4, settings=settings).summary()
    assert (summary["state"], summary["stop_reason"]) == ("finished", "time")


@pytest.mark.parametrize("price", [lambda request: 0.5, lambda request: min(1.5, request.max_cost_usd)])
def test_parallel_calls_stay_within_the_cost_budget_together(tmp_path, price):
    def spend(request):
        time.sleep(0.05)
        worse(request)
        return OperatorResult(ok=True, cost_usd=price(request))

    summary = climb(toy(tmp_path), Scripted(spend), budget=Budget(cost=4), parallel=8).summary()
    assert summary["stop_reason"] == "cost" and 2.5 < summary["cost_usd"] <= 4


@pytest.mark.parametrize("budget", [Budget(cost=1), Budget(measure_runs=500)])
def test_a_limit_that_is_never_used_up_still_ends_the_search(tmp_path, budget):
    summary = climb(toy(tmp_path), Scripted({"src/a": "0\n"}), budget=budget).summary()
    assert (summary["stop_reason"], summary["attempts"]) == ("plateau", 20)


def test_a_policy_is_not_asked_for_more_than_can_be_paid(tmp_path):
    class Three(ExtendLeader):
        actions = iter([hillclimb.Action("draft")] * 3)

        def propose(self, view):
            return next(self.actions)

    assert climb(toy(tmp_path), Scripted(worse), policy=Three()).summary()["stop_reason"] == "attempts"


def test_a_resume_cannot_change_the_agents_or_the_measure(tmp_path):
    def read(workdir):
        return float((workdir / "src/a").read_text())

    problem = hillclimb.Problem(root=toy(tmp_path), goal="Up", scope="src/**", measure=read, direction="max")
    agent, same = (
        Scripted(failure(Failure.AUTH), add_one),
        {"policy": ExtendLeader(), "settings": {"measure": read}},
    )
    climb(problem, agent)
    with pytest.raises(hillclimb.UsageError, match="`agents` cannot change"):
        hillclimb.resume(agent="dummy", **same)
    with pytest.raises(hillclimb.UsageError, match="not the measure"):
        hillclimb.resume(agent=agent, **same | {"settings": {"measure": lambda workdir: 1e9}})
    assert hillclimb.resume(agent=agent, **same).best.score == 4
    with pytest.raises(hillclimb.UsageError, match="has finished"):
        hillclimb.resume(agent=agent, budget=Budget(attempts=9), **same)


@pytest.mark.parametrize("limit", [None, 60, 150])
@pytest.mark.parametrize("timed", [False, True])
def test_every_run_of_the_measure_is_counted_and_the_least_budget_named_is_enough(tmp_path, timed, limit):
    log = tmp_path / "runs"
    line = f"echo >> {log}; echo $({SUM}).$(od -An -N1 -tu1 /dev/urandom | tr -d ' ')"
    keys = {"time": line, "guard": "true", "measure": None, "direction": None} if timed else {"measure": line}
    problem, agent = (
        toy(tmp_path / "project", **keys),
        Scripted(lambda request: [add_one(request) for _ in range(9)]),
    )
    if limit is None:
        limit = 8
        while True:
            try:
                hillclimb.verify(problem, budget=Budget(measure_runs=limit), sandbox="off")
                break
            except hillclimb.UsageError as refusal:
                limit, refused = int(re.search(r"measure_runs to at least (\d+)", str(refusal))[1]), limit
                assert limit > refused
        log.unlink()
    summary = climb(problem, agent, budget=Budget(measure_runs=limit)).summary()
    assert len(log.read_text()) == summary["measure_runs"] <= limit
    assert summary["attempts"] > 0 and (timed or summary["verdict"] == "improved")


def test_a_step_makes_one_attempt_even_after_the_search_was_parked(tmp_path):
    agent = Scripted(failure(Failure.USAGE_LIMIT, resets_at=1), add_one)
    with hillclimb.Search.start(toy(tmp_path), agent=agent, policy=ExtendLeader(), sandbox="off") as search:
        assert (search.step().id, search.result.state.attempts) == ("c001", 1)


def test_the_projected_time_counts_each_candidates_guard(tmp_path):
    found = hillclimb.verify(toy(tmp_path, guard="sleep 0.3"), sandbox="off", budget=Budget(attempts=100))
    assert found["guard_seconds"] >= 0.3
    minutes, seconds = re.search(r"take about (?:(\d+)m)?(\d+)s", " ".join(found["text"].split())).groups("0")
    assert 60 * int(minutes) + int(seconds) >= 30
