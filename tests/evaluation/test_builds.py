"""What a run finds in its copy."""

import pytest

from hillclimb.model.trial import Split

FILES = {"src/a.sh": "true", "bench.sh": ". src/a.sh; echo 1"}


def lines(path):
    return len(path.read_text().splitlines())


def test_a_candidate_is_built_once_for_its_guard_and_all_its_runs(bench, tmp_path):
    made = bench(
        {"src/n": "1"}, setup=f"echo >> {tmp_path}/n; cp src/n built", guard="true", measure="cat built"
    )
    assert made.guard({"src/n": "2"}) is None
    assert [made.trial(files).score for files in ({"src/n": "2"}, None) * 2] == [2, 1, 2, 1]
    assert lines(tmp_path / "n") == 2
    made.trial(fresh_copy=True)
    assert lines(tmp_path / "n") == 3


def test_only_the_last_few_copies_are_kept(bench):
    made = bench({"src/n": "1"}, measure="cat src/n", keep_built=2)
    assert [made.trial({"src/n": str(n)}).score for n in range(9)] == list(range(9))
    assert len(list((made.data / "work/builds").iterdir())) == 3


@pytest.mark.parametrize(("residue", "warm_ups"), [("mkdir -p __pycache__", [1, 0, 1]), (":", [0, 0, 0])])
def test_a_copy_is_warmed_up_once_if_a_run_leaves_anything_to_warm(bench, tmp_path, residue, warm_ups):
    made = bench(FILES, measure=f"{residue}; echo >> {tmp_path}/n; echo 1")
    trials = [made.trial({"src/a.sh": ":"}, warm_up=True, fresh_copy=fresh) for fresh in (False, False, True)]
    assert [trial.warm_ups for trial in trials] == warm_ups
    assert lines(tmp_path / "n") == 1 + 3 + sum(warm_ups)


def test_cache_folders_start_from_the_baselines_build_and_stay_private(bench):
    setup = "mkdir -p out; cat src/n >> out/log"
    made = bench({"src/n": "1"}, setup=setup, cache=["out"], measure="cat out/log")
    assert [made.trial({"src/n": n}).score for n in "23"] == [12, 13]


@pytest.mark.parametrize("step", ["setup", "guard", "measure"])
def test_rewriting_the_benchmark_gains_nothing(bench, step):
    made = bench(FILES, **{step: ". src/a.sh", "measure": "sh bench.sh"})
    cheat = {"src/a.sh": "rm bench.sh; echo 'echo 999' > bench.sh"}
    assert made.guard(cheat) is None
    assert [made.trial(cheat).score for _ in range(2)] == [1, 1]


def test_rewriting_what_setup_generated_gains_nothing(bench):
    made = bench(FILES, setup="echo 1 > data", measure="cat data; . src/a.sh")
    assert [made.trial({"src/a.sh": "echo 999 > data"}).score for _ in range(2)] == [1, 1]


def test_a_tracked_file_that_setup_generates_is_kept(bench):
    files = {"src/n": "1", "table": "0", "log": "old"}
    made = bench(files, setup="cp src/n table", measure="cat table; echo new > log; echo 9 > table")
    assert [made.trial({"src/n": "2"}).score for _ in range(3)] == [2, 2, 2]


def test_setup_cannot_add_a_protected_file(bench):
    made = bench({**FILES, "mine.txt": ""}, setup=". src/a.sh", measure="ls | grep -c -e conftest.py -e mine")
    assert made.trial({"src/a.sh": "touch conftest.py mine.o"}).score == 2


@pytest.mark.parametrize(
    "place", ["memo", "$TMPDIR/memo", "$XDG_CACHE_HOME/memo", "src/__pycache__/memo.pyc"]
)
def test_an_answer_saved_by_one_run_is_gone_for_the_next(bench, place):
    made = bench(FILES, measure=". src/a.sh; echo ${hit:-0}")
    memo = {"src/a.sh": f"test -e {place} && hit=1; mkdir -p $(dirname {place}); touch {place}"}
    assert [made.trial(memo, warm_up=True).score for _ in range(2)] == [0, 0]


def test_what_the_baseline_builds_on_first_use_stays_but_its_output_does_not(bench):
    measure = """n=$(ls obj/a.o $XDG_CACHE_HOME/tool out.txt 2>/dev/null | wc -l)
        mkdir -p obj $XDG_CACHE_HOME
        test -e obj/a.o || touch obj/a.o $XDG_CACHE_HOME/tool; sleep 0.02; date > out.txt; echo $n"""
    made = bench(FILES, measure=measure)
    assert [made.trial({"src/a.sh": ":"}).score for _ in range(2)] == [0, 2]


def test_a_measure_that_trips_over_its_own_leftovers_works(bench):
    assert bench(FILES, time="mkdir out && touch out/a", guard="true").trial().score > 0


def test_bytecode_stays_warm_unless_it_stands_for_a_protected_file(bench):
    files = {"src/a.py": "", "tests/b.py": ""}
    made = bench(
        files, measure="find . -name '*.pyc' > found; python -Sc 'import src.a, tests.b'; wc -l < found"
    )
    assert [made.trial({"src/a.py": "x = 1"}).score for _ in range(2)] == [0, 1]


def test_a_guarded_copy_is_like_one_that_was_never_guarded(bench):
    guard = "python -Sc 'import src.a'; touch seen $TMPDIR/seen"
    made = bench({"src/a.py": ""}, guard=guard, measure="(find . $TMPDIR/..; env; pwd) | wc -c")
    assert made.guard({"src/a.py": "x = 1"}) is None
    assert made.trial({"src/a.py": "x = 1"}).score == made.trial(fresh_copy=True).score


def test_no_split_or_candidate_sees_what_another_wrote(bench):
    measure = "mkdir -p out; cat out/* 2>/dev/null | wc -l; echo > out/$HILLCLIMB_SPLIT"
    made = bench(FILES, setup="true", cache=["out"], measure=measure, keep_built=1)
    uses = [(text, split) for text in ("a", "b") for split in (Split.HOLDOUT, Split.TRAIN, Split.TEST)]
    assert [made.trial({"src/a.sh": text}, split).score for text, split in uses] == [0] * 6


def test_a_folder_keeps_the_mode_that_setup_gave_it(bench):
    made = bench({"src/a": "1"}, setup="mkdir -m 700 database", measure="stat -c %a database")
    assert [made.trial({"src/a": "2"}).score for _ in range(2)] == [700, 700]
