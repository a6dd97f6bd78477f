"""How full the engine keeps its slots: the share of their time in which an agent is asleep.

python benchmarks/slots.py [--seconds 5]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import hillclimb
from hillclimb.model.events import Called

SETUPS = ((64, "threads", False), (64, "dask", False), (16, "threads", True))


def busy_share(
    slots: int = 64,
    executor: str = "threads",
    *,
    uneven: bool = False,
    seconds: float = 5.0,
    rounds: int = 6,
    sandbox: str = "auto",
) -> float:
    """Agents sleep for `seconds` or, if `uneven`, for 0.2 to 1.8 times that, and each changes the score.

    Only the sleep counts as busy: starting the agent and its sandbox, and scoring its work, count as idle.
    The window opens when as many calls have ended as there are slots, and lasts for `rounds` mean calls.
    """
    spread = "0.2 + 1.6 * rand()" if uneven else "1"
    command = (
        f"pause=$(awk 'BEGIN {{srand('$HILLCLIMB_SEED'); rand(); print {seconds} * ({spread})}}'); "
        "sleep $pause; read score < src/a; "
        "echo $(( score + HILLCLIMB_SEED * 7919 % 999983 - 600000 )) > src/a; echo $pause"
    )
    sleeps: list[tuple[float, float]] = []

    def hear(event: object) -> None:
        if isinstance(event, Called) and event.result.ok:
            sleeps.append((time.monotonic() - float(event.result.summary), time.monotonic()))

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "src").mkdir()
        (root / "src/a").write_text("1\n")
        problem = hillclimb.Problem(
            root=root, goal="Raise it", scope="src/**", measure="cat src/*", direction="max"
        )
        search = hillclimb.Search.start(
            problem,
            agent="command",
            parallel=slots,
            sandbox=sandbox,
            seed=1,
            budget=hillclimb.Budget(attempts=10**6),
            settings={"agent.command": command, "search.executor": executor},
        )
        with search.listen(hear):
            for _ in search:
                # Until every call that began inside the window has ended.
                if len(sleeps) >= slots and time.monotonic() > sleeps[slots - 1][1] + (rounds + 2) * seconds:
                    search.result.stop()
        hillclimb.remove(search.result.id)
    start = sleeps[slots - 1][1]
    end = start + rounds * seconds
    return sum(max(0.0, min(end, woke) - max(start, slept)) for slept, woke in sleeps) / slots / (end - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0, help="an agent's mean duration")
    parser.add_argument("--sandbox", default="auto")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        os.environ["HILLCLIMB_DIR"] = data
        for slots, executor, uneven in SETUPS:
            share = busy_share(slots, executor, uneven=uneven, **vars(arguments))
            agents = "uneven" if uneven else "even"
            print(f"{slots} slots, {executor}, {agents}: {share:.1%} busy, load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
