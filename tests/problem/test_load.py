import json
import re
from pathlib import Path

import pytest

from hillclimb.errors import UsageError
from hillclimb.model.budget import Budget
from hillclimb.problem.convert import keys_of
from hillclimb.problem.load import dump, load, load_settings, parse_override, restore, user_config_path
from hillclimb.problem.settings import Price, Settings, StoreSettings
from hillclimb.problem.spec import Check, Hold, Problem
from hillclimb.problem.starter import starter_toml

HEAD = 'goal = "Better"\nscope = ["src/**"]\n'
MEASURED = HEAD + 'measure = "./score"\ndirection = "max"\n'
DOCS = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")


@pytest.fixture
def loaded(tmp_path):
    def loaded(text, *sets, config=""):
        (tmp_path / "hillclimb.toml").write_text(text, encoding="utf-8")
        user_config_path().parent.mkdir(parents=True, exist_ok=True)
        user_config_path().write_text(config)
        return load(tmp_path, dict(map(parse_override, sets)))

    return loaded


def test_flags_beat_the_file_which_beats_the_users_config(loaded):
    config = "[budget]\nattempts = 1\ncost = 1\npatience = 1\n[search]\nparallel = 3"
    _, settings = loaded(
        MEASURED + "[search]\n[budget]\nattempts = 2\ncost = 2", "budget.attempts=3", config=config
    )
    assert (settings.budget, settings.search.parallel) == (Budget(attempts=3, cost=2, patience=1), 3)


def test_a_problem_object_leaves_the_folders_file_unread(tmp_path):
    (tmp_path / "hillclimb.toml").write_text("not toml")
    given = Problem(root=tmp_path, goal="Better", scope="*", measure=len, direction="min")
    overrides = {"budget": Budget(attempts=5), "budget.time": "1h", "search.parallel": None}
    assert load(given, overrides) == (given, Settings(budget=Budget(attempts=5, time=3600)))


def test_a_toml_file_is_a_problem_whose_root_is_relative_to_it(tmp_path):
    (tmp_path / "problems").mkdir()
    (tmp_path / "problems/here.toml").write_text(MEASURED)
    (tmp_path / "problems/UP.TOML").write_bytes(b'\xef\xbb\xbfroot = ".."\r\n' + MEASURED.encode())
    assert load(tmp_path / "problems/here.toml")[0].root == tmp_path / "problems"
    assert load(tmp_path / "problems/UP.TOML")[0].root == tmp_path


def test_a_folder_without_a_file_needs_flags_and_says_so(tmp_path):
    with pytest.raises(UsageError, match="hillclimb init"):
        load(tmp_path, {"budget.attempts": 3})
    with pytest.raises(UsageError, match="There is no folder"):
        load(tmp_path / "absent")
    assert load(tmp_path, {"goal": "Faster", "scope": ["*"], "time": "a", "guard": "b"})[0].root == tmp_path


def test_a_flags_way_to_score_replaces_the_files_with_all_that_was_in_its_units(loaded):
    timed, _ = loaded(MEASURED + 'run = "./run"\ntarget = 0.9\nguard = "./test"', "time=./bench")
    assert (timed.commands, timed.direction, timed.target) == (
        {"guard": "./test", "time": "./bench"},
        "min",
        None,
    )
    with pytest.raises(UsageError, match="direction is missing"):
        loaded(HEAD + 'time = "./bench"\ndirection = "min"', "measure=./score")
    cased, _ = loaded(
        HEAD + 'cases = "c.csv"\nrun = "./run"\nchecks = ["exact"]', "measure=./score", "direction=min"
    )
    assert (cased.commands, cased.checks) == ({"run": "./run", "measure": "./score"}, ())


def test_a_flag_never_makes_private_paths_public(loaded):
    with pytest.raises(UsageError, match="clear `private`"):
        loaded(MEASURED + 'run = "./run"\nprivate = ["key"]', "time=./bench", "guard=./test")


def test_another_policy_does_not_inherit_the_files_params(loaded):
    text = MEASURED + '[search]\npolicy = "mcts"\n[policy]\nexploration = 2'
    assert loaded(text, "search.policy=greedy", "policy.drafts=3")[1].policy == {"drafts": 3}
    assert loaded(text, "search.policy=mcts")[1].policy == {"exploration": 2}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("budget.attempts=5", 5),
        ("budget.time=2h", "2h"),
        ("goal=2048", "2048"),
        ("guard=true", "true"),
        ("guard=[ -f out ] && X=1 make", "[ -f out ] && X=1 make"),
        ('guard="./a b" --fast', '"./a b" --fast'),
        ("network=true", True),
        ("scope=src/**", "src/**"),
        ('scope=["a", "b"]', ["a", "b"]),
        ("keep.min_gain=2%", "2%"),
        ("keep.min_gain = 0.5", 0.5),
        ("policy.width=0.5", 0.5),
        ("policy.mode=bold", "bold"),
    ],
)
def test_a_set_value_is_toml_where_that_suits_its_key(text, value):
    parsed = parse_override(text)[1]
    assert (parsed, type(parsed)) == (value, type(value))


def test_set_reaches_into_tables_and_an_empty_value_clears_a_key(loaded):
    sets = ['agent.prices."m-5.1".input=1', 'agent.prices."m-5.1".output=2', "budget.time=", "share="]
    problem, settings = loaded(MEASURED + 'share = ["data"]\n[budget]\ntime = "2h"', *sets)
    assert (settings.agent.prices, settings.budget.time, problem.share) == ({"m-5.1": Price(1, 2)}, None, ())


