import json
import signal
import subprocess
from pathlib import Path

import pytest

import hillclimb
from tests.support.judging import OFF, search_folders, won
from tests.support.toys import COMMAND, ExtendLeader, Scripted, cli, cli_json, toy, wait_for, write

THREE = hillclimb.Budget(attempts=3)


class OneDraft(ExtendLeader):
    name = "once"

    def propose(self, view):
        return None if self.observed else hillclimb.Action("draft")


def test_arms_take_turns_on_shared_seeds_and_one_snapshot(tmp_path):
    root, order = toy(tmp_path), []

    def meddle(search):
        order.append((search.result.meta.label, search.settings.search.seed))
        write(root, {"src/a": "100\n", "hillclimb.toml": "broken"})

    comparison = hillclimb.compare(
        root,
        policies=[OneDraft(), ExtendLeader()],
        agent=Scripted(),
        repeats=2,
        budget=THREE,
        on_search=meddle,
        **OFF,
    )

    assert order == [("once", 1), ("extend", 1), ("extend", 2), ("once", 2)]
    assert [(arm.label, arm.gains) for arm in comparison.arms] == [("once", (1, 1)), ("extend", (3, 3))]
    assert comparison.arms[1].versus_first.estimate == 2
    assert {result.baseline.score for result in hillclimb.searches()} == {1}
    assert hillclimb.comparison_of(hillclimb.load(comparison.arms[1].searches[0])) == comparison


def test_a_difference_that_chance_explains_is_called_noise(tmp_path):
    root = toy(tmp_path, {"step": "echo $((HILLCLIMB_SEED % $1 + 2)) > src/a"})
    arms = ["--arm", "agent.command='sh step 5'", "--arm", "agent.command='sh step 6' search.policy=greedy"]

    done = cli("compare", root, *arms, "--agent", "command", "--attempts", 1, "--repeats", 3, "--seed", 1)

    assert "Within noise of agent.command='sh step 5'" in " ".join(done.stdout.split())
    assert len(done.stderr.splitlines()) == 6
    assert len({result.meta.run_id for result in hillclimb.searches()}) == 1


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        (["search.policy=greedy"], "two arms"),
        (["", "budget.attempts=9"], "differs in budget"),
        (["", "measure='echo 9'"], "differs in measure"),
        (["", "search.seed=3"], "differs in search.seed"),
        (["", "search.policy=gredy"], "greedy"),
        (["", "goal='unclosed"], "Cannot read"),
    ],
)
def test_an_unfair_or_misspelt_arm_is_refused_before_any_search(tmp_path, arms, message):
    with pytest.raises(hillclimb.UsageError, match=message):
        hillclimb.compare(toy(tmp_path), arms=arms, agent="dummy", budget=THREE, **OFF)

    assert hillclimb.searches() == []


def test_ctrl_c_keeps_the_searches_that_had_finished(tmp_path):
    calls = tmp_path / "calls"
    calls.touch()
    step = f"echo 2 > src/a; echo >> {calls}; test $(wc -l < {calls}) -lt 3 || sleep 600"
    flags = ["--agent", "command", "--set", f"agent.command={step}", "--attempts", "1", "--sandbox", "off"]
    command = [*COMMAND, "compare", toy(tmp_path / "toy"), "--policy", "greedy", "--policy", "greedy"]
    with subprocess.Popen([*command, *flags, "--json"], stdout=subprocess.PIPE) as process:
        wait_for(lambda: len(calls.read_text()) == 3)
        process.send_signal(signal.SIGINT)
        arms = json.loads(process.communicate()[0])["arms"]

    assert process.returncode == 130
    assert [(arm["label"], arm["gains"]) for arm in arms] == [("greedy", [1]), ("greedy (2)", [1])]
    assert [row["state"] for row in hillclimb.listing()] == ["finished", "finished", "stopped"]


def test_a_blocked_search_ends_the_comparison_with_its_cause(tmp_path):
    agent = Scripted(hillclimb.OperatorResult(ok=False, summary="Bad key", failure=hillclimb.Failure.AUTH))

    with pytest.raises(hillclimb.Blocked, match="ended early"):
        hillclimb.compare(toy(tmp_path), policies=["greedy", "bandit"], agent=agent, budget=THREE, **OFF)

    assert len(agent.requests) == len(search_folders()) == 1


def test_a_lone_search_is_part_of_no_comparison(tmp_path):
    assert hillclimb.comparison_of(won(toy(tmp_path), {"src/a": "5\n"})) is None


def test_the_arena_scores_a_policy_from_a_file_without_pytest(tmp_path, monkeypatch):
    policy = Path(hillclimb.__file__).with_name("policies") / "beam.py"
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path, {"pytest.py": "raise ImportError"})))
    entrants = ["--policy", "greedy", "--policy", f"{policy}:Beam"]

    standings = cli_json("compare", "--arena", *entrants, "--attempts", 5, "--repeats", 2)

    assert [(each["policy"], each["budget"]) for each in standings] == [("greedy", 5), ("beam", 5)]
    assert "no use for search.agents" in cli("compare", "--arena", "--agent", "dummy", exits=2).stderr
