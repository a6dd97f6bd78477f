"""Writes cases.jsonl from the Wisconsin breast cancer data that scikit-learn ships."""

import json
from pathlib import Path

from sklearn.datasets import load_breast_cancer

FEATURES = ("worst radius", "worst texture", "worst smoothness", "worst concave points", "area error")

data = load_breast_cancer()
columns = {name.replace(" ", "_"): list(data.feature_names).index(name) for name in FEATURES}
with Path(__file__).with_name("cases.jsonl").open("w") as file:
    for number, (sample, label) in enumerate(zip(data.data, data.target, strict=True), 1):
        features = {name: sample[column] for name, column in columns.items()}
        row = {"id": f"s{number:03}", "input": features, "expected": data.target_names[label]}
        print(json.dumps(row, separators=(",", ":")), file=file)
