"""What crosses the store seam, beside journal lines."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from attrs import field, frozen

FORMAT_VERSION = 1

SearchKey = str
"""A search's id. It is safe as a file name."""


class SearchState(StrEnum):
    RUNNING = "running"
    PARKED = "parked"
    STOPPED = "stopped"
    LOST = "lost"
    FINISHED = "finished"
    FAILED = "failed"


@frozen
class RunMeta:
    """One invocation, which holds one or more searches."""

    id: str
    created: float = 0.0
    command: str = "run"
    format: int = FORMAT_VERSION


@frozen
class SearchMeta:
    """What is needed to list a search and to resume it."""

    key: SearchKey
    run_id: str
    problem_key: str
    """The same for every search of one folder."""
    created: float = 0.0
    goal: str = ""
    root: str = ""
    instrument: str = ""
    label: str = ""
    """Its arm, in a comparison."""
    settings: Mapping[str, Any] = field(factory=dict)
    """The problem and its settings as JSON values, with plugins by registry name."""
    in_process: tuple[str, ...] = ()
    """The settings that were Python objects, and have to be given again to resume."""
    format: int = FORMAT_VERSION


@frozen
class SearchStatus:
    """The engine's heartbeat, with a summary that spares readers the fold."""

    state: SearchState
    heartbeat: float = 0.0
    host: str = ""
    pid: int = 0
    records: int = 0
    """How many journal records the summary covers."""
    summary: Mapping[str, Any] = field(factory=dict)


@frozen
class SearchRecord:
    meta: SearchMeta
    status: SearchStatus | None = None


@frozen
class ControlCommand:
    """A message from the user to a search's engine."""

    name: str
    """`stop`, `finish`, `prune`, `note`, `approve` or `decline`."""
    argument: str = ""
