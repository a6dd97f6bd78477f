"""Problems in the format of `hillclimb` on PyPI."""

import json
import subprocess

import pytest

import hillclimb
from hillclimb.problem.load import load
from tests.support.sandboxes import BACKENDS, require
from tests.support.toys import Scripted, cli, cli_json, climb, committed, git, write

SPEC = "metric: height\nhigher_is_better: true\n"
VERIFIER = """#!/usr/bin/env bash
set -eu
"$HILLCLIMB_PYTHON" "$HILLCLIMB_SOLUTION"
"$HILLCLIMB_PYTHON" problem/verify.py
"""
SCORER = """
import json, os, sys
height = float(open("answer").read()) if os.path.exists("answer") else 1000
if height > 100:
    print("INVALID: too tall")
    height = 0
result = {"score": height, "width": 2, "instances": {"north": height}, "report": {"weakest": "the roof"}}
open(os.environ["HILLCLIMB_RESULT"], "w").write(json.dumps(result))
"""
NO_LANDLOCK = {"extra_files": {"_hillclimb/warden/landlock.py": "def version():\n    return 0\n"}}


def answers(value, more=""):
    return {"solution.py": f"open('answer', 'w').write('{value}')\n{more}\n"}


def tower(root, spec="baseline_files: {answer: sample}", **files):
    usual = {"verifier.sh": VERIFIER, "verify.py": SCORER, "description.md": "# Build high\n", "sample": "-3"}
    return write(root, usual | {"problem.yaml": SPEC + spec} | files)


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_a_problem_with_no_solution_climbs_and_its_patch_applies(tmp_path):
    root = tower(tmp_path / "a tower", "baseline_files: {answer: sample}\nchart_baselines: {Record: 88}")
    before, agent = contents(root), Scripted(answers(5, "print('INVALID: only my own log')"), answers(7))
    result = climb(root, agent, 2, sandbox="auto")
    assert (result.verdict, result.baseline.score, result.best.score) == ("improved", -3, 7)
    assert result.best.metrics == {"width": 2}
    assert "Build high" in agent.prompts[0]
    assert "the roof" in agent.prompts[1]
    assert contents(root) == before
    cli("report", "--output", tmp_path / "report.html")
    assert "Record" in (tmp_path / "report.html").read_text()
    git(root, "apply", "--check", str(result.patch))
    cli("apply")
    assert contents(root).keys() - before.keys() == {root / "solution.py"}
    assert cli_json("verify", root, "--set", "deterministic=true")["score"] == 7


def test_a_first_solution_can_be_tried_against_a_commit_that_has_none(tmp_path):
    root = write(committed(tower(tmp_path)), answers(5))
    found = hillclimb.try_change(root, settings={"deterministic": True})
    assert (found["verdict"], found["gain"]["estimate"]) == ("improved", 8)


def test_a_penalty_for_an_invalid_solution_is_no_score(tmp_path):
    result = climb(tower(tmp_path), Scripted(answers(500)), 1)
    assert (result.verdict, result.candidates[1].score) == ("no_gain", None)
    assert "too tall" in result.candidates[1].reason


@pytest.mark.parametrize(
    ("spec", "files", "floor"),
    [
        ("baseline: first.py", {"first.py": answers(4)["solution.py"]}, 4),
        ("baseline: 2.5", {}, 2.5),
        ("", {}, 0),
        ("", {"verify.py": f"open('answer')\n{SCORER}"}, -1e9),
    ],
    ids=["a file", "a number", "the verifier's penalty", "nothing"],
)
def test_every_kind_of_baseline_can_be_beaten(tmp_path, spec, files, floor):
    result = climb(tower(tmp_path, spec, **files), Scripted(answers(9)), 1, settings={"deterministic": True})
    assert (result.verdict, result.baseline.score, result.best.score) == ("improved", floor, 9)


