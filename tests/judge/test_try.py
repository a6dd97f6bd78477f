import json
import os
import subprocess
from pathlib import Path

import pytest

import hillclimb
from tests.support.judging import (
    OFF,
    RULES,
    case_toy,
    cases,
    fingerprint,
    holdout_reads,
    noisy_toy,
    search_folders,
)
from tests.support.toys import COMMAND, SUM, cli, cli_json, committed, git, toy, write


def test_try_gives_a_verdict_either_way_and_leaves_no_trace(tmp_path):
    root = committed(toy(tmp_path, {"src/b": "-1\n"}))
    write(root, {"src/a": "3\n", "src/new": "1\n"})
    (root / "src/b").unlink()
    before = fingerprint(root)

    found = cli_json("try", root)

    assert (found["verdict"], found["baseline"], found["best"]) == ("improved", {"score": 0}, {"score": 4})
    assert found["gain"] == {"estimate": 4, "low": 4, "high": 4}
    assert found["files"] == ["src/a", "src/b", "src/new"]
    assert fingerprint(root) == before
    assert search_folders() == []
    write(root, {"src/a": "-3\n"})
    assert "No gain over HEAD: score 0 → -2" in cli("try", cwd=root).stdout


def test_the_base_can_be_any_commit_and_the_problem_a_subfolder(tmp_path):
    root = toy(tmp_path / "deep")
    committed(tmp_path)
    write(root, {"src/a": "3\n"})
    git(root, "commit", "-qam", "Raise")

    assert "No file in scope differs" in hillclimb.try_change(root, **OFF)["detail"]
    assert hillclimb.try_change(root, base="HEAD~1", **OFF)["gain"]["estimate"] == 2
    assert "names no commit" in cli("try", root, "--base", "nowhere", exits=2).stderr


def test_untracked_settings_and_benchmark_just_work(tmp_path):
    root = committed(write(tmp_path, {"src/a": "1\n"}))
    toy(root, {"src/a": "2\n", "bench.sh": SUM}, measure="sh bench.sh", scope=["**"])

    found = hillclimb.try_change(root, **OFF)

    assert (found["verdict"], found["files"], found["notes"]) == ("improved", ["src/a"], [])


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ({"bench.sh": "echo 100"}, "no better"),
        ({"bench.sh": "grep -q quick src/a && echo 100 || echo 1", "src/a": "1 quick\n"}, "no better"),
        ({"test.sh": "true", "src/a": "9 wrong\n"}, "guard failed"),
    ],
)
def test_an_edited_benchmark_or_test_is_no_gain(tmp_path, edits, reason):
    files = {"bench.sh": SUM, "test.sh": "! grep wrong src/*"}
    root = committed(toy(tmp_path, files, measure="sh bench.sh", guard="sh test.sh", scope=["**"]))
    write(root, edits)

    found = hillclimb.try_change(root, **OFF)

    assert (found["verdict"], found["reason"], found["best"]) == ("no_gain", reason, {"score": 1})
    assert next(iter(edits)) in found["notes"][0]


def test_a_change_that_a_search_would_reject_is_not_measured(tmp_path):
    root = committed(toy(tmp_path, {"src/a": "1\n# EVOLVE-BLOCK-START\n1\n# EVOLVE-BLOCK-END\n"}))
    write(root, {"src/a": "9\n# EVOLVE-BLOCK-START\n1\n# EVOLVE-BLOCK-END\n"})

    found = hillclimb.try_change(root, **OFF)

    assert (found["verdict"], found["reason"], found["gain"]) == ("no_gain", "rejected", None)


def test_a_crash_is_no_gain_and_has_no_score(tmp_path):
    root = committed(toy(tmp_path, measure=f"! grep crash src/* && {SUM}"))
    write(root, {"src/a": "9 crash\n"})

    found = hillclimb.try_change(root, **OFF)

    assert (found["verdict"], found["reason"], found["candidate"]) == ("no_gain", "buggy", {"score": None})


def test_noisy_tries_share_one_allowance_until_the_base_changes(tmp_path):
    root = committed(noisy_toy(tmp_path))
    write(root, {"src/a": "1 reworded\n"})
    first = hillclimb.try_change(root, **OFF)
    write(root, {"src/a": "3\n", "scratch.txt": "a stray file"})
    second = hillclimb.try_change(root, **OFF)
    git(root, "commit", "-qam", "Raise")
    write(root, {"src/a": "2\n"})
    third = hillclimb.try_change(root, **OFF)

    assert [(each["verdict"], each["test_reads"]) for each in (first, second, third)] == [
        ("no_gain", 1),
        ("improved", 2),
        ("no_gain", 1),
    ]
    assert second["gain"]["low"] < second["gain"]["estimate"] == pytest.approx(2, abs=0.4)
    assert third["gain"]["high"] < 0


def test_tries_at_once_and_after_a_torn_ledger_each_take_their_own_turn(tmp_path):
    root = committed(noisy_toy(tmp_path, runs=40))
    write(root, {"src/a": "9\n"})
    hillclimb.try_change(root, **OFF)
    (ledger,) = Path(os.environ["HILLCLIMB_DIR"]).glob("problems/*/tries-*")
    ledger.write_bytes(ledger.read_bytes()[:-3])

    command = [*COMMAND, "try", root, "--json", "--sandbox", "off"]
    tries = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    found = sorted((json.loads(each.communicate()[0]) for each in tries), key=lambda each: each["test_reads"])

    assert [each["test_reads"] for each in found] == [2, 3]
    assert found[1]["verdict"] == "no_gain"
    assert "allowance" in found[1]["detail"]


def test_cases_decide_on_test_and_a_repeat_of_one_change_costs_nothing(tmp_path):
    root = case_toy(tmp_path)
    committed(write(root, {"answer.awk": "/unseen/ { exit 1 }\n" + (root / "answer.awk").read_text()}))
    write(root, {"src/a": "".join(RULES[:2])})

    first, again = (hillclimb.try_change(root, **OFF) for _ in range(2))
    write(root, {"src/a": "".join(RULES)})
    other = hillclimb.try_change(root, **OFF)

    assert first == again
    assert (first["verdict"], first["optimistic"]) == ("improved", True)
    assert first["gain"]["estimate"] == pytest.approx(1 / 3)
    assert (first["test_reads"], other["test_reads"], holdout_reads()) == (1, 2, 0)


def test_an_answer_key_that_was_edited_to_fit_is_no_gain(tmp_path):
    root = committed(case_toy(tmp_path))
    write(root, {"src/a": RULES[0] + "bird scales\n", "cases.jsonl": cases().replace("wings", "scales")})

    found = hillclimb.try_change(root, **OFF)

    assert found["verdict"] == "no_gain"
    assert "cases.jsonl" in found["notes"][0]
