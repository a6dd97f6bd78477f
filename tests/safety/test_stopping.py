"""Signals, a closed terminal, a spent budget and a full disk."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import hillclimb
from hillclimb.model import events
from tests.support.crashes import PRICE, Victim
from tests.support.machine import alive
from tests.support.sandboxes import require
from tests.support.toys import COMMAND, SUM, Scripted, climb, toy, wait_for

# The first three calls wait to be stopped.
WAIT = "[ $HILLCLIMB_SEED -gt 3 ] || sleep 600"
LOG_IN = """
import os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.login_tty(0)
os.execv(sys.argv[1], sys.argv[1:])
"""


def assert_stopped_in_order(victim):
    summary = victim.result.summary()
    assert (summary["state"], summary["stop_reason"], summary["cost_usd"]) == (
        "stopped",
        "stopped",
        3 * PRICE,
    )
    assert not alive(victim.stray)
    assert not list(victim.result.folder.work.iterdir())
    assert victim.finish()["verdict"] == "improved"
    victim.verify()


def measure_that(deed, step, folder):
    """Does the deed once, in the run that the first candidate has at this step."""
    runs, number = folder / "runs", {"lead": 1, "gate": 2, "closing": 3}[step]
    counted = f"[ $({SUM}) = 6 ] && echo >> {runs} && [ $(wc -l < {runs}) = {number} ]"
    return f"if {counted}; then {deed}; fi; {SUM} > $HILLCLIMB_RESULT"


def test_a_shutdown_that_signals_every_process_blames_no_candidate(tmp_path):
    reached = tmp_path / "reached"
    measure = measure_that(f"touch {reached}; sleep 600", "closing", tmp_path)
    victim = Victim(tmp_path, attempts=1, work="", measure=measure)
    engine = victim.start()
    wait_for(reached.exists)
    for process in (engine, *psutil.Process(engine.pid).children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    engine.communicate()
    assert victim.finish()["verdict"] == "improved"
    victim.verify()


def test_sigterm_stops_in_order(tmp_path):
    victim = Victim(tmp_path, work=WAIT, attempts=4)
    engine = victim.start()
    wait_for(lambda: len(alive(victim.stray)) == 3)
    engine.terminate()
    assert f"hillclimb resume {victim.result.id}" in engine.communicate()[1]
    assert engine.returncode == 130
    assert_stopped_in_order(victim)


def test_a_closed_terminal_stops_in_order(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    victim = Victim(tmp_path, work=WAIT, attempts=4)
    screen, terminal = pty.openpty()
    engine = subprocess.Popen([sys.executable, "-c", LOG_IN, *COMMAND, "run", victim.project], stdin=terminal)
    os.close(terminal)
    wait_for(lambda: os.read(screen, 1 << 16) and len(alive(victim.stray)) == 3)
    os.close(screen)
    engine.wait(120)
    assert_stopped_in_order(victim)


def test_a_call_that_overshoots_the_cost_budget_is_still_scored(tmp_path):
    summary = climb(toy(tmp_path), Scripted(cost_usd=5), budget=hillclimb.Budget(cost=1)).summary()
    assert (summary["stop_reason"], summary["cost_usd"], summary["best"]["score"]) == ("cost", 5, 2)


@pytest.mark.parametrize("kind", [events.Called, events.Ended])
def test_a_listener_that_raises_leaves_state_journal_and_heartbeat_in_step(tmp_path, kind):
    def listen(event):
        assert not isinstance(event, kind)

    search = hillclimb.Search.start(
        toy(tmp_path), agent=Scripted(), sandbox="off", budget=hillclimb.Budget(attempts=1)
    )
    with pytest.raises(hillclimb.HillclimbError, match="AssertionError"):
        search.listen(listen).run()
    stored = hillclimb.load()
    assert stored.candidates == search.result.candidates
    assert stored.store.read_status(stored.id).records == stored.ledger.written


STUBBORN = """
import pathlib, time

class Stubborn:
    name = "stubborn"

    def invoke(self, request):
        pathlib.Path(__file__).with_name("called").touch()
        while not request.stop_file.exists():
            time.sleep(0.01)
        pathlib.Path(__file__).with_name("told").touch()
        time.sleep(3600)
"""


def test_a_second_ctrl_c_does_not_wait_for_an_agent(tmp_path):
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    arguments = [
        "run",
        toy(tmp_path / "project"),
        "--agent",
        f"{tmp_path}/stubborn.py:Stubborn",
        "--sandbox=off",
    ]
    engine = subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True)
    try:
        for sign in ("called", "told"):
            wait_for((tmp_path / sign).exists)
            engine.send_signal(signal.SIGINT)
        assert "Traceback" not in engine.communicate(timeout=120)[1]
    finally:
        engine.kill()
    assert engine.returncode == 130
    assert hillclimb.load().summary()["state"] == "lost"


# $1 is the data folder, on a small disk of its own; the rest is the command line.
ON_A_SMALL_DISK = """
data=$1; shift
"$@" run --json > full.json 2> full.err; echo $? > full.exit
"$@" status --json > status.json
rm $data/ballast
"$@" resume --json > resumed.json && "$@" show --json > shown.json && "$@" audit
"""


@pytest.mark.parametrize(
    ("store", "step"), [("files", "agent"), ("sqlite", "lead"), ("files", "gate"), ("files", "closing")]
)
def test_a_full_disk_stops_the_search_resumably_and_blames_no_candidate(tmp_path, store, step):
    require("bubblewrap")
    data = os.environ["HILLCLIMB_DIR"]
    fill = f"cat /dev/zero > {data}/ballast"
    if step == "agent":
        victim = Victim(tmp_path, attempts=2, parallel=1, work=f"[ $HILLCLIMB_SEED = 1 ] || {fill}")
    else:
        victim = Victim(
            tmp_path, attempts=1, store=store, work="", measure=measure_that(fill, step, tmp_path)
        )
    disk = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--size", str(24 << 20), "--tmpfs", data]
    script = ["sh", "-c", ON_A_SMALL_DISK.replace(" run ", f" run {victim.project} "), "sh", data, *COMMAND]
    done = subprocess.run([*disk, *script], cwd=tmp_path, capture_output=True, text=True)

    def saved(name):
        return json.loads((tmp_path / f"{name}.json").read_text())

    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "full.exit").read_text() == "1\n"
    assert "hillclimb resume" in saved("full")["error"]
    assert saved("status")["state"] in ("failed", "lost")
    assert (saved("resumed")["state"], saved("resumed")["verdict"]) == ("finished", "improved")
    assert {each["status"] for each in saved("shown")["candidates"]} <= {"scored", "lost"}
    assert set(victim.diary("begun").values()) == {1}
