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


def climb(root, attempts, stepped=True, stop=False, **options):
    """`stamps` are the times of the first proposal and of each step. `stop` leaves the search unclosed."""
    started, stamps = time.time(), []

    def stamp_first(event):
        if not stamps and isinstance(event, Proposed):
            stamps.append(time.time())

    budget = hillclimb.Budget(attempts=attempts)
    search = hillclimb.Search.start(root, agent=AGENT, budget=budget, seed=1, **options).listen(stamp_first)
    if stepped:
        with suppress(KeyboardInterrupt), search:
            for _ in search:
                stamps.append(time.time())
            if stop:
                raise KeyboardInterrupt
    else:
        search.run()
    scores = [each.score for each in search.result.state.candidates.values() if each.parent]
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
