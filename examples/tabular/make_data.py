"""Makes up flats and their rents, and writes train.csv and cases.jsonl."""

import csv
import json
import random
from pathlib import Path

HERE = Path(__file__).parent
TRAIN_ROWS, CASES = 400, 300


def flat(rng):
    area, distance = round(rng.uniform(25, 130)), round(rng.uniform(0.5, 15), 1)
    age, floor, lift = rng.randrange(80), rng.randrange(9), rng.randrange(2)
    rent = 250 + area * (7 + 22 / (1.5 + distance)) - 2 * age + floor * (15 if lift else -20)
    features = {"area": area, "distance": distance, "age": age, "floor": floor, "lift": lift}
    return features, round(rent + rng.gauss(0, 30))


def main():
    rng = random.Random(1)
    rows = [features | {"rent": rent} for features, rent in (flat(rng) for _ in range(TRAIN_ROWS))]
    with (HERE / "train.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    with (HERE / "cases.jsonl").open("w") as file:
        for number in range(CASES):
            features, rent = flat(rng)
            print(json.dumps({"id": f"flat{number:03}", "input": features, "expected": rent}), file=file)


if __name__ == "__main__":
    main()
