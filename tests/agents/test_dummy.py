import ast
import runpy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hillclimb.agents.dummy import Dummy
from hillclimb.agents.literals import literals
from hillclimb.model.calls import Operator


@pytest.fixture
def tune(task):
    def tune(source, seed=0, operator=Operator.IMPROVE, other=None):
        inspirations = ({"a.py": other.encode()},) if other else ()
        request = task(seed=seed, operator=operator, editable=("gone.py", "a.py"), inspirations=inspirations)
        (request.workdir / "a.py").write_text(source)
        result = Dummy().invoke(request)
        assert result.ok and result.cost_usd == 0 and result.summary.startswith("Hypothesis: ")
        return (request.workdir / "a.py").read_text()

    return tune


@pytest.mark.parametrize(
    ("name", "source", "numbers"),
    [
        ("a.py", "x1 = -1.5  # 3\ny = x1-2 // 4", "-1.5 2 4"),
        (
            "a.py",
            '"""1\n2"""\ns = "%.2f" + \'7\' + f\'{a:3}\'\nf(1e-3, .5, 1_000, 0x1F, 2j)',
            "1e-3 .5 1_000",
        ),
        ("a.yml", "version: 1.2\nneeds: 3.11.4\nday: 2024-11-25\nmode: 0644\nrate: 8", "8"),
        ("a.c", "#define N 64 // 2\n/* 3\n4 */ float x = 0.5f;", "64 0.5"),
        ("a.md", "Don't use over 5 words, it's 9.", "5 9"),
        ("a.py", "a = 1\n# EVOLVE-BLOCK-START 2\nb = 3\n# 4 EVOLVE-BLOCK-END\nc = 5", "3"),
        ("a.py", "a = 1\n# EVOLVE-BLOCK-START\nb = 3\n", ""),
        ("a.bin", "\0 12", ""),
    ],
)
def test_only_tunable_numbers_are_found(name, source, numbers):
    assert [found["number"].decode() for found in literals(name, source.encode())] == numbers.split()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(-(10**17), 10**17) | st.floats(-1e90, 1e90).map(lambda x: round(x, 60)), st.integers())
def test_a_number_always_moves_and_keeps_its_type(tune, number, seed):
    source = f"{number!r}\n"
    moved = ast.literal_eval(tune(source, seed))
    assert moved != number and type(moved) is type(number)
    assert tune(source, seed) == tune(source, seed)


def test_it_climbs_from_zero_and_across_it(tune, task):
    def loss():
        found = runpy.run_path(task().workdir / "a.py")
        return (found["A"] + 3.25) ** 2 + (found["B"] - 0.4) ** 2 + abs(found["N"] - 37)

    best, best_loss = "A = 1.0\nB = 0.0\nN = 5\n", float("inf")
    for seed in range(400):
        source = tune(best, seed)
        if loss() < best_loss:
            best, best_loss = source, loss()
    assert best_loss < 0.01


@pytest.mark.parametrize("seed", range(5))
def test_debug_backs_off_toward_the_working_ancestor(tune, seed):
    rate, steps = ast.literal_eval(tune("(9.0, 7)", seed, Operator.DEBUG, "(1.0, 7)"))
    assert 1 < rate < 9 and steps == 7


def test_debug_starts_again_from_an_ancestor_of_another_shape(tune):
    assert ast.literal_eval(tune("broken(", 0, Operator.DEBUG, "[10]")) != [10]


def test_ensemble_mixes_parents_and_repeats_neither(tune):
    ours, theirs = "(1, 2, 3)", "(10, 20, 30)"
    children = {tune(ours, seed, Operator.ENSEMBLE, theirs) for seed in range(40)}
    assert {"(1, 20, 3)", "(10, 2, 30)"} <= children
    assert not children & {ours, theirs}


def test_it_finds_the_one_number_in_a_wide_scope_and_follows_no_link(task, tmp_path):
    work, outside = task().workdir, tmp_path / "outside"
    outside.mkdir()
    for path in (outside / "a.py", work / "tunable.py"):
        path.write_text("1")
    (work / "link.py").symlink_to(outside / "a.py")
    (work / "folder").symlink_to(outside)
    editable = ("link.py", "folder/a.py", "tunable.py", *(f"absent{n}.py" for n in range(200)))
    for seed in range(10):
        before = (work / "tunable.py").read_text()
        Dummy().invoke(task(seed=seed, editable=editable))
        assert (work / "tunable.py").read_text() != before
    Dummy().invoke(task(operator=Operator.DEBUG, editable=editable, inspirations=({"link.py": b"x"},)))
    assert (outside / "a.py").read_text() == "1"
