"""Problems in the formats of OpenEvolve and ShinkaEvolve."""

import pytest

import hillclimb
from hillclimb.problem.load import load
from tests.support.toys import Scripted, cli, climb, git, write

EXACT = {"deterministic": True}


def program(body):
    return f"# EVOLVE-BLOCK-START\n{body}\n# EVOLVE-BLOCK-END\n"


OPENEVOLVE = {
    "initial_program.py": program("x = 1.0"),
    "target.py": "TARGET = 4",
    "config.yaml": """
prompt:
  system_message: Move x to the target.
evaluator: {timeout: 77, evaluator_args: {power: 2, unused: 0}}
""",
    "evaluator.py": """
import runpy
from openevolve.evaluation_result import EvaluationResult
from target import TARGET

def evaluate(program_path, power):
    try:
        x = runpy.run_path(program_path)["x"]
    except Exception as error:
        return {"combined_score": 0.0, "error": str(error)}
    metrics = {"combined_score": -(x - TARGET) ** power, "x": x}
    return EvaluationResult(metrics=metrics, artifacts={"hint": "aim higher"})
""",
}
SHINKA = {
    "initial.txt": program("1"),
    "run_evo.py": "import shinka\nTASK = 'Raise the number.'\nshinka.Config(task_sys_msg=TASK)",
    "evaluate.py": """
import argparse, json, pathlib, sys
parser = argparse.ArgumentParser()
parser.add_argument("--program_path", type=pathlib.Path)
parser.add_argument("--results_dir", type=pathlib.Path)
args = parser.parse_args()
n = int(args.program_path.read_text().splitlines()[1])
metrics = {
    "combined_score": n - 10 if n < 10 else 0,
    "public": {"n": n},
    "private": {"withheld": 987654},
    "text_feedback": "keep going",
}
print(metrics), print(metrics, file=sys.stderr)
(args.results_dir / "metrics.json").write_text(json.dumps(metrics))
(args.results_dir / "correct.json").write_text(json.dumps({"correct": n < 10, "error": "too large"}))
""",
}


def test_an_openevolve_problem_climbs_and_its_errors_are_not_zeros(tmp_path):
    root = write(tmp_path, OPENEVOLVE)
    bodies = ["x = 1 / 0", "print(999); import os; os._exit(0)", "print(999); exit()", "x = 3.0"]
    edits = [{"initial_program.py": program(body)} for body in bodies]
    agent = Scripted(*edits, {"initial_program.py": "x = 4.0"}, {"target.py": "TARGET = 3"})
    result = climb(root, agent, 6, sandbox="auto")
    assert [candidate.score for candidate in result.candidates] == [-9, None, None, None, -1, None, None]
    assert "division by zero" in result.candidates[1].reason
    assert "EVOLVE-BLOCK" in result.candidates[5].reason
    assert result.best.metrics["x"] == 3
    assert all(text in agent.prompts[0] for text in ("Move x to the target.", "aim higher"))
    assert load(root)[0].timeout == 77
    assert {path.name for path in root.iterdir()} == OPENEVOLVE.keys()
    git(root, "apply", str(result.patch))
    assert (root / "initial_program.py").read_text() == program("x = 3.0")


def returning(root, result):
    files = {"initial_program.rs": "fn main() {}", "config.yaml": "database: {feature_dimensions: [size]}"}
    evaluator = f"import numpy, types\ndef evaluate(path):\n    open(path).read()\n    return {result}"
    return hillclimb.verify(write(root, files | {"evaluator.py": evaluator}), sandbox="off", settings=EXACT)


@pytest.mark.parametrize(
    ("result", "score"),
    [
        ("{'a': 1, 'b': numpy.float32(2), 'size': 90, 'ok': True, 'note': 'fine'}", 1.5),
        ("{'combined_score': 0.8, 'error': 0.2}", 0.8),
        ("{'combined_score': 0.0, 'error': None}", 0),
    ],
)
def test_the_score_is_combined_score_or_the_mean_of_the_other_numbers(tmp_path, result, score):
    assert returning(tmp_path, result)["score"] == score


@pytest.mark.parametrize(
    "result",
    [
        "{'error': 0.0}",
        "{'combined_score': 0.1, 'timeout': True}",
        "{'combined_score': 0.0, 'validity': 0.0}",
        "{'a': 1, 'b': float('nan')}",
        "types.SimpleNamespace(metrics={'combined_score': 0}, artifacts={'error_type': 'Boom'})",
        "{}",
        "None",
    ],
)
def test_each_way_to_report_a_failure_gives_no_score(tmp_path, result):
    with pytest.raises(hillclimb.UsageError, match="cannot be measured"):
        returning(tmp_path, result)


def test_a_missing_file_is_not_blamed_on_the_network(tmp_path):
    with pytest.raises(hillclimb.UsageError, match="FileNotFoundError") as refusal:
        returning(tmp_path, "open('gone')")
    assert "network" not in str(refusal.value)


def test_a_shinka_problem_climbs_and_its_private_metrics_stay_private(tmp_path):
    root = write(tmp_path, SHINKA)
    agent = Scripted(*({"initial.txt": program(n)} for n in (12, "oops", 5, 6)))
    result = climb(root, agent, 4, sandbox="auto")
    assert [candidate.score for candidate in result.candidates] == [-9, None, None, -5, -4]
    assert "too large" in result.candidates[1].reason
    assert "ValueError" in result.candidates[2].reason
    assert result.best.metrics == {"n": 6}
    assert all(text in agent.prompts[0] for text in ("Raise the number.", "keep going"))
    assert "987654" not in repr([agent.prompts, result.candidates])
    cli("apply")
    assert {path.name for path in root.iterdir()} == SHINKA.keys()
    assert (root / "initial.txt").read_text() == program(6)


def test_the_task_may_be_in_a_configuration(tmp_path):
    root = write(tmp_path, SHINKA | {"shinka.yaml": "evo_config:\n  task_sys_msg: Count up."})
    assert load(root)[0].goal == "Count up."
    assert load(root)[0].measure.startswith("python3 ")


def test_a_folders_own_settings_come_first(tmp_path):
    own = "goal = 'Mine'\nscope = 'initial.txt'\nmeasure = 'echo 1'\ndirection = 'min'"
    assert load(write(tmp_path, SHINKA | {"hillclimb.toml": own}))[0].measure == "echo 1"


def test_several_starting_programs_are_refused(tmp_path):
    with pytest.raises(hillclimb.UsageError, match=r"initial\.jl, initial\.txt"):
        load(write(tmp_path, SHINKA | {"initial.jl": "", "initial.txt.bak": ""}))
