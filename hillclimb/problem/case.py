"""One example with its answer key."""

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from hillclimb.model.trial import Split
from hillclimb.problem.spec import Check


@frozen
class Case:
    id: str
    input: Any
    expected: Any = None
    split: Split = Split.TRAIN
    must_pass: bool = False
    group: str | None = None
    origin: str = ""
    checks: tuple[Check, ...] = ()
    extra: Mapping[str, Any] = field(factory=dict)
    """The row's other columns."""

    @property
    def unit(self) -> str:
        """Cases of one unit share a split, and count as one in a paired test."""
        return self.group or self.id
