import json
import random
import shutil
import sys
from pathlib import Path

import pytest

import hillclimb
from tests.support.judging import OFF, RULES, case_toy, cases, fingerprint, holdout_reads, noisy_toy, won
from tests.support.toys import SUM, Scripted, cli, cli_json, climb, committed, git, toy, write


def test_check_passes_the_best_and_better_and_fails_anything_worse(tmp_path):
    root = committed(toy(tmp_path))
    result = won(root, {"src/a": "5\n"})
    before = fingerprint(root)

    found = cli_json("check", cwd=root, exits=1)
    assert (found["verdict"], found["search"], found["reason"]) == ("regressed", result.id, "worse")
    assert (found["baseline"], found["candidate"]) == ({"score": 5}, {"score": 1})
    assert found["gain"] == {"estimate": -4, "low": -4, "high": -4}
    assert fingerprint(root) == before

    result.apply()
    assert "No regression: score stays at 5" in cli("check", result.id[:5]).stdout
    write(root, {"src/b": "2\n"})
    assert hillclimb.check(root, **OFF)["gain"]["estimate"] == 2
    write(root, {"src/b": "-2\n"})
    assert hillclimb.check(root, **OFF)["regressed"]
    assert not hillclimb.check(root, settings={"keep.min_gain": 3}, **OFF)["regressed"]
    assert [each.id for each in hillclimb.searches()] == [result.id]


@pytest.mark.parametrize(("content", "reason"), [("9 untested\n", "guard failed"), ("9 crash\n", "buggy")])
def test_a_failed_guard_or_a_crash_is_a_regression(tmp_path, content, reason):
    root = toy(tmp_path, guard="! grep untested src/*", measure=f"! grep crash src/* && {SUM}")
    won(root, {"src/a": "5\n"})
    write(root, {"src/a": content})

    found = hillclimb.check(root, **OFF)

    assert (found["regressed"], found["reason"]) == (True, reason)


def test_only_the_working_tree_has_to_pass_tests_that_came_later(tmp_path):
    root = toy(tmp_path, {"test.sh": "true"}, guard="sh test.sh")
    won(root, {"src/a": "5\n"}).apply()
    write(root, {"test.sh": "test -e src/feature"})
    assert hillclimb.check(root, **OFF)["reason"] == "guard failed"

    write(root, {"src/feature": "0\n"})
    assert not hillclimb.check(root, **OFF)["regressed"]
    write(root, {"src/a": "4\n"})
    assert hillclimb.check(root, **OFF)["reason"] == "worse"


def test_a_measure_that_works_for_neither_side_is_an_error_and_no_verdict(tmp_path):
    root = toy(tmp_path, {"bench.sh": SUM}, measure="sh bench.sh")
    won(root, {"src/a": "5\n"})
    write(root, {"bench.sh": "no-such-program"})

    assert "no-such-program" in cli("check", root, exits=2).stderr


def test_a_reference_checks_a_fresh_clone_with_no_records_on_slower_hardware(tmp_path, monkeypatch):
    root = committed(write(tmp_path / "project", {"src/a": "9\n", "src/blob": b"\xff\0", "notes": "outside"}))
    measure = """awk '{print $1 * ENVIRON["SLOWNESS"]}' src/a*"""
    flags = {"goal": "Speed up", "scope": ["src/**"], "measure": measure, "direction": "min"}
    monkeypatch.setenv("SLOWNESS", "1")
    won(
        root, {"src/a": "5\n"}, settings=flags | {"guard": f"{sys.executable} -S -c pass {root}/notes"}
    ).apply()

    cli("check", "--save", "best.json", cwd=root)

    text = (root / "best.json").read_text()
    assert json.loads(text)["files"]["src/a"]["lines"] == ["5", ""]
    assert not any(word in text for word in (str(tmp_path), str(Path(sys.executable).parent), "outside"))
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Keep the win")
    git(tmp_path, "clone", "-q", root, "clone")
    shutil.rmtree(root)
    monkeypatch.setenv("HILLCLIMB_DIR", str(tmp_path / "no-records"))
    monkeypatch.setenv("SLOWNESS", "3")
    clone = tmp_path / "clone"
    assert cli_json("check", "best.json", cwd=clone)["baseline"] == {"score": 15}
    write(clone, {"src/a": "6\n"})
    assert cli_json("check", "--against", clone / "best.json", "--problem", clone, exits=1)["regressed"]
    assert hillclimb.check(clone, **OFF)["regressed"]


def test_a_reference_inside_the_scope_is_no_part_of_the_work(tmp_path):
    root = toy(tmp_path, scope=["**"])
    won(root, {"src/a": "5\n"}).apply()
    hillclimb.save_reference(root / "best.json")
    won(root, {"src/a": "6\n"}).apply()

    assert hillclimb.save_reference(root / "best.json")["files"] == ["src/a"]
    assert "exactly the best's" in hillclimb.check(root / "best.json", **OFF)["detail"]


