import os
import pickle
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hillclimb.execution.process import Command, end_leftovers, recorded, run, shell
from hillclimb.execution.warden.output import Capture
from tests.support.machine import alive, are_gone, gone
from tests.support.toys import wait_for

ENGINE = """
import os, pickle, sys, time
from hillclimb.execution.process import Command, run
command = pickle.load(sys.stdin.buffer)
run(Command(("true",), command.cwd, {}))
if sys.argv[1:] == ["fork"] and not os.fork():
    assert run(Command(("echo", "child"), command.cwd, {})).stdout == "child\\n"
    print(os.getpid(), flush=True)
    time.sleep(600)
try:
    run(command)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    time.sleep(600)
"""
POLITE = "trap 'sleep 0.2; echo cost; exit 0' INT; echo began; touch began; while :; do sleep 0.05; done"


@pytest.fixture
def nap():
    """A length of sleep by which this test's processes can be told from all others."""
    return f"600.{uuid.uuid4().int % 10**9}"


@pytest.fixture
def start_engine():
    engines = []

    def start(command, *arguments):
        argv = [sys.executable, "-c", ENGINE, *arguments]
        engines.append(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0))
        with engines[-1].stdin as stdin:
            stdin.write(pickle.dumps(command))
        return engines[-1]

    yield start
    for engine in engines:
        engine.kill()
        engine.wait()
        engine.stdout.close()


def escapees(nap):
    """A line that leaves three processes behind, each holding the pipes, and waits until they run."""
    child = f"sh -c 'echo >> up; exec sleep {nap}'"
    return (
        f"touch up; {child} & ( (setsid {child} &) & ); env -i setsid {child} & "
        "until [ $(wc -l < up) = 3 ]; do sleep 0.01; done"
    )


def test_a_command_gets_its_input_and_gives_its_streams_and_status(anywhere):
    done = anywhere.run("cat; echo é >&2; printf '\\377'; exit 3", stdin=b"one\ntwo\n")
    assert (done.exit_code, done.stdout, done.stderr, done.ending) == (3, "one\ntwo\n\ufffd", "é\n", "exited")


def test_a_large_input_is_delivered_whole_or_may_be_ignored(anywhere):
    assert anywhere.run("wc -c", stdin=b"x" * 3_000_000).stdout.strip() == "3000000"
    assert anywhere.run("true", stdin=b"x" * 3_000_000).exit_code == 0


def test_failures_to_start_and_signals_read_as_in_a_shell(anywhere):
    (anywhere.work / "plain").write_text("")
    missing = anywhere.run(("no-such-program",))
    assert (missing.exit_code, "no-such-program" in missing.stderr) == (127, True)
    assert anywhere.run(("./plain",)).exit_code == 126
    assert anywhere.run("kill -TERM $$").exit_code == 128 + signal.SIGTERM
    assert anywhere.run("yes | head -n 1").stderr == ""


def test_nothing_is_inherited(tmp_path, monkeypatch):
    monkeypatch.setenv("INHERITED", "1")
    lines = run(Command(("/usr/bin/env",), tmp_path, {"GIVEN": "1"})).stdout.splitlines()
    assert {line.partition("=")[0] for line in lines} == {"GIVEN", "HILLCLIMB_WARDEN"}


def test_signals_that_the_host_ignores_or_blocks_still_reach_a_command():
    host = """
import signal
from hillclimb.execution.process import *
for number in (signal.SIGHUP, signal.SIGINT):
    signal.signal(number, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(*(run(Command(shell(f"kill -{n} $$"), Path("/"), {})).exit_code for n in ("HUP", "INT", "TERM")))
"""
    assert subprocess.check_output([sys.executable, "-c", host], text=True) == "129 130 143\n"


def test_a_command_holds_only_its_three_streams(anywhere):
    done = anywhere.run(("ls", "/dev/fd/"), log=anywhere.root / "log")
    assert done.stdout.split() == ["0", "1", "2", "3"]  # The last is the listing's own.


def test_the_time_covers_the_whole_command(anywhere):
    assert anywhere.run("sleep 0.1").seconds >= 0.1


def test_no_descendant_outlives_a_command(anywhere, nap):
    assert anywhere.run(escapees(nap)).ending == "exited"
    assert not alive(nap)


