"""The problems, and the one series of candidates that every tool is given."""

import json
import subprocess
import sys
from itertools import count
from random import Random

import hillclimb

AGENT = f"{__file__}:Instant"
"""By name rather than as an object, so that the command line can resume its searches."""
FILE_BYTES = 10_000
_ANSWER = """import json, os
from solution import score
with open(os.environ["HILLCLIMB_OUTPUT"] + "/outputs.jsonl", "w") as outputs:
    for case in map(json.loads, open(os.environ["HILLCLIMB_INPUTS"])):
        number = int(case["input"].split()[-1])
        team = f"team {number % 7}" if number % 40 < score else "unknown"
        print(json.dumps({"id": case["id"], "output": team}), file=outputs)
"""


def score(number):
    """Every tenth candidate is a new best, and the others just miss. No two are equal."""
    tens, miss = divmod(number, 10)
    return round(1 + 10 * tens - miss / 10, 1)


def solution(number):
    """Both Python and sh. Number 0 is the baseline."""
    return f"# EVOLVE-BLOCK-START\nscore={score(number)}\n# EVOLVE-BLOCK-END\n"


class Instant:
    name = "instant"

    def __init__(self):
        self._numbers = count(1)

    def invoke(self, request):
        number = next(self._numbers)
        (request.workdir / "solution.py").write_text(solution(number))
        return hillclimb.OperatorResult(ok=True, summary=f"Hypothesis: try {score(number)}.", cost_usd=0.0)


def git(root, *arguments):
    settings = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *settings, *arguments], cwd=root, check=True, capture_output=True)


def project(root, files=0):
    """A git repository whose score is in solution.py, with that many other files in scope."""
    random = Random(0)
    for number in range(files):
        path = root / "src" / f"part{number // 500}" / f"package{number // 20}" / f"module{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(random.randbytes(FILE_BYTES * 25 // 51).hex("\n", 25))
    return _committed(root, measure=". ./solution.py && echo $score", direction="max")


def case_project(root, cases):
    """A higher number in solution.py answers more of the cases."""
    rows = (
        {"id": f"t{n}", "input": f"Which team should take ticket {n}", "expected": f"team {n % 7}"}
        for n in range(cases)
    )
    (root / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (root / "answer.py").write_text(_ANSWER)
    return _committed(root, cases="cases.jsonl", run=f"'{sys.executable}' -S answer.py")


def _committed(root, **keys):
    settings = {"goal": "Raise the score", "scope": ["solution.py", "src/**"], **keys}
    (root / "hillclimb.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    (root / "solution.py").write_text(solution(0))
    git(root, "init")
    git(root, "-c", "core.compression=0", "add", "--all")
    git(root, "commit", "--quiet", "--no-gpg-sign", "--message", "Start")
    return root
