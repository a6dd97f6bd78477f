"""How a problem is searched: the tables of `hillclimb.toml`."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from attrs import field, frozen

from hillclimb.errors import require, suggestion
from hillclimb.model.budget import Budget, parse_duration
from hillclimb.model.calls import Operator

MAX_PARALLEL = 1024


def amount(value: float | str, reference: float) -> float:
    """A number as it is, or a percentage such as `2%` of `reference`."""
    return abs(reference) * float(value.rstrip("% ")) / 100 if isinstance(value, str) else value


def require_amount(value: float | str | None, key: str) -> None:
    if isinstance(value, str):
        valid = bool(re.fullmatch(r"(\d+\.?\d*|\.\d+) ?%", value))
    else:
        valid = value is None or value >= 0
    require(valid, f'{key} must be a number from zero up, or a percentage such as "2%", not {value!r}.')


def require_positive(value: float | None, key: str) -> None:
    require(value is None or value > 0, f"{key} must be above zero, not {value!r}.")


def require_slots(value: int | None, key: str) -> None:
    require(
        value is None or 1 <= value <= MAX_PARALLEL, f"{key} must be from 1 to {MAX_PARALLEL}, not {value}."
    )


def require_variable_names(names: tuple[str, ...], key: str) -> None:
    # The message leaves the entry out, because a wrong one is often a secret.
    require(
        all(name.isidentifier() for name in names),
        f'{key} takes names of variables, such as ["API_KEY"]. Their values come from your environment.',
    )


@frozen
class SearchSettings:
    policy: str = "bandit"
    agents: tuple[str, ...] = ()
    """Each as `name` or `name:model`."""
    routes: Mapping[str, str] = field(factory=dict)
    """The agent for an operator, whatever the policy would choose."""
    parallel: int = 1
    measure_parallel: int | None = None
    seed: int | None = None
    executor: str = "threads"
    """Else `dask` for a local cluster, or a scheduler's address."""
    merge: bool = True
    approve: bool = False
    review: bool = False

    def __attrs_post_init__(self) -> None:
        require_slots(self.parallel, "search.parallel")
        require_slots(self.measure_parallel, "search.measure_parallel")
        require((self.seed or 0) >= 0, f"search.seed must be zero or more, not {self.seed}.")
        operators = [operator.value for operator in Operator if operator != Operator.ASK]
        for name in self.routes:
            require(name in operators, f"search.routes.{name} is no operator. {suggestion(name, operators)}")


@frozen
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float | None = None

    def __attrs_post_init__(self) -> None:
        require(min(self.input, self.output, self.cache_read or 0) >= 0, "agent.prices cannot be below zero.")


@frozen
class AgentSettings:
    timeout: float = field(default=1800.0, converter=parse_duration)
    effort: str | None = None
    command: str | None = None
    reports_cost: bool = False
    """Whether `command` prints its cost, so that `budget.cost` can hold."""
    env: tuple[str, ...] = ()
    """Names of secret variables to pass to agents, beside their own."""
    prices: Mapping[str, Price] = field(factory=dict)
    """By model, for agents that report tokens but no cost."""

    def __attrs_post_init__(self) -> None:
        require_positive(self.timeout, "agent.timeout")
        require_variable_names(self.env, "agent.env")


@frozen
class JudgeSettings:
    agents: tuple[str, ...] = ()
    """Cheapest first. By default, another vendor's than the proposer's where one is installed."""
    timeout: float = field(default=300.0, converter=parse_duration)
    command: str | None = None
    """For a `command` judge, if not `agent.command`."""

    def __attrs_post_init__(self) -> None:
        require_positive(self.timeout, "judge.timeout")


@frozen
class KeepSettings:
    alpha: float = 0.05
    min_gain: float | str = 0.0
    """A number, or a percentage of the baseline's score."""
    certify: Literal["bundle", "each"] = "bundle"
    simpler: float | str | None = None
    """How much worse a change that only removes material may be; a number or a percentage."""
    spot_check: bool | None = None
    """By default, on when a model agent is in use."""

    def __attrs_post_init__(self) -> None:
        require(0 < self.alpha <= 0.5, f"keep.alpha must be above 0 and at most 0.5, not {self.alpha}.")
        require_amount(self.min_gain, "keep.min_gain")
        require_amount(self.simpler, "keep.simpler")


@frozen
class StoreSettings:
    backend: str = "files"
    url: str | None = field(default=None, repr=False)


@frozen
class Settings:
    search: SearchSettings = SearchSettings()
    policy: Mapping[str, Any] = field(factory=dict)
    agent: AgentSettings = AgentSettings()
    judge: JudgeSettings = JudgeSettings()
    budget: Budget = Budget()
    keep: KeepSettings = KeepSettings()
    store: StoreSettings = StoreSettings()
    sandbox: str = "auto"