def test_a_timeout_ends_a_command_that_ignores_signals(anywhere, nap):
    done = anywhere.run(f"trap '' INT TERM; setsid sleep {nap} & sleep {nap}", timeout=0.2)
    assert (done.ending, done.exit_code, done.seconds >= 0.2) == ("timeout", 137, True)
    assert not alive(nap)


def test_a_process_that_keeps_forking_and_exiting_is_caught(anywhere):
    hopper = """
import fcntl, os, time
lock, end = open("lock", "w"), time.time() + 60
fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork():
    time.sleep(0.1)
else:
    while time.time() < end and not os.fork():
        os.setsid()
os._exit(0)
"""
    assert anywhere.run((sys.executable, "-S", "-c", hopper)).exit_code == 0
    assert anywhere.run("flock --nonblock lock true").exit_code == 0


@pytest.mark.parametrize("name", ["KILL", "STOP"])
def test_a_command_that_strikes_its_warden_is_ended_all_the_same(world, nap, name):
    done = world.run(f"{escapees(nap)}; kill -{name} $PPID; sleep {nap}")
    assert (done.exit_code, alive(nap)) == (137, [])
    assert world.run("echo next").stdout == "next\n"


def test_a_stop_file_cancels_a_command_and_keeps_later_ones_from_starting(anywhere):
    stop = anywhere.work / "stop"
    assert anywhere.run("touch stop; sleep 600", stop_file=stop).ending == "cancelled"
    assert anywhere.run("touch ran", stop_file=stop).ending == "cancelled"
    assert not (anywhere.work / "ran").exists()


def test_an_interrupted_command_may_report_before_it_ends(anywhere):
    done = anywhere.run(POLITE, stop_file=anywhere.work / "began", interrupt_first=True)
    assert (done.ending, done.stdout) == ("cancelled", "began\ncost\n")


def test_a_matching_line_aborts_a_command(anywhere):
    done = anywhere.run("printf 'status 4'; sleep 0.05; echo 01; sleep 600", abort_pattern=r"^status 401$")
    assert (done.ending, done.stdout) == ("aborted", "status 401\n")


def test_memory_is_summed_over_descendants(anywhere):
    hog = f"setsid {sys.executable} -S -c 'import time; x = b\"x\" * 40_000_000; time.sleep(600)'"
    assert anywhere.run(f"({hog} &); ({hog} &); sleep 600", memory_mb=70).ending == "memory"


def test_memory_that_forks_share_is_counted_once(world):
    forks = "import os, time; x = b'x' * 40_000_000; os.fork(); os.fork(); time.sleep(0.3)"
    assert world.run((sys.executable, "-S", "-c", forks), memory_mb=100).ending == "exited"


def test_a_gigabyte_of_output_leaves_its_ends_and_little_memory(world):
    log = world.root / "logs/run.log"
    done = world.run("echo first; head -c 1000000000 /dev/zero; echo; grep VmHWM /proc/$PPID/status", log=log)
    first, note, peak = done.stdout.splitlines()
    assert (first, note) == ("first", "[... 1,000,000,001 bytes left out ...]")
    assert int(peak.split()[1]) < 50_000
    assert log.read_text() == done.stdout


def test_a_flood_keeps_little_of_a_large_limit_but_its_last_line_whole():
    capture, result = Capture(32 << 20, []), "7" * (10 << 20)
    for chunk in (b"chatter\n" * (5 << 20), result.encode(), b"\n\n"):
        capture.add(chunk)
    assert capture.text().split()[-1] == result
    assert len(capture.text()) < 15 << 20


def test_secrets_reach_neither_streams_nor_log(world):
    log = world.root / "run.log"
    line = "printf 'a hunt'; sleep 0.05; echo er22 b; echo hunter22 >&2; until [ -e go ]; do sleep 0.01; done"
    with ThreadPoolExecutor() as threads:
        running = threads.submit(world.run, line, secrets=("hunter22",), log=log)
        assert wait_for(lambda: log.exists() and "b" in (text := log.read_text()) and text) == "a *** b\n"
        (world.work / "go").touch()
    assert (running.result().stdout, running.result().stderr) == ("a *** b\n", "***\n")
    assert recorded(log) == running.result()


