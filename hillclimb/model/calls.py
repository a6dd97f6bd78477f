"""What crosses the agent seam."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

from attrs import field, frozen
from attrs.converters import optional
from attrs.validators import instance_of


class Operator(StrEnum):
    DRAFT = "draft"
    DEBUG = "debug"
    IMPROVE = "improve"
    ENSEMBLE = "ensemble"
    ASK = "ask"
    """A question from a judge or a review: answer it and edit nothing. Policies never propose it."""


@frozen
class SandboxSettings:
    """The walls around one process. Its working folder and `scratch` are always writable."""

    backend: str = "off"
    scratch: Path | None = None
    """Holds the process's temporary files, tool caches and results."""
    project: Path | None = None
    """The user's own folder: never readable or writable, but for its `shared` paths."""
    shared: tuple[str, ...] = ()
    """Folders and files of the project, such as `.venv`, that stay readable."""
    hidden: tuple[Path, ...] = ()
    """Unreadable, as the usual credential stores always are."""
    readable: tuple[Path, ...] = ()
    """Readable even inside something hidden."""
    writable: tuple[Path, ...] = ()
    """Writable even inside something hidden."""
    network: bool = False
    shared_memory: bool = True
    """Whether it may use the machine's shared memory, where the backend cannot give it some of its own."""


@frozen
class OperatorRequest:
    """One call to an agent, as plain data that can travel to another machine."""

    operator: Operator
    prompt: str
    workdir: Path
    """Holds the parent's files. The agent edits them in place."""
    model: str | None = None
    timeout: float = 1800.0
    seed: int = 0
    sandbox: SandboxSettings = SandboxSettings()
    effort: str | None = None
    max_cost_usd: float | None = None
    editable: tuple[str, ...] = ()
    """The files in scope, relative to `workdir`."""
    inspirations: tuple[Mapping[str, bytes], ...] = ()
    """For each inspiration, the files in which it differs from `workdir`. For `debug`, the one
    entry holds those of the last ancestor that worked."""
    attachments: tuple[Path, ...] = ()
    """Images or other files inside `workdir` that go with a question."""
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of the answer to a question."""
    log: Path | None = None
    """Where to keep the call's transcript. Files whose names start with this one's are the agent's too."""
    stop_file: Path | None = None
    """Once this exists, end the call promptly and report what it cost."""


class Failure(StrEnum):
    AUTH = "auth"
    """Bad or missing credentials, no credit or no program: the search stops at once."""
    USAGE_LIMIT = "usage_limit"
    """The search parks until `resets_at`."""
    TRANSIENT = "transient"
    """Worth retrying, and not the candidate's fault."""
    TIMEOUT = "timeout"
    """Out of time, turns or money. What was edited so far is still scored."""
    CANCELLED = "cancelled"
    ERROR = "error"


@frozen
class Tokens:
    input: int = field(default=0, converter=int)
    """Not counting those read from or written to a cache."""
    output: int = field(default=0, converter=int)
    cache_read: int = field(default=0, converter=int)
    cache_write: int = field(default=0, converter=int)


def _text(value: object) -> str:
    return "" if value is None else str(value)


@frozen
class OperatorResult:
    """How a call ended. Spend is reported for failed calls too."""

    ok: bool = field(converter=bool)
    summary: str = field(default="", converter=_text)
    """The agent's closing words or, after a failure, its cause and remedy."""
    cost_usd: float | None = field(default=None, converter=optional(float))
    """None means unknown, which is not zero."""
    tokens: Tokens | None = field(default=None, validator=instance_of((Tokens, type(None))))
    model: str | None = None
    """The model that was served, which may not be the one asked for."""
    failure: Failure | None = field(default=None, converter=optional(Failure))
    resets_at: float | None = field(default=None, converter=optional(float))
    """When a usage limit lifts, in seconds since the epoch."""
    answer: Mapping[str, Any] | None = field(default=None, hash=False)
    """The answer to a question, or None if it could not be read."""

    @property
    def is_worth_scoring(self) -> bool:
        """Whether the agent got to work, and was not stopped."""
        return self.ok or self.failure is Failure.TIMEOUT
