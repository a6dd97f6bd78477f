"""The gate on the real clock, beside a busy process: comments must not pass for gains, and 10% must be found.

python -m benchmarks.gate_clock [--comments 40] [--speedups 20]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import hillclimb
from benchmarks.gate import Appender, ExtendLeader

FILE = "work.awk"
COMMAND = f"awk -f {FILE} /dev/null"
SECONDS = 0.03
COMMENTS = [f"# comment {number}" for number in range(4)]
SPEEDUP = ["# before", "BEGIN { steps *= 0.9 }", "# after", "# last"]


def program(steps):
    return f"BEGIN {{ steps = {steps} }}\nEND {{ for (i = 0; i < steps; i++) sum += i }}\n"


def steps_for(seconds, trial=5_000_000):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = spent()
    subprocess.run(["awk", program(trial), "/dev/null"], check=True)
    return round(trial * seconds / (spent() - start))


def search(steps, lines, seed):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, FILE).write_text(program(steps))
        problem = hillclimb.Problem(root=folder, goal="Be faster", scope=[FILE], time=COMMAND, guard="true")
        result = hillclimb.run(
            problem,
            policy=ExtendLeader(),
            agent=Appender(FILE, lines),
            budget=hillclimb.Budget(attempts=len(lines)),
            seed=seed,
            sandbox="off",
        )
    assert result.summary()["state"] == "finished", result.summary()
    return result


def report(name, results):
    plans = [result.state.calibration for result in results]
    gains = [result.gain.estimate / result.baseline.score for result in results if result.gain]
    print(
        f"{name}: {len(gains)} of {len(results)} improved, by {median(gains or [0]):.1%};",
        f"baseline {1000 * median(plan.score for plan in plans):.0f} ms,",
        f"noise {median(plan.noise / plan.score for plan in plans):.1%},",
        f"{median(result.state.spent.measure_runs for result in results):.0f} runs,",
        f"load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comments", type=int, default=40)
    parser.add_argument("--speedups", type=int, default=20)
    args = parser.parse_args()
    steps = steps_for(SECONDS)
    with (
        tempfile.TemporaryDirectory() as data,
        subprocess.Popen([sys.executable, "-c", "while 1: pass"]) as busy,
    ):
        os.environ["HILLCLIMB_DIR"] = data
        try:
            for name, lines, count in (
                ("10% faster", SPEEDUP, args.speedups),
                ("comments", COMMENTS, args.comments),
            ):
                if count:
                    report(name, [search(steps, lines, seed) for seed in range(count)])
        finally:
            busy.kill()


if __name__ == "__main__":
    main()
