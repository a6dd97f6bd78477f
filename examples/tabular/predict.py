"""Fits the model, and answers the cases of one split."""

import csv
import json
import os
import random
from pathlib import Path

from model import fit

with Path("train.csv").open() as file:
    flats = [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]
rents = [flat.pop("rent") for flat in flats]
rent_of = fit(flats, rents, random.Random(int(os.environ["HILLCLIMB_SEED"])))

with Path(os.environ["HILLCLIMB_OUTPUT"], "outputs.jsonl").open("w") as outputs:
    for case in map(json.loads, Path(os.environ["HILLCLIMB_INPUTS"]).read_text().splitlines()):
        print(json.dumps({"id": case["id"], "output": rent_of(case["input"])}), file=outputs)
