"""How a problem is searched: the tables of `hillclimb.toml`."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import field, frozen

from hillclimb.model.budget import Budget


def amount(value: float | str, reference: float) -> float:
    """A number as it is, or a percentage such as `2%` of `reference`."""
    return abs(reference) * float(value.rstrip("% ")) / 100 if isinstance(value, str) else value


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


@frozen
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float | None = None


@frozen
class AgentSettings:
    timeout: float = 1800.0
    effort: str | None = None
    command: str | None = None
    env: tuple[str, ...] = ()
    """Names of secret variables to pass to agents, beside their own."""
    prices: Mapping[str, Price] = field(factory=dict)
    """By model, for agents that report tokens but no cost."""


@frozen
class JudgeSettings:
    agents: tuple[str, ...] = ()
    """Cheapest first. By default, another vendor's than the proposer's where one is installed."""
    timeout: float = 300.0
    command: str | None = None
    """For a `command` judge, if not `agent.command`."""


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


@frozen
class StoreSettings:
    backend: str = "files"
    url: str | None = None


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
