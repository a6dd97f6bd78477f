"""How often the real engine keeps noise, and how much true gain it keeps, on simulated measures.

python -m benchmarks.gate [--searches 400] [--first-seed 10000] [REGIME ...]
"""

import argparse
import json
import math
import os
import tempfile
from functools import partial
from itertools import count
from pathlib import Path
from statistics import NormalDist, fmean, stdev

from attrs import frozen

import hillclimb
from benchmarks.gate_worlds import CANDIDATES, Cases, FortyCases, Scalar, mixed_effects
from hillclimb.model.events import Measured
from hillclimb.model.evidence import Gain, Stage

REGIMES = {
    "null-gaussian": Scalar,
    "null-heavy": partial(Scalar, noise="heavy"),
    "null-drift": partial(Scalar, noise="drift"),
    "null-cases": Cases,
    "null-groups": partial(Cases, count=400, group=5),
    "mixed-gaussian": partial(Scalar, effects=mixed_effects),
    "mixed-heavy": partial(Scalar, effects=mixed_effects, noise="heavy"),
    "mixed-drift": partial(Scalar, effects=mixed_effects, noise="drift"),
    "mixed-cases": partial(Cases, effects=mixed_effects),
    "mixed-groups": partial(Cases, effects=mixed_effects, count=600, group=4),
    "forty-cases": FortyCases,
}
FILE = "changes.txt"


class ExtendLeader:
    name = "extend-leader"

    def __init__(self):
        self.params = {}

    def propose(self, view):
        return hillclimb.Action("improve", view.best.id) if view.budget.attempts else None

    def observe(self, view, candidate):
        pass


class Appender:
    """An agent that adds the next of its lines to a file."""

    name = "appender"

    def __init__(self, file, lines):
        self._file, self._lines = file, iter(lines)

    def invoke(self, request):
        with (request.workdir / self._file).open("a") as file:
            file.write(f"{next(self._lines)}\n")
        return hillclimb.OperatorResult(ok=True, cost_usd=0.0)


@frozen
class Outcome:
    gain: Gain | None
    true_gain: float
    available: float
    runs_before_closing: int
    calls: int
    """Of the measure, in all: with warm-ups, the engine's own checks and the closing."""
    test_reads: int


def search(world, seed):
    """One search of the real engine, in a folder that is deleted afterwards."""
    calls, closing, changes_in = count(), [], lambda root: [*map(int, (root / FILE).read_text().split())]

    def measure(workdir, cases=()):
        next(calls)
        return world.measure(changes_in(workdir), [case.id for case in cases])

    def note_closing(event, *_):
        if isinstance(event, Measured) and event.purpose == Stage.CLOSING:
            closing.extend(event.trials)

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / FILE).write_text("\n")
        if world.rows:
            (root / "cases.json").write_text(json.dumps(world.rows))
        problem = hillclimb.Problem(
            root=root,
            goal="Raise the score",
            scope=[FILE],
            measure=measure,
            direction=world.direction,
            cases=world.rows and "cases.json",
        )
        result = hillclimb.run(
            problem,
            policy=ExtendLeader(),
            agent=Appender(FILE, count()),
            budget=hillclimb.Budget(attempts=CANDIDATES),
            seed=seed,
            sandbox="off",
            on_event=note_closing,
        )
        summary = result.summary()
        assert summary["state"] == "finished", summary
        if result.patch:
            result.apply()
        outcome = Outcome(
            result.gain,
            world.truth(changes_in(root)),
            world.truth([change for change, effect in enumerate(world.effects) if effect > 0]),
            summary["measure_runs"] - len(closing),
            next(calls),
            summary["test_reads"],
        )
        hillclimb.remove(result.id)
    return outcome


def figures(regime, seeds):
    outcomes = [search(REGIMES[regime](seed), seed) for seed in seeds]
    improved = [outcome for outcome in outcomes if outcome.gain]
    found = {"searches": len(outcomes), "improved": len(improved) / len(outcomes)}
    for name in ("runs_before_closing", "calls", "test_reads"):
        found[name] = fmean(getattr(outcome, name) for outcome in outcomes)
    if available := sum(outcome.available for outcome in outcomes):
        errors = [outcome.gain.estimate - outcome.true_gain for outcome in improved]
        found["share"] = sum(outcome.true_gain for outcome in outcomes) / available
        found["bias"], found["bias_error"] = fmean(errors), stdev(errors) / math.sqrt(len(errors))
        found["coverage"] = fmean(one.gain.low <= one.true_gain <= one.gain.high for one in improved)
    if available and not REGIMES[regime](0).rows:
        found["bonferroni_runs"] = bonferroni_runs(REGIMES[regime], seeds, found["share"])
        found["times_fewer"] = found["bonferroni_runs"] / found["runs_before_closing"]
    return found


def bonferroni_runs(make_world, seeds, share):
    """The runs that n fresh pairs a candidate, tested at 5% over all 50, need to keep `share` of the gain.

    It is told the true standard error, and gets the better of the mean and the 20% trimmed mean.
    """
    world, pairs, normal = make_world(seeds[0]), 20, NormalDist()

    def run():
        return world.measure(())["score"]

    samples = [sorted(run() - run() for _ in range(pairs)) for _ in range(5000)]
    error = math.sqrt(pairs) * min(stdev(fmean(one[cut : pairs - cut]) for one in samples) for cut in (0, 4))
    bar = normal.inv_cdf(1 - 0.05 / CANDIDATES)
    effects = [effect for seed in seeds for effect in make_world(seed).effects]
    wanted = share * sum(effect for effect in effects if effect > 0)

    def kept(n):
        return sum(effect * normal.cdf(effect * math.sqrt(n) / error - bar) for effect in effects)

    return 2 * CANDIDATES * next(n for n in count(1) if kept(n) >= wanted - 1e-9)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("regimes", nargs="*", metavar="REGIME", help=", ".join(REGIMES))
    parser.add_argument("--searches", type=int, default=400)
    parser.add_argument(
        "--first-seed", type=int, default=10_000, help="seeds below 1000 were used for tuning"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        os.environ["HILLCLIMB_DIR"] = data
        for regime in args.regimes or REGIMES:
            found = figures(regime, range(args.first_seed, args.first_seed + args.searches))
            print(f"{regime:15}", *(f"{name}={value:.4g}" for name, value in found.items()), flush=True)


if __name__ == "__main__":
    main()
