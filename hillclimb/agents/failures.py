"""Tells from a model API's error what the search should do about it."""

import re

from hillclimb.model.calls import Failure

_STATUS = r"(?:^|status:? |error:? |statusCode\W+)"
_SIGNS = {
    Failure.USAGE_LIMIT: r"usage.limit|unified-status\W+rejected",
    Failure.AUTH: rf"{_STATUS}40[123]\b|authenticat|unauthorized|billing|credit balance|quota exceeded"
    r"|insufficient_quota|api.key|(log|sign)(ged)? ?in\b|refresh token|token refresh|missing environment",
    Failure.TRANSIENT: rf"{_STATUS}(408|429|5\d\d)\b|rate.limit|server_error|overloaded|at capacity|high demand"
    r"|connect|socket|stream|network|terminated|timed? ?out|fetch failed|error sending request",
}
_RESET = re.compile(r"(?:resets_at|unified-reset)\W+(\d{10})\b")


def classify(error: str) -> Failure:
    signs = (failure for failure, sign in _SIGNS.items() if re.search(sign, error, re.IGNORECASE))
    return next(signs, Failure.ERROR)


def reset_time(error: str) -> float | None:
    """When a usage limit lifts, if the error quotes the API's own fields."""
    return float(match[1]) if (match := _RESET.search(error)) else None
