"""Work for a fresh process: `python -m benchmarks.speed.jobs NAME KEYWORDS` prints its findings as JSON."""

import json
import resource
import sys
import time
from contextlib import suppress

from attrs import evolve

import hillclimb
from benchmarks.speed.workload import AGENT
from hillclimb.model.events import Proposed


def climb(root, attempts, stop=False, **options):
    """`stamps` are the times of the first proposal and of each outcome. `stop` leaves the search unclosed."""
    started, stamps, scores = time.time(), [], []

    def stamp_first(event):
        if not stamps and isinstance(event, Proposed):
            stamps.append(time.time())

    budget = hillclimb.Budget(attempts=attempts)
    search = hillclimb.Search.start(root, agent=AGENT, budget=budget, seed=1, **options)
    with suppress(KeyboardInterrupt), search.listen(stamp_first):
        for candidate in search:
            stamps.append(time.time())
            scores.append(candidate.score)
        if stop:
            raise KeyboardInterrupt
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    found = {"stamps": stamps, "scores": scores, "seconds": time.time() - started, "megabytes": peak / 1e6}
    return found | {"summary": search.result.summary()}


def multiply(searches):
    """File the latest search's description and status under new ids, until there are that many."""
    result = hillclimb.load()
    status = result.store.read_status(result.id)
    for number in range(1, searches):
        key = f"{number:0{len(result.id)}x}"
        result.store.record_search(evolve(result.meta, key=key))
        result.store.write_status(key, evolve(status, summary={**status.summary, "search": key}))
    return sum(row["state"] == "finished" for row in hillclimb.listing())


def busy(**keywords):
    from benchmarks.slots import busy_share

    return busy_share(rounds=3, **keywords)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
