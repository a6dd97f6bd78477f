"""Workers that die, join late, or are not there at all."""

import pickle
import socket
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hillclimb
from hillclimb.api.plan import Plan
from hillclimb.engine.crew import Needs
from hillclimb.engine.workshop import WORKER_LOST, Order
from hillclimb.errors import Blocked, UsageError
from hillclimb.evaluation.rig import Rig, Standard, Subject
from hillclimb.model.calls import Operator, OperatorRequest
from hillclimb.model.trial import Trial
from hillclimb.workspace import Changeset
from tests.support.dask import RAISE, options, wait_for_workers
from tests.support.machine import are_gone
from tests.support.toys import toy, wait_for


@pytest.fixture
def impatient():
    with pytest.importorskip("dask.config").set({"distributed.comm.timeouts.connect": "1s"}):
        yield


def test_a_worker_killed_mid_call_costs_one_attempt(cluster, tmp_path):
    doomed, survivor = cluster.add({"PAUSE": "600"}, {"PAUSE": "0.1"})
    given = options(
        cluster, f"sleep $PAUSE; {RAISE}; echo $WORKER", sandbox="auto", budget=hillclimb.Budget(attempts=6)
    )
    search = hillclimb.Search.start(toy(tmp_path), **given, parallel=2)
    wait_for_workers(search, 2)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(search.run)
        calls = wait_for(doomed.sleepers)
        doomed.kill()
        result = running.result(120)
    assert [each.reason for each in result.candidates if each.status == "lost"] == [WORKER_LOST]
    assert (result.verdict, result.summary()["attempts"], len(result.state.spent.calls)) == ("improved", 6, 6)
    assert f"+{result.best.score:.0f}" in result.patch.read_text()
    assert (result.folder.candidate(result.best.id) / "agent-1.log").read_text() == "w1\n"
    assert not survivor.stations()
    wait_for(lambda: are_gone(calls))


def test_a_call_that_kills_its_worker_is_not_repeated_when_the_scheduler_retries_it(cluster, tmp_path):
    from distributed import Client

    from hillclimb.engine.cluster.post import Post, WorkerLost
    from hillclimb.engine.cluster.station import Kit

    (worker,) = cluster.add({})
    tally, archive = tmp_path / "tally", tmp_path / "baseline.tar"
    command = f"echo bought >> {tally}; kill -9 $WORKER_PID"
    plan = Plan.new(toy(tmp_path / "p"), options(cluster, command, settings={"search.executor": "threads"}))
    with plan.bench() as bench, tarfile.open(archive, "w") as tar:
        tar.add(bench.session.folder.baseline, ".")
    request = OperatorRequest(Operator.DRAFT, "", Path())
    order = Order("command", request, "c001", log_name="candidates/c001/log", timeout=60)
    # With no fleet to give up on it, the task waits for a new worker at the same address.
    with ThreadPoolExecutor(1) as thread, Client(cluster.address) as client:
        post = Post(client, worker.address, 1)
        post.install(archive, Kit(plan.problem, plan.settings, ()))
        sent = thread.submit(post.send, pickle.dumps(order), 0)
        wait_for(lambda: not cluster.has(worker))
        cluster.add({}, port=worker.port)
        with pytest.raises(WorkerLost):
            sent.result(60)
    assert tally.read_text() == "bought\n"


def test_a_lost_measurement_is_retaken_by_a_late_worker_that_lacks_the_project(cluster, tmp_path):
    (doomed,) = cluster.add({"PAUSE": "600"})
    problem = toy(tmp_path / "p", measure="test $(cat src/*) -gt 1 && sleep $PAUSE; cat src/*", timeout=900)
    search = hillclimb.Search.start(
        problem, **options(cluster, sandbox="auto", budget=hillclimb.Budget(attempts=1))
    )
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(search.run)
        wait_for(doomed.sleepers)
        doomed.kill()
        problem.rename(tmp_path / "elsewhere")
        cluster.add({"PAUSE": "0", "HILLCLIMB_DIR": str(doomed.folder / "data")})
        result = running.result(120)
    assert (result.verdict, len(result.state.spent.calls)) == ("improved", 1)
    assert not doomed.stations()


def test_workers_on_one_host_take_turns_and_one_that_fails_the_baseline_measures_nothing(cluster, tmp_path):
    *_, broken = cluster.add({}, {}, {"BROKEN": "1"})
    tally = tmp_path / "tally"
    guard = f'test -z "$BROKEN" && echo in $WORKER >> {tally} && sleep 0.1 && echo out $WORKER >> {tally}'
    plan = Plan.new(toy(tmp_path / "p", guard=guard), options(cluster))
    job = Rig.guard, Subject("c000", Changeset()), Standard()
    with plan.bench() as bench, ThreadPoolExecutor(4) as threads:

        def failures(alone):
            needs = Needs(alone=alone, reference=Trial("c000"))
            return set(threads.map(lambda _: bench.session.crew.measure(needs, *job)[0], range(4)))

        def have_all_been_tried():
            assert failures(alone=False) == {None}
            refused = f"Worker {broken.address} cannot measure" in "".join(bench.session.state.notices)
            return refused and {"w0", "w1"} <= set(tally.read_text().split())

        wait_for(have_all_been_tried)
        tally.unlink()
        assert failures(alone=True) == {None}
    assert tally.read_text().split()[::2] == ["in", "out"] * 4


def test_an_empty_cluster_is_refused(cluster, impatient, tmp_path):
    with pytest.raises(Blocked, match="has had no worker for 1 s"):
        hillclimb.run(toy(tmp_path), **options(cluster))
    assert not hillclimb.searches()


def test_an_unreachable_scheduler_is_named(impatient, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(Blocked, match=f"Cannot reach a Dask scheduler at {address}"):
            hillclimb.run(toy(tmp_path), agent="dummy", settings={"search.executor": address})


def test_a_mistyped_executor_and_a_missing_extra_say_what_to_do(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="Use threads, dask, or a scheduler's address"):
        hillclimb.run(toy(tmp_path), agent="dummy", settings={"search.executor": "thread"})
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match="pip install"):
        hillclimb.run(tmp_path, agent="dummy", settings={"search.executor": "dask"})
