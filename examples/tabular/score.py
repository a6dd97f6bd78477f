"""Prints each case's absolute error. hillclimb takes their mean, and refuses one that is not finite."""

import json
import os
from pathlib import Path


def rows(*path):
    return map(json.loads, Path(*path).read_text().splitlines())


predicted = {row["id"]: row["output"] for row in rows(os.environ["HILLCLIMB_OUTPUT"], "outputs.jsonl")}
cases = rows(os.environ["HILLCLIMB_CASES"])
print(json.dumps({"cases": {case["id"]: abs(predicted[case["id"]] - case["expected"]) for case in cases}}))