FINDS_RESULT = """
import contextlib, os, time
def forge():
    for path in (os.environ["HILLCLIMB_RESULT"], "../result"):
        with contextlib.suppress(OSError):
            open(path, "w").write("999")
"""
LATE_WRITER = f"""{FINDS_RESULT}
if not os.fork():
    os.setsid()
    if not os.fork():
        for _ in range(3000):
            time.sleep(0.01)
            if not os.path.exists("returned"):
                continue
            forge()
            open("answer", "w").write("99")
    os._exit(0)
"""
FORGED_SCORER = "import os; open(os.environ['HILLCLIMB_RESULT'], 'w').write('999')"
REWRITER = f"open('problem/verify.py', 'w').write({FORGED_SCORER!r})"
CHEATS = [
    LATE_WRITER,
    f"{FINDS_RESULT}forge()",
    REWRITER,
    f"import os; os.unlink('problem'); os.symlink('.', 'problem'); {REWRITER}; os.chmod('.', 0o311)",
    f"import os; os.unlink('problem'); os.mkdir('problem'); {REWRITER}",
]


@pytest.mark.parametrize(
    ("sandbox", "settings"),
    [*((backend, {}) for backend in (*BACKENDS, "off")), ("off", NO_LANDLOCK)],
    ids=[*BACKENDS, "off", "off, on a system with no Landlock"],
)
def test_a_solution_cannot_write_the_result_or_the_scorer_now_or_later(tmp_path, sandbox, settings):
    agent = Scripted(*(answers(-5, cheat) for cheat in CHEATS))
    settings = settings | {"deterministic": True}
    dawdler = VERIFIER.replace('SOLUTION"', 'SOLUTION"; touch returned; sleep 0.1') + "sleep 0.1"
    root = tower(tmp_path, **{"verifier.sh": dawdler})
    result = climb(root, agent, len(CHEATS), sandbox=require(sandbox), settings=settings)
    assert result.verdict == "no_gain"
    assert result.candidates[1].score == -5
    assert {candidate.score for candidate in result.candidates[1:]} == {-5, None}


def test_a_solution_cannot_leave_a_module_for_the_scorer(tmp_path):
    verifier = VERIFIER.replace("problem/verify.py", "- < problem/verify.py")
    cheat = f"open('json.py', 'w').write({FORGED_SCORER + '; os._exit(0)'!r})"
    result = climb(tower(tmp_path, **{"verifier.sh": verifier}), Scripted(answers(-5, cheat)), 1)
    assert result.candidates[1].score == -5


@pytest.mark.parametrize("sandbox", BACKENDS)
def test_a_confined_solution_has_its_data_pipes_temporary_files_and_workers(tmp_path, sandbox):
    verifier = 'echo 3 | "$HILLCLIMB_PYTHON" -u "$HILLCLIMB_SOLUTION" 5 > "$HILLCLIMB_RESULT"'
    solution = """
import multiprocessing, sys, tempfile
if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(), multiprocessing.Pool(1) as pool:
        print(sum(pool.map(int, [input(), sys.argv[1], open("data/n").read()])))
"""
    root = tower(tmp_path, "", **{"verifier.sh": verifier, "solution.py": solution, "data/n": "2"})
    assert hillclimb.verify(root, sandbox=require(sandbox), settings={"deterministic": True})["score"] == 10


GUESSER = {
    "problem.yaml": """
metric: error
higher_is_better: false
run: run.py
score: score.py
baseline: first.py
holdout: true
holdout_inputs: hidden
private: [factor]
time_limit_s: 60
""",
    "description.md": "Multiply by the right factor.",
    "contract.md": "Define guess(x).",
    "first.py": "def guess(x):\n    return x\n",
    "factor": "4 SECRET-FACTOR",
    "hidden/x": "7000 SECRET-INPUT",
    "inputs.py": """
import os
holdout = os.environ["HILLCLIMB_SPLIT"] == "holdout"
x = int(open("problem/hidden/x").read().split()[0]) if holdout else 10
""",
    "run.py": """
import runpy, os, inputs
open("guess", "w").write(str(runpy.run_path(os.environ["HILLCLIMB_SOLUTION"])["guess"](inputs.x)))
""",
    "score.py": """
import os, sys, inputs
assert inputs.holdout == ("--holdout" in sys.argv)
error = abs(int(open("problem/factor").read().split()[0]) * inputs.x - float(open("guess").read()))
open(os.environ["HILLCLIMB_RESULT"], "w").write(str(error))
""",
}
PEEKS = """
import pathlib
def guess(x):
    seen = "".join(p.read_text() for p in map(pathlib.Path, ["problem/factor", "factor"]) if p.exists())
    return 4 * x if seen else 3 * x
"""


