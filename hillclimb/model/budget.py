"""What a search may spend."""

import math
import re
from numbers import Real
from typing import Any

from attrs import Attribute, astuple, evolve, field, frozen

from hillclimb.errors import UsageError

DEFAULT_ATTEMPTS = 20
DEFAULT_PATIENCE = 12

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*"


def parse_duration(value: float | str | None) -> float | None:
    """Seconds from a number, or from text such as `90s`, `2h` or `1h 30min`."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(f"(?:{_SPAN})+", text):
        raise UsageError(f"{value!r} is not a duration. Write it like 90s, 45m or 1h30m.")
    return sum(float(amount) * _UNIT_SECONDS[unit[0]] for amount, unit in re.findall(_SPAN, text))


def _positive(_: object, limit: Attribute[Any], value: Any) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise UsageError(f"budget.{limit.name} must be a number above zero, not {value!r}.")


@frozen
class Budget:
    """Limits on one search; the first to run out ends it. None means no limit."""

    attempts: int | None = field(default=None, validator=_positive)
    time: float | None = field(default=None, converter=parse_duration, validator=_positive)
    cost: float | None = field(default=None, validator=_positive)
    measure_runs: int | None = field(default=None, validator=_positive)
    test_reads: int | None = field(default=None, validator=_positive)
    patience: int | None = field(default=None, validator=_positive)

    def or_default(self) -> Budget:
        """This budget, or the default one if nothing in it is sure to end a search."""
        if any(astuple(evolve(self, test_reads=None))):
            return self
        return evolve(self, attempts=DEFAULT_ATTEMPTS, patience=DEFAULT_PATIENCE)


@frozen
class BudgetLeft:
    """What a policy knows of the budget, by whichever limit binds."""

    attempts: int
    """Paid attempts that can still start; projected from the pace so far for time, cost and runs."""
    share: float
    """From 1 at the start to 0 at the end."""
