"""Parallel wins add up."""

import runpy
import sys
import threading
from contextlib import suppress
from random import Random

import hillclimb
from hillclimb import OperatorResult
from hillclimb.model import events
from tests.support.toys import write

MODULES, SLOTS = 20, 4
SLOW = "def total(n):\n    result = 0\n    for step in range(n):\n        result += step\n    return result\n"
FAST = "def total(n):\n    return n * (n - 1) // 2\n"


def lines_run(workdir):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += event == "line"
        return trace

    for number in range(MODULES):
        total, size = runpy.run_path(str(workdir / f"src/m{number}.py"))["total"], 10 + 3 * number
        sys.settrace(trace)
        answer = total(size)
        sys.settrace(None)
        assert answer == sum(range(size))
    return count


class InRounds:
    """Four calls end together. Each speeds up one module, chosen at random from those still slow."""

    name = "rounds"

    def __init__(self):
        self.rounds = 0
        self.together = threading.Barrier(SLOTS, action=self._count, timeout=60)

    def _count(self):
        self.rounds += 1

    def invoke(self, request):
        with suppress(threading.BrokenBarrierError):
            self.together.wait()
        if slow := [path for path in sorted(request.workdir.glob("src/*.py")) if path.read_text() == SLOW]:
            Random(request.seed).choice(slow).write_text(FAST)
        return OperatorResult(ok=True, cost_usd=0.0)


def rounds_to_the_best(root, seed, merge):
    write(root, {f"src/m{number}.py": SLOW for number in range(MODULES)})
    problem = hillclimb.Problem(
        root=root, goal="Run fewer lines", scope="src/**", measure=lines_run, direction="min", target=MODULES
    )
    agent = InRounds()

    def release_at_the_target(event):
        if isinstance(event, events.Settled) and event.score == MODULES:
            agent.together.abort()

    result = hillclimb.run(
        problem,
        agent=agent,
        parallel=SLOTS,
        budget=hillclimb.Budget(attempts=200),
        seed=seed,
        sandbox="off",
        settings={"search.merge": merge},
        on_event=release_at_the_target,
    )
    assert result.best.score == MODULES
    return agent.rounds


def test_merging_reaches_the_same_score_in_at_most_half_the_rounds(tmp_path):
    merged, apart = (
        [rounds_to_the_best(tmp_path, seed, merge) for seed in range(2)] for merge in (True, False)
    )
    print(f"Rounds with merging {merged}, and without {apart}")
    assert 2 * sum(merged) <= sum(apart)
