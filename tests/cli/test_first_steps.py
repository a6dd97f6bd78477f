"""What a newcomer meets on a real project."""

import shutil
import sys

import pytest

import hillclimb
from hillclimb.agents import Checkup
from hillclimb.report.text import candidate_text, search_text
from tests.support.desk import Judge
from tests.support.toys import SUM, Scripted, cli, cli_json, climb, committed, toy, write

GENERATED = {
    ".gitignore": "_version.py\nversion.py\n*.mo\nbuild/\n",
    "pkg/__init__.py": "",
    "pkg/_version.py": "",
    "pkg/locale/de/pkg.mo": "",
    "scripts/version.py": "",
    "build/pkg.mo": "",
}
SKIPPING = """
import os, pytest
@pytest.mark.skipif(not os.path.exists("data"), reason="no data")
def test_data(): pass
@pytest.mark.xfail
def test_known(): assert False
"""


def words(text):
    return " ".join(text.split())


def refusal(root):
    with pytest.raises(hillclimb.UsageError) as caught:
        hillclimb.verify(root)
    return str(caught.value)


def test_generated_runtime_files_are_shared_and_other_ignored_files_stay_absent(tmp_path):
    present, absent = "cat pkg/_version.py pkg/locale/de/pkg.mo", "test ! -e scripts/version.py -a ! -e build"
    root = committed(toy(tmp_path, GENERATED, measure=f"{present} && {absent} && {SUM}"))
    assert hillclimb.verify(root)["score"] == 1


def test_a_setup_makes_its_own_generated_files(tmp_path):
    root = toy(tmp_path, GENERATED, guard="grep built pkg/_version.py")
    cli("verify", root, "--setup", "echo built > pkg/_version.py")
    assert (root / "pkg/_version.py").read_text() == ""


def test_skipped_tests_are_counted_beside_the_ignored_paths_until_those_are_shared(tmp_path):
    files = {".gitignore": "data/\n", "data/n": "1", "test_it.py": SKIPPING}
    root = toy(tmp_path, files, guard="python -m pytest -q")
    notice = cli_json("verify", root)["notices"][-1]
    assert "skipped 1 test," in notice and "ignored paths: data." in notice
    printed = cli("verify", "--share", "data", cwd=root).stdout
    assert "skipped" not in printed and printed.endswith("`hillclimb run` with the same flags.\n")


def test_a_timed_scope_that_matches_nothing_is_refused_before_any_command(tmp_path):
    message = refusal(
        toy(tmp_path, scope=["lib/**"], measure=None, direction=None, time="false", guard="false")
    )
    assert message.startswith(
        f"No file matches `scope` (lib/**) in {tmp_path}, which holds hillclimb.toml, src/."
    )


def test_a_failed_baseline_mentions_an_empty_scope(tmp_path):
    message = refusal(toy(tmp_path, scope=["lib/**"], measure="cat lib/n"))
    assert "cannot be measured" in message and "Is that the right folder?" in message


def test_a_missing_program_gets_the_likely_remedy(tmp_path, monkeypatch):
    assert "Activate .venv" in refusal(toy(tmp_path / "one", {".venv/bin/bench": ""}, measure="PATH=; bench"))
    programs = write(tmp_path / "bin", {"empty": ""})
    for name, target in {"python3": sys.executable, "git": shutil.which("git"), "sh": "/bin/sh"}.items():
        (programs / name).symlink_to(target)
    monkeypatch.setenv("PATH", str(programs))
    assert "Write `python3`" in refusal(toy(tmp_path / "two", measure="python bench.py"))


def test_a_missing_login_is_noticed_before_the_baseline_and_stops_nothing(tmp_path):
    agent = Scripted()
    agent.checkup = lambda: Checkup(logged_in=False, remedy="Run `scripted login`.")
    with hillclimb.Search.start(toy(tmp_path), agent=agent, sandbox="off") as search:
        state = search.result.state
        assert "Run `scripted login`." in state.notices[0] and not state.spent.measure_runs
        assert search.step().score == 2


def test_show_names_the_judge_of_a_spot_check(tmp_path):
    judge = Judge(name="solomon")
    result = climb(toy(tmp_path), Scripted(), 1, judge=judge, settings={"keep.spot_check": True})
    assert "Judged by solomon" in words(search_text(result.state, result.summary()))


def test_another_projects_search_is_applied_only_by_name(tmp_path):
    mine, other = toy(tmp_path / "mine"), toy(tmp_path / "other")
    own = climb(mine, Scripted(), 1).id
    (mine / "hillclimb.toml").unlink()
    latest, unsearched = climb(other, Scripted(), 1).id, toy(tmp_path / "new")
    for command in (["apply"], ["trim", "--apply"]):
        message = cli(*command, cwd=mine, exits=2).stderr
        assert all(str(name) in message for name in (mine, other, own, latest))
    cli("apply", cwd=unsearched, exits=2)
    assert (other / "src/a").read_text() == "1\n"
    assert f"Raise the sum Folder {other}" in words(cli("status").stdout)
    assert "not final" not in cli("apply", latest, cwd=mine).stdout
    assert (other / "src/a").read_text() == "2\n"


def test_each_step_is_in_the_store_when_the_caller_gets_it(tmp_path):
    with hillclimb.Search.start(toy(tmp_path), agent=Scripted(), sandbox="off") as search:
        for _ in range(5):
            candidate = search.step()
            stored = hillclimb.load(search.result.id).state
            assert stored.candidates[candidate.id] == candidate
            assert stored.best.id == search.result.state.best.id


def test_applying_an_unfinished_search_says_that_it_is_not_final(tmp_path):
    with hillclimb.Search.start(toy(tmp_path), agent=Scripted(), sandbox="off") as search:
        while search.result.verdict != "improved":
            search.step()
        assert "not final" in cli("apply", cwd=tmp_path).stdout


def test_an_exact_decision_gives_each_figure_once(tmp_path):
    result = climb(toy(tmp_path), Scripted({"src/a": "-7\n"}), 1)
    assert words(candidate_text(result.state, "c001", "")).endswith("It scores -7 against 1: worse by 8.")


def test_a_timed_decision_has_units_and_counts_its_runs_once(tmp_path):
    keys = {"measure": None, "direction": None, "time": "sleep $(cat src/*)", "guard": "true"}
    result = climb(toy(tmp_path, {"src/a": "0.001\n"}, **keys), Scripted({"src/a": "0.1\n"}), 1)
    assert result.state.contests["c001"].detail.endswith("s.")
    shown = words(candidate_text(result.state, "c001", ""))
    assert "it is typically" in shown and "It took" not in shown
