"""Toys for the commands that measure outside a search."""

import hashlib
import os
from pathlib import Path

from tests.support.toys import Scripted, climb, jsonl, toy

OFF = {"sandbox": "off", "seed": 1}

# The sum of src/, plus noise from 0 to 1 that follows the seed and the files but no clock.
NOISY = (
    "{ cat src/*; { echo $HILLCLIMB_SEED; cat src/*; } | cksum | awk '{print $1 % 1000 / 1000}'; }"
    " | awk '{total += $1} END {print total}'"
)
# Answers each case with the first rule that its input matches.
_ANSWER = """
NR == FNR { word[NR] = $1; answer[NR] = $2; rules = NR; next }
{ id = $0; sub(/.*"id": ?"/, "", id); sub(/".*/, "", id); output = "none"
  for (n = rules; n > 0; n--) if (index($0, word[n])) output = answer[n]
  printf "{\\"id\\": \\"%s\\", \\"output\\": \\"%s\\"}\\n", id, output }
"""
RULES = ("ant legs\n", "bird wings\n", "cod fins\n")


def noisy_toy(root, runs=80):
    return toy(root, measure=NOISY, **{"budget.measure_runs": runs})


def cases(must_pass=()):
    """Ten cases of each rule in each split. The holdout's inputs hold the word `unseen`."""
    rows = (
        {
            "id": f"{split}-{word[0]}{number}",
            "input": f"{word} {'unseen' if split == 'holdout' else split} {number}",
            "expected": answer,
            "split": split,
            "must_pass": f"{split}-{word[0]}{number}" in must_pass,
        }
        for split in ("train", "test", "holdout")
        for word, answer in map(str.split, RULES)
        for number in range(10)
    )
    return jsonl(rows)


def case_toy(root, files=None, **keys):
    """src/a holds rules, at first only one of RULES."""
    run = 'awk -f answer.awk src/a "$HILLCLIMB_INPUTS" > "$HILLCLIMB_OUTPUT/outputs.jsonl"'
    own = {"src/a": RULES[0], "answer.awk": _ANSWER, "cases.jsonl": cases()}
    return toy(root, own | (files or {}), **{"measure": None, "run": run, "cases": "cases.jsonl"} | keys)


def won(root, files, **options):
    """A finished search whose one attempt wrote `files`, and gained."""
    result = climb(root, Scripted(files), attempts=1, **options)
    assert result.verdict == "improved"
    return result


def fingerprint(folder):
    """Every file below a folder, git's own included."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def search_folders():
    return sorted(path.name for path in Path(os.environ["HILLCLIMB_DIR"]).glob("searches/*"))


def holdout_reads():
    tallies = Path(os.environ["HILLCLIMB_DIR"]).glob("problems/*/holdout-reads")
    return sum(len(tally.read_text().split()) for tally in tallies)
