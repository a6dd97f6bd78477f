"""One example with its answer key."""

import json
import unicodedata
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


def gist(given: Any) -> str:
    """An input or a name, less the letter case and spacing that do not make it another one."""
    text = given if isinstance(given, str) else json.dumps(given, sort_keys=True)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
