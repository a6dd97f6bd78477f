"""A candidate, and the action that asks for one."""

from collections.abc import Iterable
from enum import StrEnum

from attrs import field, frozen

from hillclimb.model.calls import Operator
from hillclimb.model.trial import Trial, case_means

BASELINE = "c000"
FAILED_LATER = "It failed in a later run, though its first runs had worked."
"""It says no more because the run's output may quote held-out cases, and a reason reaches prompts."""


class Kind(StrEnum):
    """The kind of change that an agent is asked for."""

    KNOB = "knob"
    WORDING = "wording"
    RULE = "rule"
    STRUCTURE = "structure"
    DELETE = "delete"
    ADD = "add"
    IMPORT = "import"


class Status(StrEnum):
    WORKING = "working"
    MEASURING = "measuring"
    SCORED = "scored"
    BUGGY = "buggy"
    """It crashed, timed out, gave no finite score or failed the guard."""
    REJECTED = "rejected"
    """Not measured: unchanged, a duplicate, out of scope, or it pasted cases."""
    FAILED = "failed"
    """Its agent could not be reached. This costs no attempt."""
    LOST = "lost"
    """Its call was cut short by a stop, a crash or a lost worker."""


@frozen
class Change:
    """The size of a candidate's changeset, against the baseline."""

    digest: str = ""
    gist: str = ""
    """A digest that ignores changes of whitespace alone."""
    paths: tuple[str, ...] = ()
    added: int = 0
    removed: int = 0


@frozen
class Candidate:
    """One node of the search tree. It holds nothing from a held-out split."""

    id: str
    parents: tuple[str, ...] = ()
    """The one whose files it started from, then any that an ensemble combined with it."""
    operator: Operator | None = None
    lineage: str = BASELINE
    """The id of the draft from which it descends through first parents."""
    agent: str | None = None
    """None for the baseline, a mechanical merge, or a change that was brought in."""
    origin: str = "baseline"
    """The operator of a paid attempt; else `baseline`, `merge`, `tuner`, `carried`, `trim` or `user`."""
    paid: bool = False
    """Whether it counts toward `budget.attempts`."""
    inspirations: tuple[str, ...] = ()
    kind: Kind | None = None
    persona: str = ""
    reach: str = ""
    hint: str = ""
    status: Status = Status.WORKING
    hypothesis: str = ""
    change: Change = Change()
    cost_usd: float | None = None
    """What its agent's calls cost; None if unknown."""
    score: float | None = None
    """On train. In a `SearchView`, higher is always better."""
    stderr: float = 0.0
    trials: tuple[Trial, ...] = ()
    """The train trials behind `score`."""
    reason: str = ""
    """Why it has no score."""
    barred: str = ""
    """Why nothing may build on it, such as `pruned` or `flagged`."""

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def settled(self) -> bool:
        return self.status not in (Status.WORKING, Status.MEASURING)

    @property
    def usable(self) -> bool:
        """It has a score and may be built on."""
        return self.status is Status.SCORED and not self.barred

    @property
    def metrics(self) -> dict[str, float]:
        return dict(self.trials[-1].metrics) if self.trials else {}

    @property
    def cases(self) -> dict[str, float]:
        """The mean score of each train case."""
        return case_means(self.trials)


def _id(given: str | Candidate | None) -> str | None:
    return given.id if isinstance(given, Candidate) else given


def _ids(given: Iterable[str | Candidate]) -> tuple[str, ...]:
    return tuple(each.id if isinstance(each, Candidate) else each for each in given)


@frozen
class Action:
    """What a policy wants tried next. The engine draws whatever is left as None."""

    operator: Operator = field(converter=Operator)
    parent: str | None = field(default=None, converter=_id)
    """The candidate to start from, or its id. A draft needs none."""
    inspirations: tuple[str, ...] = field(default=(), converter=_ids)
    """Ids of candidates to show as diffs. An ensemble combines them with the parent."""
    agent: str | None = None
    kind: Kind | None = None
    hint: str = ""
