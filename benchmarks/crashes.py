"""Kills engines with SIGKILL at seeded random moments, and checks that nothing is lost or repeated.

python -m benchmarks.crashes [--kills 200] [--seed 0]
"""

import argparse
import itertools
import os
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.crashes import crash_until_done

STORES = ("files", "sqlite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    phases, stores, calls = Counter(), Counter(), Counter()
    for seed in itertools.count(options.seed):
        if not (left := options.kills - phases.total()):
            break
        store = STORES[seed % len(STORES)]
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(HOME=folder, HILLCLIMB_DIR=f"{folder}/data")
            kills, victim = crash_until_done(Path(folder), seed, store=store, most_kills=left)
            for word, questions in itertools.product(("finished", "interrupted"), (False, True)):
                who = "judges" if questions else "attempts"
                calls[f"{who} {word}"] += victim.diary(word, questions=questions).total()
        phases += kills
        stores[store] += kills.total()
        print(f"seed {seed}, {store}: {kills.total()} kills, verified", flush=True)
    print(f"\n{phases.total()} kills in {seed - options.seed} searches lost nothing and repeated nothing.")
    for title, counts in (("By store", stores), ("By phase", phases), ("Calls", calls)):
        print(f"{title}: {', '.join(f'{name} {count}' for name, count in counts.most_common())}")


if __name__ == "__main__":
    main()
