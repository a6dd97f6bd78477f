"""Runs a search from Python, and prints the patch."""

from pathlib import Path

from annealing import Annealing
from cart import tracking_error

import hillclimb
from hillclimb.model.events import Settled


def show(event):
    if isinstance(event, Settled) and event.score is not None:
        print(f"{event.candidate}: {event.score:.4f}")


problem = hillclimb.Problem(
    root=Path(__file__).parent,
    goal="Tune the controller in gains.json",
    scope="gains.json",
    measure=tracking_error,
    direction="min",
)
result = hillclimb.run(
    problem, policy=Annealing(), agent="dummy", budget=hillclimb.Budget(attempts=40), seed=1, on_event=show
)

print(f"{result.verdict}: {result.baseline.score:.4f} -> {result.best.score:.4f}")
if result.patch:
    print(result.patch.read_text())
