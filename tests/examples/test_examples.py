"""Each example climbs in the default sandbox, from a copy that `init` made."""

import json
import math
import os
import runpy
import shutil
import subprocess
import sys

import pytest

import hillclimb
from tests.support.toys import Scripted, cli_json, climb, git

SIEVE = """
pub fn count_primes(limit: u32) -> usize {
    let mut crossed = vec![false; limit as usize];
    let mut count = 0;
    for number in 2..crossed.len() {
        if !crossed[number] {
            count += 1;
            crossed.iter_mut().step_by(number).for_each(|cell| *cell = true);
        }
    }
    count
}
"""
# The tests' own home has no npm settings, and the machine's may name its registry.
NPM_SETTINGS = {name: value for name, value in os.environ.items() if name.lower().startswith("npm_config_")}
NPM_SETTINGS |= {"HOME": os.environ.get("HOME", "")}


@pytest.fixture
def example(tmp_path):
    def copy(name, *programs):
        for program in programs:
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed")
        return hillclimb.init(tmp_path / name, example=name)[0]

    return copy


def replaced(root, name, *pairs):
    text = (root / name).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return {name: text}


def test_dummy_spreads_heilbronns_points(example):
    root = example("heilbronn")
    summary = cli_json("run", root, "--agent", "dummy", "--attempts", 12, "--seed", 1)
    assert summary["baseline"]["score"] < summary["best"]["score"] < 0.0365298899
    git(root, "apply", summary["patch"])


def test_heilbronns_scorer_is_exact(example):
    score = runpy.run_path(str(example("heilbronn") / "score.py"))["score"]
    ring = [
        [0.5 + math.cos(k * math.tau / 11) / 4, 0.28 + math.sin(k * math.tau / 11) / 4] for k in range(11)
    ]
    ear = 2 / 16 * math.sin(math.pi / 11) ** 2 * math.sin(math.tau / 11)
    assert score(ring) == pytest.approx(ear / (math.sqrt(3) / 4))
    assert score([[0.5, math.sqrt(3) / 2], *ring[1:]]) > 0
    for point in ([0.5, math.nextafter(math.sqrt(3) / 2, 1)], [-1, 0], [0.5, math.nan], [0.5, "0"]):
        with pytest.raises(SystemExit):
            score([point, *ring[1:]])


def test_the_tabular_model_gains_on_the_holdout_and_a_new_seed_does_not(example):
    root = example("tabular")
    reseeded = replaced(root, "model.py", ("    usual =", "    rng.random()\n    usual ="))
    trained = replaced(root, "model.py", ("0.001", "0.005"), ("DECAY = 0.3", "DECAY = 0.0"))
    budget = hillclimb.Budget(attempts=2, measure_runs=45)
    result = climb(root, Scripted(reseeded, trained), sandbox="auto", budget=budget)
    summary = result.summary()
    assert (summary["best"]["id"], summary["deterministic"]) == ("c002", False)
    assert "holdout" in summary["method"]
    assert result.gain.low > 0


def test_the_tabular_data_is_what_its_script_makes(example):
    root = example("tabular")
    shipped = {path: path.read_bytes() for path in (root / "train.csv", root / "cases.jsonl")}
    for path in shipped:
        path.unlink()
    subprocess.run([sys.executable, root / "make_data.py"], check=True)
    assert {path: path.read_bytes() for path in shipped} == shipped


def test_the_crate_gets_faster_by_its_benchmarks_own_figure(example):
    root = example("crate", "cargo")
    wrong = {"src/lib.rs": "pub fn count_primes(_: u32) -> usize { 0 }"}
    budget = hillclimb.Budget(attempts=2, measure_runs=39)
    result = climb(root, Scripted(wrong, {"src/lib.rs": SIEVE}), sandbox="auto", budget=budget)
    assert "`guard`" in result.candidates[1].reason
    assert result.best.score * 10 < result.baseline.score < 1
    assert not (root / "target").exists()


def test_the_bundle_shrinks_with_the_projects_node_modules(example, tmp_path):
    root = example("bundle", "npm")
    install = ["npm", "install", "--no-audit", "--no-fund", "--cache", tmp_path / "cache"]
    subprocess.run(install, cwd=root, env=os.environ | NPM_SETTINGS, check=True)
    names = ("groupBy", "map", "sumBy", "orderBy")
    imports = "\n".join(f'import {name} from "lodash/{name}.js";' for name in names)
    edit = replaced(root, "src/index.js", ('import _ from "lodash";', imports), ("_.", ""))
    native = ('_.padStart(size % 100, 2, "0")', 'String(size % 100).padStart(2, "0")')
    edit |= replaced(root, "src/money.js", ('import _ from "lodash";', ""), native)
    result = climb(root, Scripted(edit), 1, sandbox="auto")
    assert result.best.score * 2 < result.baseline.score
    assert not (root / "dist").exists()


def test_the_python_example_climbs_under_its_own_policy(example):
    root = example("custom_policy")
    printed = subprocess.check_output([sys.executable, "climb.py"], cwd=root, text=True)
    assert "c001: " in printed
    assert "improved: " in printed
    hillclimb.load().apply()
    assert json.loads((root / "gains.json").read_text())["proportional"] != 1
    options = "--agent", "dummy", "--policy", "annealing.py:Annealing", "--attempts", 6, "--seed", 1
    assert cli_json("run", *options, cwd=root)["attempts"] == 6
