"""Searches on worker processes that stay alive."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import hillclimb
from hillclimb import Budget
from hillclimb.api.plan import Plan
from hillclimb.evaluation.rig import Rig, Standard, Subject
from hillclimb.model.events import Decided, Measured
from hillclimb.model.evidence import Reason
from hillclimb.model.trial import Split
from hillclimb.workspace import Changeset
from tests.support.dask import RAISE, options, wait_for_workers
from tests.support.machine import are_gone
from tests.support.toys import COMMAND, cli_json, toy, wait_for


def sleepers(cluster):
    return [process for worker in cluster.workers for process in worker.sleepers()]


def stations(cluster):
    return [folder for worker in cluster.workers for folder in worker.stations()]


def test_identical_jobs_each_run(pair, tmp_path):
    problem = toy(tmp_path, measure="od -An -N4 -tu4 /dev/urandom")
    job = Rig.measure, Subject("c000", Changeset()), Split.TRAIN, 1, Standard()
    with Plan.new(problem, options(pair)).bench() as bench, ThreadPoolExecutor(5) as threads:
        readings = list(threads.map(lambda _: bench.gauge.errand(*job), range(5)))
    assert len({reading.trial.score for reading in readings}) == 5


def test_agents_on_workers_see_no_private_file_and_use_the_workers_secrets(pair, tmp_path, monkeypatch):
    monkeypatch.setenv("OWN_TOKEN", "token-of-the-engine")
    problem = toy(
        tmp_path,
        {"key.txt": "the-answer-key"},
        private=["key.txt"],
        run="cp src/* $HILLCLIMB_OUTPUT",
        measure="cat $HILLCLIMB_OUTPUT/a",
    )
    with hillclimb.Search.start(
        problem,
        **options(
            pair,
            f"{RAISE}; cat {pair.workers[0].folder.parent}/*/data/workers/*/baseline/tree/key.txt; "
            'echo "token ends ${OWN_TOKEN#token-of-}"',
            sandbox="auto",
            parallel=2,
            budget=Budget(attempts=4),
            settings={"agent.env": ["OWN_TOKEN"]},
        ),
    ) as search:
        wait_for_workers(search, 2)
        assert all((path / "baseline/tree/key.txt").exists() for path in stations(pair))
        list(search)
    logs = {path.read_text() for path in search.result.folder.path.glob("candidates/*/agent-1.log")}
    assert logs == {"token ends a\n", "token ends b\n"}
    assert search.result.verdict == "improved"
    assert any("does not use TLS" in notice for notice in search.result.state.notices)
    assert not stations(pair)


def test_a_stop_ends_calls_on_workers_and_leaves_nothing_there(pair, tmp_path):
    search = hillclimb.Search.start(toy(tmp_path), **options(pair, "sleep 600", parallel=3))
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(search.run)
        wait_for(lambda: len(sleepers(pair)) == 3)
        calls = sleepers(pair)
        search.result.stop()
        result = running.result(60)
    assert result.summary()["state"] == "stopped"
    assert [call.result.summary for call in result.state.spent.calls] == ["The call was stopped."] * 3
    assert are_gone(calls) and not stations(pair)


def test_the_time_budget_ends_a_measurement_on_a_worker_and_the_closing_still_runs(pair, tmp_path):
    problem = toy(tmp_path, measure="test $(cat src/*) = 3 && sleep 600; cat src/*", timeout=900)
    command = "echo $(( $(cat src/a) + 1 )) > src/a"
    budget, settings = Budget(time=8), {"policy.drafts": 1}
    result = hillclimb.run(problem, **options(pair, command, budget=budget, settings=settings))
    assert (result.summary()["stop_reason"], result.best.score) == ("time", 2)
    assert result.state.closing and not sleepers(pair)


def test_when_the_engine_dies_workers_clean_up_and_resume_buys_no_call_twice(pair, tmp_path):
    problem, tally = toy(tmp_path / "p"), tmp_path / "tally"
    command = f"echo $HILLCLIMB_SEED >> {tally}; test $(wc -l < {tally}) = 2 && sleep 600; {RAISE}"
    flags = ["--agent=command", "--attempts=3", "--sandbox=off", f"--set=agent.command={command}"]
    with subprocess.Popen(
        [*COMMAND, "run", problem, *flags, f"--set=search.executor={pair.address}"]
    ) as engine:
        try:
            calls = wait_for(lambda: sleepers(pair) or engine.poll() is not None)
            assert engine.returncode is None
        finally:
            engine.kill()
    wait_for(lambda: are_gone(calls) and not stations(pair))
    summary = cli_json("resume")
    assert (summary["verdict"], summary["attempts"]) == ("improved", 3)
    seeds = tally.read_text().split()
    assert len(seeds) == len(set(seeds)) == 3


def climb_on_both(pair, problem, **more):
    with hillclimb.Search.start(problem, **options(pair, parallel=4, **more)) as search:
        wait_for_workers(search, 2)
        events = []
        list(search.listen(events.append))
    return search.result, events


def once_both_measure(folder):
    """Holds a run of a candidate back until the other worker has begun one."""
    both = f"test -e {folder}/seen-w0 -a -e {folder}/seen-w1"
    return (
        f"if test $(cat src/*) -gt 1; then touch {folder}/seen-$WORKER; until {both}; do sleep 0.02; done; fi"
    )


def test_pairs_stay_on_one_machine_so_a_faster_one_proves_nothing(pair, tmp_path):
    # A second run on the same machine at the same time would crash.
    measure = (
        f"mkdir {tmp_path}/$WORKER || exit 1; {once_both_measure(tmp_path)}; rmdir {tmp_path}/$WORKER; "
        "echo $(( HILLCLIMB_SEED % 10 + 1000 * ${WORKER#w} ))"
    )
    result, events = climb_on_both(pair, toy(tmp_path / "p", measure=measure), budget=Budget(attempts=6))
    pairs = [event.trials for event in events if isinstance(event, Measured) and len(event.trials) == 2]
    assert {(one.machine, other.machine) for one, other in pairs} == {("a", "a"), ("b", "b")}
    assert {candidate.status for candidate in result.candidates} <= {"scored", "rejected"}
    assert result.verdict == "no_gain"


def at_home_else(folder, home, away):
    """The worker that measures first is home."""
    first = f"{folder}/first"
    return f"test -e {first} || echo $WORKER > {first}; test $(cat {first}) = $WORKER && {home} || {away}"


def test_an_exact_gain_that_only_another_machine_saw_is_not_kept_on_that_run(pair, tmp_path):
    measure = f"{once_both_measure(tmp_path)}; {at_home_else(tmp_path, 'echo 1', 'cat src/*')}"
    result, events = climb_on_both(pair, toy(tmp_path / "p", measure=measure), budget=Budget(attempts=4))
    assert next(event for event in events if isinstance(event, Decided)).decision.reason is Reason.MISMATCH
    assert result.state.noisy


def test_a_worker_where_an_exact_baseline_scores_otherwise_measures_nothing(pair, tmp_path):
    # Home holds its first candidate until the other worker has tried the baseline.
    home = f"while test $(cat src/*) -gt 1 -a ! -e {tmp_path}/tried; do sleep 0.02; done"
    measure = at_home_else(tmp_path, f"{{ {home}; echo 1; }}", f"{{ touch {tmp_path}/tried; echo 2; }}")
    result, _ = climb_on_both(pair, toy(tmp_path / "p", measure=measure), budget=Budget(attempts=4))
    assert any("The baseline scores 2 there, and 1 where" in notice for notice in result.state.notices)
    assert {candidate.score for candidate in result.candidates} == {1}


def test_a_plugin_agent_on_a_worker_can_write_its_log_and_the_log_comes_back(pair, tmp_path):
    (plugin := tmp_path / "scribe.py").write_text(
        "from hillclimb import OperatorResult\n"
        "class Scribe:\n"
        "    name = 'scribe'\n"
        "    def invoke(self, request):\n"
        "        request.log.write_text('I was here')\n"
        "        (request.workdir / 'src/a').write_text('2')\n"
        "        return OperatorResult(ok=True)\n"
    )
    given = options(pair, agent=f"{plugin}:Scribe", budget=Budget(attempts=1))
    result = hillclimb.run(toy(tmp_path / "project"), **given)
    assert (result.folder.candidate("c001") / "agent-1.log").read_text() == "I was here"
