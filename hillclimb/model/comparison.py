"""The outcome of running several arms under equal budgets."""

from attrs import frozen

from hillclimb.model.evidence import Gain


@frozen
class Arm:
    label: str
    searches: tuple[str, ...]
    gains: tuple[float, ...]
    """One for each repeat; zero where a search found none."""
    mean: Gain
    versus_first: Gain | None = None
    """The difference from the first arm, paired by seed. If it spans zero it is within noise."""
    cost_usd: float | None = None


@frozen
class Comparison:
    run: str
    metric: str
    arms: tuple[Arm, ...]
