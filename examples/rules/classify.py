"""Answers each case by the first rule in rules.txt that holds."""

import json
import operator
import os
from pathlib import Path

COMPARISONS = {"<": operator.lt, ">": operator.gt}


def parse(line):
    label, _, conditions = line.partition(" if ")
    return label, [condition.split() for condition in conditions.split(" and ") if condition]


def classify(features, rules):
    for label, conditions in rules:
        if all(COMPARISONS[sign](features[name], float(limit)) for name, sign, limit in conditions):
            return label
    return ""


lines = (line.partition("#")[0].strip() for line in Path("rules.txt").read_text().splitlines())
rules = [parse(line) for line in lines if line]
with Path(os.environ["HILLCLIMB_OUTPUT"], "outputs.jsonl").open("w") as outputs:
    for case in map(json.loads, Path(os.environ["HILLCLIMB_INPUTS"]).read_text().splitlines()):
        print(json.dumps({"id": case["id"], "output": classify(case["input"], rules)}), file=outputs)
