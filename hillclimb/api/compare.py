"""Runs several searches of one problem under equal budgets, and says which settings gain more."""

import secrets
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from attrs import asdict, evolve, filters

from hillclimb.api.catalog import SIDE_LABEL
from hillclimb.api.options import Options, Source, with_settings
from hillclimb.api.plan import Plan, needs_judge
from hillclimb.api.result import Result
from hillclimb.api.search import Search, run_to_end
from hillclimb.engine.session import new_run
from hillclimb.errors import Blocked, UsageError
from hillclimb.evaluation.keep.stats import mean_gain
from hillclimb.model.comparison import Arm, Comparison
from hillclimb.model.evidence import Gain
from hillclimb.model.records import SearchState
from hillclimb.problem.load import parse_override
from hillclimb.protocols import SearchPolicy
from hillclimb.workspace.derive import copied

DEFAULT_REPEATS = 5


def compare(
    problem: Source = ".",
    *,
    policies: Sequence[str | SearchPolicy] = (),
    arms: Sequence[str | Mapping[str, Any]] = (),
    repeats: int = DEFAULT_REPEATS,
    on_search: Callable[[Search], object] = lambda _: None,
    **options: Unpack[Options],
) -> Comparison:
    """Each policy is an arm, and so is each of `arms`: settings by dotted key, or as `KEY=VALUE ...`.

    `on_search` is called with each search before it starts.
    """
    if repeats < 1:
        raise UsageError("A comparison needs at least one repeat.")
    plans = _plans(problem, policies, arms, options)
    labels, first = list(plans), next(iter(plans.values()))
    seed = secrets.randbelow(2**30) if first.settings.search.seed is None else first.settings.search.seed
    run = new_run(first.store(), "compare")
    # The bench measures nothing. It holds the one snapshot that every search copies.
    with first.bench() as bench:
        baseline = bench.session.baseline
        for repeat in range(repeats):
            # Each arm goes first in its turn, so that drift in the machine or the model favours none.
            turn = repeat % len(labels)
            for label in labels[turn:] + labels[:turn]:
                plan = plans[label].seeded(seed + repeat)
                plan = evolve(plan, snapshot=lambda _, place: copied(baseline, place))
                search = Search.open(plan, None, run.id, label)
                on_search(search)
                result = run_to_end(search)
                if result.state.phase is not SearchState.FINISHED:
                    why = result.summary()["message"] or "It was stopped."
                    raise Blocked(f"The comparison ended early, at search {result.id}. {why}")
    comparison = comparison_of(result)
    assert comparison
    return comparison


def comparison_of(result: Result) -> Comparison | None:
    """The comparison that a search is part of, from those of its searches that have finished."""
    if not result.meta.label:
        return None
    by_arm: defaultdict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    records = result.store.searches(run_id=result.meta.run_id)
    for record in sorted(records, key=lambda record: record.meta.created):
        summary = Result(result.store, record).summary(verify=False)
        if summary["state"] == SearchState.FINISHED and record.meta.instrument == result.meta.instrument:
            by_arm[record.meta.label][record.meta.settings["search"]["seed"]] = summary
    if not by_arm:
        return None
    first = next(iter(by_arm.values()))
    arms = tuple(_arm(label, by_seed, first) for label, by_seed in by_arm.items())
    return Comparison(result.meta.run_id, result.state.terms.metric, arms)


def _arm(label: str, by_seed: Mapping[int, Any], first: Mapping[int, Any]) -> Arm:
    gains = tuple(map(_gain, by_seed.values()))
    leads = [_gain(summary) - _gain(first[seed]) for seed, summary in by_seed.items() if seed in first]
    costs = [summary["cost_usd"] for summary in by_seed.values()]
    return Arm(
        label,
        tuple(summary["search"] for summary in by_seed.values()),
        gains,
        _mean(gains),
        _mean(leads) if by_seed is not first and len(leads) > 1 else None,
        None if None in costs else round(sum(costs), 6),
    )


def _gain(summary: Mapping[str, Any]) -> float:
    return float(summary["gain"]["estimate"]) if summary["gain"] else 0.0


def _mean(values: Sequence[float]) -> Gain:
    return mean_gain(values, [1] * len(values), swing=0.0)


def _plans(
    problem: Source,
    policies: Sequence[str | SearchPolicy],
    arms: Sequence[str | Mapping[str, Any]],
    options: Options,
) -> dict[str, Plan]:
    """Every arm is resolved before the first search, so that no later edit or typo can spoil the run."""
    named: list[tuple[str, Options]] = [
        (policy if isinstance(policy, str) else policy.name, {**options, "policy": policy})
        for policy in policies
    ]
    for arm in arms:
        settings = _parsed(arm) if isinstance(arm, str) else arm
        label = (
            arm.strip() if isinstance(arm, str) else " ".join(f"{key}={value}" for key, value in arm.items())
        )
        named.append((label or "defaults", with_settings(options, settings)))
    if len(named) < 2:
        raise UsageError(
            "A comparison needs two arms or more: repeat --policy NAME, or --arm 'KEY=VALUE ...'."
        )
    plans: dict[str, Plan] = {}
    for number, (label, own) in enumerate(named, 1):
        plan = Plan.new(problem, own)
        plan.policy()
        first = next(iter(plans.values()), plan)
        theirs = _common(first)
        for name, value in _common(plan).items():
            if value != theirs[name]:
                raise UsageError(f"Arm {label!r} differs in {name}, which all arms have to share.")
        plans[f"{label} ({number})" if label in (*plans, SIDE_LABEL) else label] = plan
    return plans


def _common(plan: Plan) -> dict[str, Any]:
    """What makes gains comparable. How a problem is put to the agents may differ."""
    problem = asdict(plan.problem, recurse=False, filter=filters.exclude("goal", "context", "prompts"))
    settings = plan.settings
    judges = settings.judge if needs_judge(plan.problem) else None
    return problem | {
        "budget": settings.budget,
        "search.seed": settings.search.seed,
        "store": settings.store,
        "judge": judges,
    }


def _parsed(arm: str) -> dict[str, Any]:
    try:
        return dict(map(parse_override, shlex.split(arm)))
    except ValueError as error:
        raise UsageError(f"Cannot read the arm {arm!r}: {error}.") from error
