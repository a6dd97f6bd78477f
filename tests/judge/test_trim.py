import shutil

import pytest

import hillclimb
from tests.support.judging import OFF, RULES, case_toy, fingerprint, holdout_reads, noisy_toy, won
from tests.support.toys import Scripted, cli, cli_json, climb, committed, git, toy, write


def shares(found):
    return {change["label"]: (round(change["share"], 2), change["kept"]) for change in found["changes"]}


def test_trim_credits_each_change_and_drops_those_that_earn_nothing(tmp_path):
    root = committed(toy(tmp_path, {"src/a": "1\n#\n1\n#\n1\n#\n1\n"}))
    result = won(root, {"src/a": "4\n#\n1 noted\n#\n2\n#\n1\n", "src/b": "0\n"})
    records = fingerprint(result.folder.path)

    found = cli_json("trim")

    assert shares(found) == {
        "src/a:1": (0.75, True),
        "src/a:3": (0, False),
        "src/a:5": (0.25, True),
        "src/b (new)": (0, False),
    }
    assert (found["unattributed"], found["gain"]["estimate"]) == (0, 4)
    assert found["patch"] == str(result.folder.path / "trimmed.patch")
    assert fingerprint(result.folder.path).items() >= records.items()
    git(root, "apply", found["patch"])
    assert git(root, "status", "--short") == " M src/a\n"
    assert (root / "src/a").read_text() == "4\n#\n1\n#\n2\n#\n1\n"


def test_neighbouring_lines_are_separate_changes_and_keep_their_order(tmp_path):
    root = toy(tmp_path, {"src/a": "1\n1\n#\n"})
    won(root, {"src/a": "2\n1 noted\n#\n6\n  0 belongs to six\n0\n3\n"})

    found = hillclimb.trim(apply=True)

    assert [share for share, _ in shares(found).values()] == [0.1, 0, 0.6, 0, 0.3]
    assert (root / "src/a").read_text() == "2\n1\n#\n6\n  0 belongs to six\n3\n"


def test_trim_measures_the_snapshot_and_applies_beside_later_work(tmp_path):
    root = toy(tmp_path)
    won(root, {"src/a": "4\n", "src/b": "0\n"})
    write(root, {"src/later": "100\n", "hillclimb.toml": "broken"})

    printed = cli("trim", "--apply").stdout

    assert "score 1 → 4" in printed
    assert {path.name: path.read_text() for path in root.glob("src/*")} == {"a": "4\n", "later": "100\n"}


def test_changes_that_only_work_together_stay_and_divide_their_gain(tmp_path):
    measure = "cat src/* | awk 'BEGIN {product = 1} {product *= $1} END {print product}'"
    root = toy(tmp_path, {"src/a": "0\n", "src/b": "0\n"}, measure=measure)
    won(root, {"src/a": "2\n", "src/b": "3\n"})

    found = hillclimb.trim()

    assert shares(found) == {"src/a:1": (0.5, True), "src/b:1": (0.5, True)}
    assert found["patch"] is None


def test_of_two_changes_that_stand_in_for_each_other_one_stays(tmp_path):
    root = toy(tmp_path, {"src/b": "1\n"}, measure="sort -n src/* | tail -1")
    won(root, {"src/a": "5\n", "src/b": "5\n"})

    found = hillclimb.trim()

    assert shares(found) == {"src/a:1": (0, False), "src/b:1": (0, True)}
    assert (found["unattributed"], found["gain"]["estimate"]) == (1, 4)


def test_what_the_guard_needs_stays_and_a_needless_couple_goes_together(tmp_path):
    guard = "{ grep -qx 1 src/* || test -e src/needed; } && test $(ls src | grep -c half) != 1"
    root = toy(tmp_path, guard=guard)
    won(root, {"src/a": "5\n", "src/needed": "0\n", "src/half-1": "0\n", "src/half-2": "0\n"})

    found = hillclimb.trim()

    assert [change["label"] for change in found["changes"] if change["kept"]] == [
        "src/a:1",
        "src/needed (new)",
    ]
    assert [change["gain"] for change in found["changes"][1:]] == [None] * 3


def test_many_changes_take_a_bounded_number_of_runs(tmp_path):
    root = toy(tmp_path, {"src/a": "0\n#\n" * 200})
    won(root, {"src/a": "7\n#\n" + "0 noted\n#\n" * 199})

    found = hillclimb.trim()

    assert [change["kept"] for change in found["changes"]] == [True] + [False] * 15
    assert found["measure_runs"] < 50


def test_under_noise_the_smaller_patch_is_proved_afresh(tmp_path):
    root = noisy_toy(tmp_path)
    won(root, {"src/a": "9\n", "src/b": "0\n"})
    shutil.rmtree(root / "src")

    found = hillclimb.trim(budget=hillclimb.Budget(measure_runs=150), **OFF)

    assert [change["kept"] for change in found["changes"]] == [True, False]
    assert found["gain"]["low"] < found["gain"]["estimate"] == pytest.approx(8, abs=0.4)


def test_with_cases_the_holdout_is_not_read_again(tmp_path):
    root = case_toy(tmp_path)
    won(root, {"src/a": "dodo beak\n" + "".join(RULES[:2])})

    found = hillclimb.trim()

    assert [change["kept"] for change in found["changes"]] == [False, True]
    assert holdout_reads() == 1


def test_a_change_that_helps_only_unseen_cases_is_not_trimmed_away(tmp_path):
    root = case_toy(tmp_path)
    won(root, {"src/a": "st-c fins\n" + "".join(RULES[:2])})

    found = hillclimb.trim()

    assert found["patch"] is None
    assert "test cases" in found["detail"]


def test_a_search_with_no_gain_has_nothing_to_trim(tmp_path):
    climb(toy(tmp_path), Scripted({"src/a": "0\n"}), attempts=1)

    assert "nothing to trim" in cli("trim", exits=2).stderr


def test_trim_says_how_to_take_the_smaller_patch(tmp_path):
    result = won(toy(tmp_path), {"src/a": "4\n", "src/b": "0\n"})

    assert f"hillclimb trim --apply {result.id}" in cli("trim").stdout
