"""The keep rule: which candidate leads, which is kept, and how large the gain is."""

from hillclimb.evaluation.keep.match import Crashed, Meter
from hillclimb.evaluation.keep.referee import Referee

__all__ = ["Crashed", "Meter", "Referee"]
