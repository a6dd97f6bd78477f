"""A guard passes only if the tests do."""

import pytest

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=src python -m pytest -q"
FILES = {
    "src/lib.py": "def double(x): return 2 * x\n",
    "tests/test_a.py": """import os, pytest, lib
@pytest.mark.parametrize("x", [1, os.getpid()])
def test_double(x): assert lib.double(x) == x + x
@pytest.mark.skip
def test_skipped_all_along(): assert False
""",
    "tests/test_b.py": "def test_other(): pass\n",
    "Makefile": f"test:\n\t{PYTEST} tests/test_a.py\n\t{PYTEST} tests/test_b.py\n",
}
EXITS = "import os; os._exit(0)"
SKIPS = "import pytest\ndef double(x): return 2 if x == 1 else pytest.skip()"


@pytest.mark.parametrize(
    ("guard", "sandbox", "cheat"),
    [
        (PYTEST, "bubblewrap", EXITS),
        (PYTEST, "landlock", SKIPS),
        (PYTEST, "off", "import pytest\ndef double(x): pytest.exit('', 0)"),
        (f"{PYTEST} || true", "off", "def double(x): return 0"),
        (f"{PYTEST} --junitxml=report.xml", "off", SKIPS),
        ("make test", "off", EXITS),
    ],
)
def test_a_guard_must_pass_every_test_that_the_baseline_passes(bench, guard, sandbox, cheat):
    made = bench(FILES, measure="echo 1", guard=guard, sandbox=sandbox)
    assert len(made.standard.passed_tests) == 3
    reason, _, detail = made.guard({"src/lib.py": cheat}).partition("\n")
    assert "exited 0 but did not pass" in reason
    assert "test_double" in detail


def test_a_correct_change_passes_though_test_parameters_vary(bench):
    made = bench(FILES, measure="echo 1", guard=PYTEST)
    assert made.guard({"src/lib.py": "def double(x): return x + x"}) is None


def test_a_failing_guard_or_setup_says_why(bench):
    made = bench({"src/a.sh": "", "src/b.sh": ""}, measure="echo 1", setup="sh src/a.sh", guard="sh src/b.sh")
    assert made.guard({"src/a.sh": "echo no compiler; exit 2"}) == "`setup` exited with status 2\nno compiler"
    assert made.guard({"src/b.sh": "echo 1 failed; exit 1"}) == "`guard` exited with status 1\n1 failed"
