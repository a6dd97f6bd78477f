"""What a killed engine leaves, and what the next one makes of it."""

import json
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

import hillclimb
from hillclimb.engine.folders import data_folder
from hillclimb.model import events
from tests.support.crashes import PRICE, Victim, crash_until_done, kill
from tests.support.machine import alive
from tests.support.sandboxes import BACKENDS, require
from tests.support.toys import COMMAND, SUM, Scripted, cli, cli_json, climb, toy, wait_for


def until(gate):
    return f"until [ -e {gate} ]; do sleep 0.02; done"


def held(folder, **keys):
    """A running search whose agents all wait for the returned file."""
    gate = folder / "gate"
    victim = Victim(folder, **{"work": until(gate), "attempts": 4, **keys})
    engine = victim.start()
    wait_for(lambda: len(alive(victim.stray)) == keys.get("parallel", 3))
    return victim, engine, gate


def start_another_search(folder):
    climb(toy(folder / "other"), Scripted(), attempts=1)


@pytest.mark.parametrize("store", ["files", "sqlite"])
def test_kills_at_random_moments_lose_nothing_and_repeat_nothing(tmp_path, store):
    kills, _ = crash_until_done(tmp_path, len(store), store=store, most_kills=5)
    assert kills


@pytest.mark.parametrize("sandbox", BACKENDS)
def test_calls_in_flight_are_ended_and_their_spend_is_remembered(tmp_path, sandbox):
    victim, engine, gate = held(tmp_path, sandbox=require(sandbox))
    kill(engine)
    assert cli_json("status")["state"] == "lost"
    wait_for(lambda: not alive(victim.stray))
    gate.touch()

    summary = victim.finish()

    assert (summary["attempts"], summary["cost_usd"]) == (4, 4 * PRICE)
    assert [each.status for each in victim.result.candidates[1:]] == ["lost", "lost", "lost", "scored"]


@pytest.mark.parametrize("half_saved", [False, True])
def test_a_finished_attempt_is_scored_even_after_its_search_was_tidied(tmp_path, half_saved):
    victim, engine, gate = held(tmp_path, attempts=3)
    folder = victim.result.folder
    engine.send_signal(signal.SIGSTOP)
    wait_for(lambda: psutil.Process(engine.pid).status() == psutil.STATUS_STOPPED)
    gate.touch()
    wait_for(lambda: len(list(folder.path.glob("candidates/*/*.done"))) == 3)
    kill(engine)
    if half_saved:
        (victim.result.folder.candidate("c001") / "changeset").write_text('{"digest": ')
    start_another_search(tmp_path)
    assert len(list(folder.work.rglob("hillclimb.toml"))) == 3

    assert victim.finish()["verdict"] == "improved"
    assert victim.diary("finished") == {1: 1, 2: 1, 3: 1}
    victim.verify()


def test_a_judges_call_in_flight_is_counted_once(tmp_path):
    gate, judged = tmp_path / "gate", {"keep.spot_check": True, "judge.agents": ["command"]}
    victim = Victim(tmp_path, work=f"[ $HILLCLIMB_OPERATOR != ask ] || {until(gate)}", attempts=1, **judged)
    for asked in (1, 2):
        engine = victim.start()
        wait_for(lambda: victim.diary("begun", questions=True).total() == asked)  # noqa: B023
        kill(engine)
    wait_for(lambda: not alive(victim.stray))
    gate.touch()

    assert victim.finish()["cost_usd"] == 4 * PRICE
    victim.verify()


@pytest.mark.parametrize("resumed", [True, False])
def test_what_outlives_an_engine_and_its_wardens_is_cleared_away(tmp_path, resumed):
    victim, engine, gate = held(tmp_path)
    wardens = [each for child in psutil.Process(engine.pid).children() for each in (child, *child.children())]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in (engine, *wardens):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
    engine.communicate()
    strays = alive(victim.stray)
    assert len(strays) == 3

    if resumed:
        engine = victim.start()
    else:
        start_another_search(tmp_path)
    wait_for(lambda: not set(strays) & set(alive(victim.stray)))
    assert resumed or not list(victim.result.folder.work.iterdir())
    gate.touch()

    summary = json.loads(engine.communicate()[0]) if resumed else victim.finish()
    assert (summary["state"], summary["attempts"], summary["cost_usd"]) == ("finished", 4, None)
    assert not list(victim.result.folder.work.iterdir())


def test_the_folder_of_a_killed_verify_is_cleared_away_and_a_live_ones_is_not(tmp_path):
    began = tmp_path / "began"
    project = toy(tmp_path / "project", measure=f"touch {began}; sleep 600; {SUM}", sandbox="off")
    engine = subprocess.Popen([*COMMAND, "verify", project])
    wait_for(began.exists)
    (folder,) = data_folder().glob("searches/*")
    start_another_search(tmp_path)
    assert list(folder.glob("work/*"))

    kill(engine)
    cli("verify", tmp_path / "other", "--sandbox", "off")
    assert not folder.exists()
    assert len(hillclimb.searches()) == 1


def test_of_two_simultaneous_resumes_one_runs(tmp_path):
    victim, engine, gate = held(tmp_path, store="sqlite")
    kill(engine)
    rivals = [victim.start(), victim.start()]
    (loser,) = wait_for(lambda: [each for each in rivals if each.poll() is not None])
    assert loser.returncode == 3
    assert "Another engine holds" in loser.communicate()[1]
    cli("rm", victim.result.id, exits=3)
    gate.touch()

    rivals.remove(loser)
    rivals[0].communicate()
    assert rivals[0].returncode == 0
    assert sum(isinstance(event, events.Resumed) for event in victim.journal()) == 1
    victim.verify()


def test_a_candidate_pruned_while_no_engine_ran_is_not_measured_again(tmp_path):
    reached = tmp_path / "reached"
    measure = f"if [ $({SUM}) = 6 ]; then touch {reached}; sleep 600; fi; {SUM}"
    victim = Victim(tmp_path, work="", attempts=1, measure=measure)
    engine = victim.start()
    wait_for(reached.exists)
    kill(engine)
    cli("prune", "c001")
    assert victim.finish()["state"] == "finished"
    assert victim.result.candidate("c001").status == "lost"


@pytest.mark.parametrize("torn", ["Written", "Settled", "Ended"])
def test_a_torn_tail_is_repaired_and_nothing_is_done_twice(tmp_path, torn):
    victim = Victim(tmp_path, work="", attempts=1)
    whole, folder = victim.finish(), victim.result.folder.path
    journal = (folder / "journal.jsonl").read_bytes()
    (folder / "journal.jsonl").write_bytes(journal[: journal.rindex(f'"type":"{torn}"'.encode())])
    assert cli_json("status")["state"] == "lost"

    summary = victim.finish()

    assert [summary[key] for key in ("best", "cost_usd", "gain")] == [
        whole[key] for key in ("best", "cost_usd", "gain")
    ]
    assert (folder / "journal.torn").exists()
    victim.verify()