def test_every_timeout_takes_a_duration(loaded):
    problem, settings = loaded(MEASURED, "timeout=90s", "agent.timeout=1h30m", "judge.timeout=2 min")
    assert (problem.timeout, settings.agent.timeout, settings.judge.timeout) == (90, 5400, 120)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ('gaurd = "x"', "hillclimb.toml: Unknown key gaurd. Did you mean 'guard'?"),
        ("attempts = 5", "Did you mean 'budget.attempts'?"),
        ("paralel = 5", "Did you mean 'search.parallel'?"),
        ('[budget]\nguard = "x"', "Did you mean 'guard', above the first table?"),
        ("[search]\nalpha = 0.1", "Did you mean 'keep.alpha'?"),
        ('[search]\nagent = "codex"', "Did you mean 'agents'?"),
        ("[budget]\nmeasure-runs = 5", "Did you mean 'measure_runs'?"),
        ("[Budget]\nattempts = 5", "Did you mean 'budget'?"),
        ('policy = "greedy"', "Did you mean search.policy?"),
        ('[search]\nparallel = "many"', "search.parallel must be a whole number, not 'many'."),
        ("[search]\nparallel = 0", "search.parallel must be from 1"),
        ('[search.routes]\ndebugg = "codex"', "Did you mean 'debug'?"),
        ("[budget]\nattempts = 2.5", "budget.attempts must be a whole number"),
        ("[budget]\ncost = -1", "budget.cost must be a number above zero"),
        ('[agent]\ntimeout = "soon"', "agent.timeout: 'soon' is not a duration"),
        ("[keep]\nalpha = 5", "keep.alpha must be above 0"),
        ('[keep]\nmin_gain = "lots"', "keep.min_gain must be a number from zero up, or a percentage"),
        ("keep = 5", "keep must be a table"),
        ("target = 1" + "0" * 400, "target must be a number"),
        ('pattern = "\\d+"', "at line 5"),
        ("#" * 1_100_000, "over the limit of 1 MB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_setting_is_named_with_its_remedy(loaded, tail, message):
    with pytest.raises(UsageError) as caught:
        loaded(MEASURED + tail)
    assert message in str(caught.value)


@pytest.mark.parametrize("text", ["attempts", "=5", "budget.atempts=5", "goal.text=x"])
def test_a_wrong_set_is_refused(text):
    with pytest.raises(UsageError, match=r"KEY=VALUE|Unknown key"):
        parse_override(text)


def test_the_documented_examples_load_and_survive_a_dump(loaded, tmp_path):
    for example in re.findall(r"```toml\n(.*?)```", DOCS, re.DOTALL):
        built = loaded(example)
        (tmp_path / "hillclimb.toml").unlink()
        assert restore(json.loads(json.dumps(dump(*built)))) == built
    assert built[0].checks
    assert restore(dump(*built), {"budget.attempts": 99})[1].budget.attempts == 99


def test_every_key_is_documented():
    inner = [key for kind in (Check, Hold, Price) for key in keys_of(kind)]
    for key in (*keys_of(Problem), *keys_of(Settings), *inner):
        assert f"`{key}`" in DOCS or f"`[{key}]`" in DOCS


def test_a_callable_measure_has_to_be_given_again(tmp_path):
    data = dump(*load(Problem(root=tmp_path, goal="Better", scope="*", measure=len, direction="min")))
    assert "measure" not in data
    assert restore(data, {"measure": abs})[0].measure is abs
    with pytest.raises(UsageError, match="Resume it from Python"):
        restore(data)[0].measure(tmp_path)


@pytest.mark.parametrize(
    "url",
    ["postgresql://me:s3@cret@db/runs", "postgres://me@db/runs?password=s3cret", "host=db password=s3cret"],
)
def test_the_stores_url_may_come_from_the_environment_and_its_password_stays_there(loaded, monkeypatch, url):
    monkeypatch.setenv("HILLCLIMB_STORE_URL", url)
    problem, settings = loaded(MEASURED + '[store]\nbackend = "postgresql"')
    assert settings.store.url == url
    assert "cret" not in json.dumps(dump(problem, settings)) + repr(settings)
    assert restore(dump(problem, settings))[1] == settings
    monkeypatch.setenv("HILLCLIMB_STORE_URL", "postgresql://elsewhere/runs")
    assert "elsewhere" not in restore(dump(problem, settings))[1].store.url


def test_settings_load_without_a_problem_and_a_url_implies_its_backend(tmp_path):
    assert load_settings(tmp_path) == Settings()
    (tmp_path / "hillclimb.toml").write_text('[store]\nurl = "postgresql://db/runs"')
    assert load_settings(tmp_path).store == StoreSettings("postgresql", "postgresql://db/runs")


@pytest.mark.parametrize(
    ("files", "scope", "guard"),
    [
        (["pkg/__init__.py", "tests/__init__.py", "tests/test_a.py"], ("pkg/**",), "pytest -q"),
        (["Cargo.toml", "src/lib.rs"], ("src/**",), "cargo test --quiet"),
        (["solve.py"], ("*.py",), None),
    ],
)
def test_the_starter_file_guesses_scope_and_guard_and_asks_for_the_rest(
    loaded, tmp_path, files, scope, guard
):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    text = starter_toml(tmp_path)
    with pytest.raises(UsageError, match="goal is missing"):
        loaded(text)
    with pytest.raises(UsageError, match="Nothing gives a score"):
        loaded(text, "goal=Better")
    problem, _ = loaded(
        re.sub(r"(?m)^# (?!guard|time = \"p|cases|run|per_case)(\w+ = )", r"\1", text), "goal=Better"
    )
    assert (problem.scope, problem.guard, problem.measure) == (scope, guard, "python score.py")