def test_saving_overwrites_no_other_file_and_writes_no_secret(tmp_path, monkeypatch):
    root = toy(tmp_path, {"src/key": "0 abcdef-0123456789\n", "package.json": "{}"})
    won(root, {"src/a": "5\n"})
    with pytest.raises(hillclimb.UsageError, match="is not a reference"):
        hillclimb.save_reference(root / "package.json")
    monkeypatch.setenv("SERVICE_TOKEN", "abcdef-0123456789")
    with pytest.raises(hillclimb.UsageError, match="SERVICE_TOKEN"):
        hillclimb.save_reference(root / "best.json")

    assert (root / "package.json").read_text() == "{}"
    assert not (root / "best.json").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"hillclimb_reference": 2}, "format 2"),
        ({"files": 3}, "damaged"),
        ({"files": {"../a": {"type": "file", "lines": []}}}, "not a plain path"),
        ({"settings": {"sandbox": "off"}}, "cannot set sandbox"),
    ],
)
def test_a_damaged_or_newer_reference_is_refused_by_name(tmp_path, edit, message):
    sound = {"hillclimb_reference": 1, "search": "a1", "score": 1, "settings": {}, "files": {}}
    root = toy(tmp_path, {"best.json": json.dumps(sound | edit)})

    with pytest.raises(hillclimb.UsageError, match=message):
        hillclimb.check(against=root / "best.json")


def test_noise_is_no_regression_but_a_real_loss_is(tmp_path):
    root = noisy_toy(tmp_path)
    won(root, {"src/a": "5\n"})

    write(root, {"src/a": "5 reworded\n"})
    assert not hillclimb.check(root, **OFF)["regressed"]
    write(root, {"src/a": "4\n"})
    found = hillclimb.check(root, **OFF)

    assert found["regressed"]
    assert found["gain"]["estimate"] == pytest.approx(-1, abs=0.5)


def test_a_change_that_makes_a_steady_score_random_meets_the_noisy_gate(tmp_path):
    root = toy(tmp_path, {"src/a": "echo 1\n"}, measure="sh ./src/a", scope=["src/a"])
    won(root, {"src/a": "echo 5\n"})
    write(root, {"src/a": "echo $((HILLCLIMB_SEED % 100 + 1 - 20))\n"})

    assert not any(hillclimb.check(root, sandbox="off", seed=seed)["regressed"] for seed in range(3))


def test_cases_are_checked_without_the_holdout_and_stay_out_of_the_reference(tmp_path):
    root = case_toy(tmp_path, {"cases.jsonl": cases(must_pass=["train-b3"])})
    won(root, {"src/a": "".join(RULES[:2])})
    hillclimb.save_reference(root / "best.json")
    write(root, {"answer.awk": "/unseen/ { exit 1 }\n" + (root / "answer.awk").read_text()})

    assert hillclimb.check(root, **OFF)["reason"] == "worse"
    write(root, {"src/a": "".join(RULES)})
    assert not hillclimb.check(root, **OFF)["regressed"]
    write(root, {"src/a": "".join(["train-b3 scales\n", *RULES])})
    assert hillclimb.check(root, **OFF)["reason"] == "broke a must-pass case"
    assert holdout_reads() == 1
    assert not any(word in (root / "best.json").read_text() for word in ("unseen", "fins", "test-"))


def test_cases_that_rise_and_fall_together_raise_few_false_alarms(tmp_path):
    luck = random.Random(1)

    def measure(workdir, cases):
        odds = 0.6 + float((workdir / "src/a").read_text().split()[0]) + luck.gauss(0, 0.15)
        return {"cases": {case.id: float(luck.random() < odds) for case in cases}}

    best = {"src/a": {"type": "file", "lines": ["0"]}}
    saved = {"hillclimb_reference": 1, "search": "a1", "score": 0.6, "settings": {}, "files": best}
    root = write(tmp_path, {"src/a": "0 reworded", "cases.jsonl": cases(), "best.json": json.dumps(saved)})
    problem = hillclimb.Problem(
        root=root, goal="Answer", scope="src/**", measure=measure, direction="max", cases="cases.jsonl"
    )

    def regressed(seed):
        return hillclimb.check(root / "best.json", problem=problem, sandbox="off", seed=seed)["regressed"]

    assert sum(map(regressed, range(20))) <= 2
    write(root, {"src/a": "-0.4"})
    assert regressed(0)


def test_a_held_metric_that_slips_is_a_regression(tmp_path):
    measure = """awk '{printf "{\\"score\\": %d, \\"metrics\\": {\\"size\\": %d}}", $1, $2}' src/*"""
    root = toy(tmp_path, {"src/a": "1 10\n"}, measure=measure)
    won(root, {"src/a": "5 10\n"}, settings={"hold.size": {"direction": "min", "margin": 2}})

    write(root, {"src/a": "6 12\n"})
    assert not hillclimb.check(root, **OFF)["regressed"]
    write(root, {"src/a": "6 13\n"})
    assert hillclimb.check(root, **OFF)["reason"] == "a held metric slipped"


def test_a_problem_with_no_win_is_not_checked_against_another_problems(tmp_path):
    won(toy(tmp_path / "one"), {"src/a": "5\n"})

    assert "no finished search" in cli("check", cwd=toy(tmp_path / "other"), exits=2).stderr


def test_a_search_that_is_unfinished_or_found_no_gain_is_no_win(tmp_path):
    root = toy(tmp_path)
    climb(root, Scripted({"src/a": "0\n"}), attempts=1)
    assert "found no gain" in cli("check", cwd=root, exits=2).stderr
    with hillclimb.Search.start(root, agent=Scripted(), **OFF) as search:
        assert f"{search.result.id}, is running" in cli("check", cwd=root, exits=2).stderr
