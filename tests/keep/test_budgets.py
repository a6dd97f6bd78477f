"""The keep rule and the engine have to agree on what a budget can buy."""

import random
import re

import pytest

import hillclimb
from benchmarks.gate import Appender, ExtendLeader
from hillclimb.errors import UsageError


@pytest.mark.parametrize("noise", [0, 1])
def test_the_fewest_runs_that_a_refusal_names_are_enough_for_the_engine(tmp_path, noise):
    rng = random.Random(0)
    (tmp_path / "points").write_text("0\n")

    def measure(workdir):
        return sum(map(float, (workdir / "points").read_text().split())) + noise * rng.gauss(0, 1)

    def search(runs):
        problem = hillclimb.Problem(
            root=tmp_path, goal="More", scope="points", measure=measure, direction="max"
        )
        budget, agent = hillclimb.Budget(measure_runs=runs), Appender("points", [50] * 9)
        return hillclimb.run(
            problem, policy=ExtendLeader(), agent=agent, budget=budget, sandbox="off", seed=1
        )

    with pytest.raises(UsageError, match="too small") as refusal:
        search(8)
    minimum = int(re.search(r"measure_runs to at least (\d+)", str(refusal.value))[1])
    summary = search(minimum).summary()
    assert (summary["verdict"], summary["stop_reason"]) == ("improved", "measure_runs")
    assert summary["measure_runs"] <= minimum
