"""Commands that print without end."""

import subprocess
import time
from contextlib import suppress

import psutil

import hillclimb
from hillclimb.engine.folders import data_folder
from tests.support.toys import COMMAND, SUM, toy

MB = 10**6
FLOOD = "yes 'step ok' | head -c 1000000000"
BINARY = "head -c 40000000 /dev/urandom"


def peak_memory(engine):
    """The most that the engine or any one of its helpers was seen to hold."""
    peak, process = 0, psutil.Process(engine.pid)
    while engine.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(each.memory_info().rss for each in (process, *process.children(True))))
        time.sleep(0.02)
    return peak


def test_gigabytes_of_output_leave_the_engine_small_and_the_records_short(tmp_path):
    keys = {
        "measure": f"if [ $(cat src/*) = 2 ]; then {FLOOD}; echo; {BINARY} >&2; fi; {SUM}",
        "agent.command": f"{FLOOD}; echo 2 > src/a",
        "direction": "min",
        "timeout": 280,
    }
    engine = subprocess.Popen([*COMMAND, "run", toy(tmp_path, **keys), "--agent=command", "--attempts=1"])
    memory = peak_memory(engine)
    records = sum(path.stat().st_size for path in data_folder().rglob("*"))
    print(f"Peak memory {memory / MB:.0f} MB, records {records / MB:.1f} MB")

    assert engine.returncode == 0
    assert hillclimb.load().candidate("c001").score == 2
    assert memory < 200 * MB
    assert records < 20 * MB
