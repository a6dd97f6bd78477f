"""Checked parameters for the built-in policies."""

import math
from typing import Any

from attrs import Attribute, define, field, fields

from hillclimb.errors import UsageError


def param[Number: (int, float)](default: Number, low: float = 0, high: float = math.inf) -> Number:
    """A parameter with its range. If the default is a whole number, so must the value be."""
    kinds, noun = ((int,), "a whole number") if isinstance(default, int) else ((int, float), "a number")
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"

    def check(_: object, attribute: Attribute[Any], value: Any) -> None:
        if (
            isinstance(value, bool)
            or not (isinstance(value, kinds) and low <= value <= high)
            or value == math.inf
        ):
            raise UsageError(f"policy.{attribute.name} must be {noun} {span}, not {value!r}.")

    return field(default=default, validator=check)


@define(slots=False)
class Parameterised:
    """Fills `params` from the fields that a subclass takes as arguments."""

    params: dict[str, Any] = field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self.params = {one.name: getattr(self, one.name) for one in fields(type(self)) if one.init}
