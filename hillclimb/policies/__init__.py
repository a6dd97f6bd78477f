"""Search policies: what to try next."""

import inspect
from collections.abc import Mapping
from typing import Any

from hillclimb import registry
from hillclimb.errors import UsageError, suggestion
from hillclimb.protocols import SearchPolicy

POLICIES = {
    "bandit": "hillclimb.policies.bandit:Bandit",
    "beam": "hillclimb.policies.beam:Beam",
    "greedy": "hillclimb.policies.greedy:Greedy",
    "mcts": "hillclimb.policies.mcts:TreeSearch",
    "population": "hillclimb.policies.population:Population",
}


def create(name: str, params: Mapping[str, Any]) -> SearchPolicy:
    """Build the policy that a registry name, `module:Class` or `file.py:Class` stands for."""
    return build(registry.load(name, POLICIES, "hillclimb.policies", "policy"), params)


def build(policy_class: Any, params: Mapping[str, Any]) -> SearchPolicy:
    """Build a policy from its class, refusing parameters that it does not take."""
    name = getattr(policy_class, "name", getattr(policy_class, "__name__", policy_class))
    try:
        taken = inspect.signature(policy_class).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
            for key in sorted(params.keys() - taken.keys()):
                advice = suggestion(key, taken) if taken else "It takes none."
                raise UsageError(f"The policy {name!r} has no parameter {key!r}. {advice}")
        policy = policy_class(**params)
    except (TypeError, ValueError) as error:
        raise UsageError(f"The policy {name!r} could not be built: {error}") from error
    if not isinstance(policy, SearchPolicy):
        raise UsageError(f"{name!r} is not a policy: it needs name, params, propose() and observe().")
    return policy
