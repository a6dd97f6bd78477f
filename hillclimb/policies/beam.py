"""Beam search, written as a plugin would be."""

from hillclimb import Action, Candidate, Operator, SearchView, UsageError


class Beam:
    """Spreads attempts evenly over the `width` highest candidates."""

    name = "beam"

    def __init__(self, width: int = 3) -> None:
        if type(width) is not int or width < 1:
            raise UsageError(f"policy.width must be a whole number of at least 1, not {width!r}.")
        self.params = {"width": width}

    def propose(self, view: SearchView) -> Action | None:
        beam = view.ranked[: self.params["width"]] or [view.best]
        for other in beam:
            if view.gained(other) and view.merges_cleanly(view.best.id, other.id):
                return Action(Operator.ENSEMBLE, view.best.id, (other.id,))  # This costs no call.
        if view.lineage_count < self.params["width"] and view.budget.share > 0.5:
            return Action(Operator.DRAFT)
        # Children in flight count too, so parallel slots get different parents.
        parent = min(beam, key=lambda candidate: len(view.children(candidate.id)))
        return Action(Operator.IMPROVE, parent.id)

    def observe(self, view: SearchView, candidate: Candidate) -> None:
        """The view holds all that this policy needs."""
