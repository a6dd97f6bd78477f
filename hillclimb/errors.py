"""Exceptions mean that the system is broken or needs the user. A failed candidate is a result."""

from collections.abc import Iterable
lazy import difflib


class HillclimbError(Exception):
    """The root of every expected failure. Its message names the cause and the remedy."""

    exit_code = 1


class UsageError(HillclimbError):
    """A setting, a file or an argument is wrong."""

    exit_code = 2


class SearchFinished(UsageError):
    """A finished search cannot be resumed or steered."""

    def __init__(self, key: str) -> None:
        super().__init__(f"Search {key} has finished. To go on from it: `hillclimb run --from {key}`.")


class Blocked(HillclimbError):
    """The search cannot go on until the user fixes something."""

    exit_code = 2


class Tampered(HillclimbError):
    """The instrument changed, so new scores could not be compared with old ones."""

    exit_code = 2


class SearchBusy(HillclimbError):
    """Another engine holds the search."""

    exit_code = 3


class RecordError(HillclimbError):
    """Stored records are damaged, from a newer release, or cannot be written."""


class InfrastructureFault(HillclimbError):
    """A measurement kept failing for a reason that is not the candidate's."""


class Cancelled(HillclimbError):
    """A step was ended because its search is stopping."""

    exit_code = 130


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {', '.join(names)}."
