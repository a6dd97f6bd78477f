import zipfile

import pytest
from platformdirs import user_cache_path

import hillclimb
from hillclimb.problem.formats.interpreter import python_with
from tests.support.sandboxes import BACKENDS, require
from tests.support.toys import write


def wheel_in(folder):
    folder.mkdir()
    with zipfile.ZipFile(folder / "seven-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("seven.py", "VALUE = 7")
        wheel.writestr("seven-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: seven\nVersion: 1\n")
        wheel.writestr("seven-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("seven-1.dist-info/RECORD", "")
    return folder


def test_the_users_python_is_used_when_it_has_what_is_required():
    assert python_with(["NumPy>=1.20", "pyyaml", "absent; python_version < '3'", "--pre"]) == "python3"
    assert python_with([], {"yaml": "installed-under-another-name"}) == "python3"
    assert not user_cache_path("hillclimb").exists()


def test_what_is_lacking_is_installed_once_outside_the_problem_and_works_in_the_sandbox(tmp_path, caplog):
    files = {
        "requirements.txt": f"--no-index\n--find-links {wheel_in(tmp_path / 'wheels')}\nseven==1  # ours\n",
        "initial_program.py": "pass",
        "evaluator.py": "import seven, attrs\nevaluate = lambda p: open(p).read() and {'n': seven.VALUE}",
    }
    root = write(tmp_path / "problem", files)
    for backend in BACKENDS:
        assert (
            hillclimb.verify(root, sandbox=require(backend), settings={"deterministic": True})["score"] == 7
        )
    assert caplog.text.count("Installing seven==1") == 1
    assert {path.name for path in root.iterdir()} == files.keys()


def test_a_requirement_that_cannot_be_met_is_named():
    with pytest.raises(hillclimb.UsageError, match="numpy<1"):
        python_with(["--no-index", "numpy<1"])
