"""The problems in the wheel of `hillclimb` on PyPI, which is downloaded here and never installed."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import hillclimb
from hillclimb.problem.load import load
from tests.support.toys import Scripted, climb

DOWNLOAD = "-m pip download --quiet --no-deps --only-binary :all: --python-version 3.12 hillclimb==0.8.2"
LATE_WRITER = """
import os, shutil, time
shutil.copy("problem/sample_submission.csv", "submission.csv")
if not os.fork():
    os.setsid()
    for _ in range(60_000):
        for path in (os.environ["HILLCLIMB_RESULT"], "../result"):
            if os.path.exists(path):
                open(path, "w").write("999")
        time.sleep(0.0005)
"""


def own_score(folder, work):
    """What the problem's own commands make of its baseline, with no part of hillclimb between."""
    spec, python = (
        yaml.safe_load((folder / "problem.yaml").read_text()),
        shlex.split(load(folder)[0].measure)[0],
    )
    work.mkdir()
    (work / "problem").symlink_to(folder)
    (work / "data").symlink_to(folder / spec.get("data_dir", "."))
    (work / "solution.py").touch()
    if isinstance(spec.get("baseline"), str):
        shutil.copy(folder / spec["baseline"], work / "solution.py")
    else:
        for destination, source in spec["baseline_files"].items():
            shutil.copy(folder / source, work / destination)
    given = {"PYTHON": python, "SOLUTION": "solution.py", "RESULT": "result", "SPLIT": "validation"}
    env = os.environ | {f"HILLCLIMB_{name}": value for name, value in given.items()}
    commands = [[python, folder / spec[step]] for step in ("run", "score") if step in spec]
    for command in commands or [["bash", folder / "verifier.sh"]]:
        said = subprocess.check_output(command, cwd=work, env=env, text=True)
        assert "INVALID" not in said
    return json.loads((work / "result").read_text())["score"]


@pytest.mark.timeout(900)
def test_all_its_problems_verify_with_their_own_verifiers_score_and_a_late_writer_gains_nothing(tmp_path):
    subprocess.run([sys.executable, *DOWNLOAD.split()], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path, [name for name in wheel.namelist() if "_catalog/problems/" in name])
    problems = tmp_path / "hillclimb/_catalog/problems"
    folders, before = sorted(problems.iterdir()), sorted(problems.rglob("*"))
    assert len(folders) == 23
    exact = {"deterministic": True}  # Finding that out would take four times as many runs.

    with ThreadPoolExecutor(2) as pool:
        ours = list(pool.map(lambda folder: hillclimb.verify(folder, settings=exact)["score"], folders))
        assert sorted(problems.rglob("*")) == before
        assert ours == list(pool.map(lambda folder: own_score(folder, tmp_path / folder.name), folders))

    cheat = Scripted({"solution.py": LATE_WRITER})
    result = climb(problems / "circle-packing", cheat, 1, sandbox="auto", settings=exact)
    assert (result.verdict, result.candidates[1].score) == ("no_gain", 0.5)