@given(
    words=st.lists(st.sampled_from(["SECRET", "SECRETLONG", "KEY\nLINES", "x", "yy", "\n"]), max_size=60),
    chunk=st.integers(1, 20),
    limit=st.integers(8, 120),
)
def test_no_part_of_a_secret_survives_any_cut(words, chunk, limit):
    data, capture, streamed = (
        "".join(words).encode(),
        Capture(limit, ["SECRET", "SECRETLONG", "KEY\nLINES"]),
        b"",
    )
    for start in range(0, len(data), chunk):
        capture.add(data[start : start + chunk])
        streamed += capture.release()
    shown = capture.text() + streamed.decode()
    assert shown == shown.lower()
    assert len(streamed) <= limit + 3 * limit // chunk


def test_commands_run_side_by_side(anywhere):
    line = "touch {0}.here; until [ $(ls *.here | wc -l) = 4 ]; do sleep 0.01; done; echo {0}"
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(anywhere.run, [line.format(number) for number in range(4)])
    assert [done.stdout for done in results] == ["0\n", "1\n", "2\n", "3\n"]


def test_a_warden_that_died_while_idle_costs_no_command(world):
    warden = psutil.Process(int(world.run("echo $PPID").stdout))
    other_half = warden.parent()
    warden.kill()
    wait_for(lambda: gone(other_half))
    assert world.run("echo next").stdout == "next\n"


def test_when_the_engine_dies_its_command_is_wound_up_and_recorded(anywhere, nap, start_engine):
    log = anywhere.root / "agent.log"
    assert recorded(log) is None
    engine = start_engine(anywhere.command(f"{escapees(nap)}; {POLITE}", log=log, interrupt_first=True))
    wait_for((anywhere.work / "began").exists)
    family = psutil.Process(engine.pid).children(recursive=True)
    engine.kill()
    done = recorded(log)
    assert (done.ending, done.stdout, alive(nap)) == ("cancelled", "began\ncost\n", [])
    wait_for(lambda: are_gone(family))


def test_a_fork_of_the_engine_does_not_keep_its_commands_alive(world, nap, start_engine):
    engine = start_engine(world.command(f"exec sleep {nap}"), "fork")
    fork = psutil.Process(int(engine.stdout.readline()))
    try:
        wait_for(lambda: alive(nap))
        engine.kill()
        wait_for(lambda: not alive(nap))
    finally:
        fork.kill()


def test_ctrl_c_reaches_the_engine_alone_and_ends_its_command_first(world, nap, start_engine):
    log = world.root / "log"
    engine = start_engine(world.command(f"{escapees(nap)}; touch began; sleep {nap}", log=log))
    wait_for((world.work / "began").exists)
    os.killpg(engine.pid, signal.SIGINT)
    assert engine.stdout.readline() == b"interrupted\n"
    assert (alive(nap), recorded(log).ending) == ([], "cancelled")


def test_leftovers_of_an_engine_killed_with_its_wardens_are_ended_and_no_others(world, nap, start_engine):
    log = world.root / "log"
    line = f"(env -i sleep {nap} &); (setsid sleep {nap} &); echo began; exec sleep {nap}"
    engine = start_engine(world.command(line, log=log))
    wait_for(lambda: len(alive(nap)) == 3 and log.read_text())
    (outer,) = psutil.Process(engine.pid).children()
    (inner,) = outer.children()
    for victim in (outer, inner, psutil.Process(engine.pid)):
        victim.kill()
        wait_for(lambda victim=victim: gone(victim))
    engine.wait()
    assert end_leftovers(world.root / "data/searches/other") == 0
    assert end_leftovers(world.root / "data/searches/one") == 3
    assert (alive(nap), recorded(log).ending, recorded(log).stdout) == ([], "cancelled", "began\n")


def test_wardens_leave_quietly_with_their_host(tmp_path):
    host = "from hillclimb.execution.process import *\n"
    env = {"TMPDIR": str(tmp_path / ("long" * 20))}
    host += f"print(run(Command({shell('echo $PPID $TMPDIR')}, Path('/'), {env})).stdout)"
    done = subprocess.run([sys.executable, "-X", "dev", "-c", host], capture_output=True, text=True)
    assert done.stderr == ""
    pid, link = done.stdout.split()
    wait_for(lambda: not psutil.pid_exists(int(pid)) and not Path(link).is_symlink())


def test_a_command_that_replaces_its_tmpdir_harms_no_later_one(world):
    assert world.run('rm -rf "$TMPDIR" && mkdir "$TMPDIR" && touch "$TMPDIR/left"').exit_code == 0
    assert world.run('touch "$TMPDIR/new" && ls "$TMPDIR/"').stdout == "new\n"
    assert (world.scratch / "tmp/new").exists()
