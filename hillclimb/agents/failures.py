"""Tells from a model API's error what the search should do about it."""

import re

from hillclimb.model.calls import Failure

_STATUS = r"(?:^|status:? |error:? )"
# The first that matches wins, so the certain signs come before the mere words.
_SIGNS = (
    (Failure.USAGE_LIMIT, r"usage.limit"),
    (Failure.AUTH, rf"{_STATUS}40[123]\b|billing_error|credit balance|quota exceeded|insufficient_quota"),
    (Failure.TRANSIENT, rf"{_STATUS}(408|429|5\d\d)\b|rate.limit|server_error|overloaded|high demand"),
    (Failure.AUTH, r"authenticat|unauthorized|api.key|\b(log|sign)(ged)? ?in\b|missing environment variable"),
    (Failure.AUTH, r"refresh token|token refresh"),
    (Failure.TRANSIENT, r"at capacity|connect|socket|stream|network|terminated|timed? ?out|fetch|sending"),
)
_RESET = re.compile(r"(?:resets_at|unified-reset)\W+(\d{10})\b")


def classify(error: str) -> Failure:
    signs = (failure for failure, sign in _SIGNS if re.search(sign, error, re.IGNORECASE))
    return next(signs, Failure.ERROR)


def reset_time(error: str) -> float | None:
    """When a usage limit lifts, if the error quotes the API's own fields."""
    return float(match[1]) if (match := _RESET.search(error)) else None
