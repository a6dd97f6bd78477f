"""A policy needs a name, its params, `propose` and `observe`."""

import math

from hillclimb import Action


class Annealing:
    """Walks from candidate to candidate, and takes a step down less readily as the budget runs out."""

    name = "annealing"

    def __init__(self, temperature=0.05):
        self.params = {"temperature": temperature}
        self._here = None

    def propose(self, view):
        return Action("improve", self._here or view.baseline.id)

    def observe(self, view, candidate):
        """A resume replays these calls, so the walk needs no saving."""
        if candidate.score is None:
            return
        # In a view, higher is always better.
        here = view.score(view[self._here] if self._here else view.baseline)
        drop = here - view.score(candidate)
        heat = self.params["temperature"] * abs(here) * view.budget.share
        if drop <= -heat * math.log(1 - view.rng.random()):
            self._here = candidate.id
