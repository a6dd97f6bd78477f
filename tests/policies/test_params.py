import re
from pathlib import Path

import pytest
from attrs import evolve

from hillclimb.errors import UsageError
from hillclimb.model import events
from hillclimb.model.trial import Trial
from hillclimb.policies import POLICIES, create
from hillclimb.testing.landscapes import Modular, Priced
from hillclimb.testing.policies import CheckedSimulation

OTHER_VALUES = {
    "bandit": {
        "drafts": 12,
        "widening": 0.0,
        "exploration": 10.0,
        "momentum": 0.0,
        "patience": 1,
        "debug_depth": 0,
        "thrift": 0.0,
    },
    "beam": {"width": 5},
    "greedy": {"drafts": 2, "debug_depth": 0, "endgame": 0.95},
    "mcts": {"drafts": 2, "exploration": 5.0, "horizon": 1},
    "population": {
        "islands": 1,
        "archive": 1,
        "features": ["first"],
        "pressure": 0.0,
        "pareto": 0.0,
        "crossover": 1.0,
        "migration": 0,
    },
}
EVERY_PARAM = [(name, key) for name in POLICIES for key in create(name, {}).params]


class WithCases(CheckedSimulation):
    """Each region is also a case, and the first is a metric."""

    def apply(self, event):
        if isinstance(event, events.Settled | events.Calibrated):
            candidate = getattr(event, "candidate", "c000")
            regions = self.programs[candidate].regions
            trial = Trial(candidate, score=0.0, cases={str(n): value for n, value in enumerate(regions)})
            super().apply(events.Measured((evolve(trial, metrics={"first": regions[0]}),)))
        super().apply(event)


class Fragile(Priced):
    bug_rate, fix_rate = 0.5, 0.9


def actions(name, params, family, seed):
    search = WithCases(create(name, params), family, 80, seed)
    search.run()
    return search.actions


@pytest.mark.parametrize(("name", "key"), EVERY_PARAM)
def test_each_parameter_changes_behaviour(name, key):
    changed = {key: OTHER_VALUES[name][key]}
    searches = [(family, seed) for seed in range(2, 6) for family in (Fragile, Modular)]
    assert any(actions(name, changed, *search) != actions(name, {}, *search) for search in searches)


@pytest.mark.parametrize("name", POLICIES)
def test_the_docs_list_exactly_the_parameters_with_their_defaults(name):
    page = (Path(__file__).parents[2] / "docs/policies.md").read_text()
    section = page.partition(f"### `{name}`\n")[2].partition("\n#")[0]
    documented = dict(re.findall(r"^\| `(\w+)` \| (\S+) \|", section, re.MULTILINE))
    params = create(name, {}).params
    assert documented == {key: "none" if value == () else f"{value:g}" for key, value in params.items()}


@pytest.mark.parametrize(("name", "key"), EVERY_PARAM)
def test_a_misspelt_parameter_is_refused_with_the_nearest(name, key):
    with pytest.raises(UsageError, match=f"no parameter '{key[:-1]}'. Did you mean '{key}'"):
        create(name, {key[:-1]: 1})


@pytest.mark.parametrize(("name", "key"), EVERY_PARAM)
def test_a_bad_value_is_refused_by_name(name, key):
    for value in (-1, True, None, float("nan"), float("inf"), [1], {}):
        with pytest.raises(UsageError, match=f"policy.{key} must be"):
            create(name, {key: value})


@pytest.mark.parametrize("value", [2.5, "many", 0])
def test_a_count_must_be_a_whole_number_in_range(value):
    with pytest.raises(UsageError, match="a whole number of at least 1"):
        create("greedy", {"drafts": value})


def test_features_may_be_typed_as_one_string():
    assert create("population", {"features": "tokens, latency"}).params["features"] == ("tokens", "latency")


def test_a_feature_that_the_measure_does_not_report_is_refused_before_any_call():
    search = WithCases(create("population", {"features": ["frist"]}), Modular, 10)
    with pytest.raises(UsageError, match="Did you mean 'first'"):
        search.run()
    assert search.view.attempts == 0


def test_an_unknown_policy_is_refused_with_those_on_offer():
    with pytest.raises(UsageError, match="bandit, beam, greedy"):
        create("bandet", {})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Mine: pass", "is not a policy"),
        ("class Mine:\n    def __init__(self, depth): pass", "could not be built.*depth"),
        ("Mine = 3", "could not be built"),
    ],
)
def test_a_plugin_that_is_no_policy_is_refused(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UsageError, match=message):
        create(f"{tmp_path}/mine.py:Mine", {})