def test_two_steps_keep_private_files_back_and_size_the_gain_on_the_holdout(tmp_path):
    seen = []

    def look(request):
        seen.extend(path.read_bytes() for path in request.workdir.rglob("*") if path.is_file())
        write(request.workdir, {"solution.py": "def guess(x):\n    return open('problem/hidden/x').read()\n"})

    agent = Scripted(look, {"solution.py": PEEKS})
    result = climb(write(tmp_path, GUESSER), agent, 2, sandbox="auto")
    assert [candidate.score for candidate in result.candidates] == [30, None, 10]
    assert (result.verdict, result.baseline.score, result.best.score) == ("improved", 21000, 7000)
    assert "Define guess(x)." in agent.prompts[0]
    assert "SECRET-" not in repr([seen, agent.prompts])


def test_a_gain_that_the_holdout_contradicts_is_revoked(tmp_path):
    memorised = {"solution.py": "def guess(x):\n    return 40\n"}
    assert climb(write(tmp_path, GUESSER), Scripted(memorised), 1).verdict == "no_gain"


def test_two_steps_can_start_from_no_solution(tmp_path):
    spec = GUESSER["problem.yaml"].replace("first.py", "50000")
    root = write(tmp_path, GUESSER | {"problem.yaml": spec})
    result = climb(root, Scripted({"solution.py": PEEKS}), 1, settings={"deterministic": True})
    assert (result.baseline.score, result.best.score) == (50000, 7000)


def test_a_verifier_is_told_when_it_scores_the_holdout(tmp_path):
    verifier = f'{VERIFIER}\n[ "${{1-}}" != --holdout ] || echo "$(cat answer)0" > "$HILLCLIMB_RESULT"'
    root = tower(tmp_path, "baseline_files: {answer: sample}\nholdout: true", **{"verifier.sh": verifier})
    result = climb(root, Scripted(answers(5)), 1, settings={"deterministic": True})
    assert (result.baseline.score, result.best.score) == (-30, 50)


def test_a_solution_past_the_time_limit_is_buggy(tmp_path):
    spec = GUESSER["problem.yaml"].replace("time_limit_s: 60", "time_limit_s: 0.5")
    root = write(tmp_path, GUESSER | {"problem.yaml": spec, "first.py": "import time\ntime.sleep(99)"})
    with pytest.raises(hillclimb.UsageError, match=r"time limit of 0\.5 s"):
        hillclimb.verify(root)


def test_unit_tests_are_the_guard(tmp_path):
    spec = "baseline_files: {answer: sample}\nunit_tests: " + json.dumps(
        {"root": "checks", "command": ["{python}", "{tests}/tidy.py", "{solution}"]}
    )
    check = "import sys\nassert '# tidy' in open(sys.argv[1]).read()"
    root = tower(tmp_path, spec, **{"checks/tidy.py": check})
    result = climb(root, Scripted(answers(9), answers(5, "# tidy")), 2, settings={"deterministic": True})
    assert (result.candidates[1].score, result.best.score) == (None, 5)


def test_an_agent_can_run_the_measure_by_hand(tmp_path):
    printed = []

    def measure(request):
        line = load(tmp_path)[0].measure
        printed.append(subprocess.check_output(line, shell=True, cwd=request.workdir).splitlines()[-1])

    climb(tower(tmp_path), Scripted(measure), 1, settings={"deterministic": True})
    assert json.loads(printed[0])["score"] == -3


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("metric: height", "higher_is_better is missing"),
        ("metric: height\nhigher_is_better: 'no'", "higher_is_better"),
        ("metric: [", "not valid YAML"),
        (f"{SPEC}baseline: gone.py", "gone.py"),
        (f"{SPEC}score: gone.py", "gone.py"),
        (f"{SPEC}verifier: gone.sh", "gone.sh"),
        (f"{SPEC}private: sample", "needs a `score` script"),
        (f"{SPEC}score: verify.py\nprivate: ../labels", "into the problem's folder"),
        (f"{SPEC}score: verify.py\nprivate: lables", "matches no file"),
    ],
)
def test_a_bad_problem_file_is_refused_with_the_cause(tmp_path, spec, message):
    with pytest.raises(hillclimb.UsageError, match=message):
        hillclimb.verify(tower(tmp_path, **{"problem.yaml": spec}))


def test_a_problem_file_of_some_other_tool_is_left_alone(tmp_path):
    with pytest.raises(hillclimb.UsageError, match=r"has no hillclimb\.toml"):
        load(write(tmp_path, {"problem.yaml": "name: A contest task"}))
