"""Who proposes changes, and who judges them."""

from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from hillclimb import agents
from hillclimb.errors import UsageError
from hillclimb.problem.settings import AgentSettings, Settings
from hillclimb.protocols import Agent, PricedAgent
from hillclimb.registry import building


@frozen
class Member:
    agent: Agent
    model: str | None = None

    @property
    def vendor(self) -> str:
        """Empty for an agent that is not known to call a model."""
        return getattr(self.agent, "vendor", "")

    @property
    def free(self) -> bool:
        return getattr(self.agent, "free", False)

    @property
    def priced(self) -> bool:
        return not isinstance(self.agent, PricedAgent) or self.agent.knows_cost(self.model)


@frozen
class Roster:
    """Each member under its `name` or `name:model`."""

    proposers: Mapping[str, Member]
    judges: Mapping[str, Member]

    @classmethod
    def hire(cls, settings: Settings, objects: Mapping[str, Agent]) -> Roster:
        """`objects` stand in for the registry's agents of those names."""
        judging = evolve(settings.agent, command=settings.judge.command or settings.agent.command)
        proposers = *settings.search.agents, *settings.search.routes.values()
        return cls(_hire(proposers, settings.agent, objects), _hire(settings.judge.agents, judging, objects))

    @property
    def uses_model(self) -> bool:
        return any(member.vendor for member in self.proposers.values())

    def tuners(self) -> set[str]:
        """Free agents that work beside paid ones, and so spend no attempts."""
        free = {spec for spec, member in self.proposers.items() if member.free}
        return free if len(free) < len(self.proposers) else set()

    def self_graders(self) -> set[str]:
        """Judges that may be the very model of a proposer."""
        return {
            spec
            for spec, judge in self.judges.items()
            for proposer in self.proposers.values()
            if judge.agent.name == proposer.agent.name and len({judge.model, proposer.model} - {None}) < 2
        }

    def require_known_cost(self) -> None:
        for spec, member in {**self.judges, **self.proposers}.items():
            if not member.priced:
                raise UsageError(unknown_cost(spec))


def unknown_cost(spec: str) -> str:
    remedy = "Give its model's price under [agent.prices]"
    if spec.partition(":")[0] == "command":
        remedy = "Have it print its cost and set agent.reports_cost"
    return (
        f"A cost budget cannot hold, because the cost of agent {spec} is unknown. "
        f"{remedy}, or limit the search with --attempts or --budget."
    )


def default_proposer() -> str:
    for name in agents.installed():
        if name in ("claude-code", "codex"):
            return name
    raise UsageError(
        "No coding agent was found on PATH. Install one (`npm install -g @anthropic-ai/claude-code` or "
        "`npm install -g @openai/codex`), or pass `--agent dummy` to tune constants with no model."
    )


def default_judges(settings: Settings, proposers: Mapping[str, Member], *, needed: bool) -> tuple[str, ...]:
    """Another vendor's agent where one is ready, then the proposers' own."""
    own = [spec for spec, member in proposers.items() if member.vendor]
    if not own and not needed:
        return ()
    vendors = {proposers[spec].vendor for spec in own}
    others = [
        name
        for name, member in _hire(agents.installed(), settings.agent, {}).items()
        if name in ("claude-code", "codex") and member.vendor not in vendors
        if (member.priced or not settings.budget.cost) and agents.checkup(name).logged_in
    ]
    return *others, *own


def _hire(specs: Sequence[str], settings: AgentSettings, objects: Mapping[str, Agent]) -> dict[str, Member]:
    members = {}
    for spec in specs:
        name, model = (spec, None) if spec in objects else agents.split_spec(spec)
        with building("agent", name):
            members[spec] = Member(objects[name] if name in objects else agents.create(name, settings), model)
    return members
