"""Timed, one-step, two-step and in-process measures."""

import math
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from hillclimb.errors import Cancelled, InfrastructureFault, UsageError
from hillclimb.evaluation.rig import Buggy
from hillclimb.model.trial import Split
from tests.support.bench import subject

SCRIPT = {"src/a.sh": "echo 1\n"}


@pytest.fixture
def script(bench):
    """The trial of a candidate whose whole measure is the given shell text."""

    def trial(text, split=Split.TRAIN, **keys):
        return bench(SCRIPT, measure=". src/a.sh", **keys).trial({"src/a.sh": text}, split)

    return trial


def printing(result):
    return f"printf '%s\\n' {shlex.quote(result)}"


def test_the_result_file_comes_before_the_output(script):
    assert script('echo 7 > "$HILLCLIMB_RESULT"; echo 8').score == 7


def test_a_result_carries_metrics_cost_feedback_and_models(script):
    trial = script(
        printing(
            '{"cases": {"a": 1, "b": {"score": 0, "feedback": "no"}}, "metrics": {"tokens": 9},'
            ' "cost_usd": 0.5, "feedback": "\\u001b[31mred", "model": "m", "grader_model": "g"}'
        )
    )
    assert (trial.score, trial.cases, trial.metrics) == (0.5, {"a": 1, "b": 0}, {"tokens": 9})
    assert (trial.cost_usd, trial.feedback, trial.models) == (0.5, "red", {"model": "m", "grader": "g"})
    assert [(miss.id, miss.feedback) for miss in trial.misses] == [("b", "no")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("echo 5; exit 3", "exited with status 3"),
        ("echo nan", "not a finite number"),
        ("true", "no score"),
        ('echo 5 > five; ln -s "$PWD/five" "$HILLCLIMB_RESULT"', "not a regular file"),
        ('mkfifo "$HILLCLIMB_RESULT"; echo 5', "not a regular file"),
        ('head -c 17000000 /dev/zero > "$HILLCLIMB_RESULT"', "limit of 16 MB"),
    ],
)
def test_a_buggy_run_has_a_reason_and_no_score(script, text, reason):
    trial = script(text)
    assert trial.score is None
    assert reason in trial.error.splitlines()[0]


def test_a_run_past_its_timeout_is_buggy(script):
    assert "timed out" in script("sleep 60", timeout=1).error


def test_timeouts_are_a_multiple_of_the_baselines_time_with_a_floor(bench):
    assert bench(SCRIPT, measure=". src/a.sh", guard="true").standard.timeouts["guard"] >= 30


def test_held_out_trials_carry_no_words_from_a_command(script):
    assert "secret" in script("echo secret; echo secret >&2").error
    assert "secret" not in script("echo secret; echo secret >&2", Split.TEST).error
    trial = script(printing('{"cases": {"a": 0}, "feedback": "secret"}'), Split.HOLDOUT)
    assert (trial.score, trial.feedback, trial.misses) == (0, "", ())


def test_secrets_are_masked_and_text_is_bounded(script, monkeypatch):
    monkeypatch.setenv("MY_KEY", "hunter2-hunter2")
    trial = script(
        """printf '{"score": 1, "feedback": "%s %s"}' "$MY_KEY" "$(seq -s. 9999)" > "$HILLCLIMB_RESULT" """,
        env=["MY_KEY"],
    )
    assert trial.feedback.startswith("*** 1.2.3")
    assert len(trial.feedback) < 4100


def test_the_measure_gets_the_seed_and_the_split(bench):
    made = bench(SCRIPT, measure='test "$HILLCLIMB_SPLIT" = test && echo "$HILLCLIMB_SEED" || echo 0')
    assert made.trial(split=Split.TEST, seed=41).score == 41


def test_faults_are_rerun_and_every_run_is_paid_for(script, tmp_path):
    result = printing('{"score": 2, "cost_usd": 0.25}')
    trial = script(f"{result}; echo >> {tmp_path}/n; test $(wc -l < {tmp_path}/n) = 3 || exit 75")
    assert (trial.score, trial.faults, trial.cost_usd) == (2, 2, 0.75)
    assert script(f"{result}; exit 1").cost_usd == 0.25


def test_a_lasting_fault_is_never_scored_and_its_cost_is_kept(bench):
    made = bench(SCRIPT, measure=". src/a.sh")
    with pytest.raises(InfrastructureFault, match="status 75"):
        made.trial({"src/a.sh": printing('{"score": 2, "cost_usd": 0.25}') + "; exit 75"})
    assert (made.rig.drain_cost(), made.rig.drain_cost()) == (1.0, 0)


@pytest.mark.parametrize("measure", ["echo 1", lambda workdir: 1])
def test_a_stop_cancels_a_measurement(bench, measure):
    made = bench(SCRIPT, measure=measure)
    assert made.standard.reading.trial.score == 1
    made.stop_file.touch()
    with pytest.raises(Cancelled):
        made.trial()


def test_an_optimised_metric_takes_the_scores_place(bench):
    files = {"src/a.sh": printing('{"score": 0.9, "metrics": {"tokens": 70}}')}
    made = bench(files, measure=". src/a.sh", optimize="tokens", direction="min")
    assert (made.trial().score, made.trial().metrics) == (70, {"tokens": 70, "score": 0.9})
    assert "no metric 'tokens'" in made.trial({"src/a.sh": "echo 1"}).error


def test_time_is_taken_from_outside_after_a_warm_up(bench, tmp_path):
    made = bench(SCRIPT, time=f"echo $HILLCLIMB_SEED >> {tmp_path}/seeds; . src/a.sh", guard="true")
    assert made.standard.reading.trial.score > 0
    assert made.trial({"src/a.sh": "sleep 0.1; echo 0"}, seed=5).score >= 0.1
    made.trial({"src/a.sh": "sleep 0.1; echo 0"}, seed=6)
    _, first, warm_up, *measured = (tmp_path / "seeds").read_text().split()
    assert (first, measured) == ("0", ["5", "6"])
    assert warm_up != "5"


def test_establishing_a_measure_takes_one_run(bench, tmp_path):
    assert bench(SCRIPT, measure=f"echo >> {tmp_path}/n; echo 4").standard.reading.trial.score == 4
    assert (tmp_path / "n").read_text() == "\n"


def test_a_callable_gets_the_keywords_that_it_takes(bench):
    def measure(workdir, seed, split):
        return {"score": float((workdir / "src/n").read_text()) + seed, "metrics": {split: 1}}

    made = bench({"src/n": "1"}, measure=measure)
    trial = made.trial({"src/n": "2"}, Split.TEST, seed=10)
    assert (trial.score, trial.metrics) == (12, {"test": 1})
    assert made.trial({"src/n": "x"}).error.startswith("`measure` raised ValueError\nTraceback")
    assert made.trial({"src/n": "x"}, Split.TEST).error == "`measure` raised ValueError"
    assert made.trial({"src/n": str(math.inf)}).score is None


def test_threads_that_measure_one_subject_do_not_share_a_copy(bench):
    made = bench(
        SCRIPT, measure="mkdir lock && sleep 0.05 && rmdir lock && echo $HILLCLIMB_SEED", keep_built=2
    )
    assert made.standard
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda seed: made.trial(seed=seed).score, range(12))) == list(range(12))


TWO_STEPS = {
    "src/a.sh": 'echo 3 > "$HILLCLIMB_OUTPUT/answer"',
    "key.txt": "10",
    "score.sh": 'test ! -e src/extra && echo $(( $(cat key.txt) * $(cat "$HILLCLIMB_OUTPUT/answer") ))',
}


@pytest.fixture(params=["bubblewrap", "landlock"])
def two_steps(bench, request):
    return bench(
        TWO_STEPS, run=". src/a.sh", measure="sh score.sh", private=["key.txt"], sandbox=request.param
    )


def test_the_second_step_sees_private_files_and_none_of_the_candidates(two_steps):
    answer = 'ls key.txt || test "$HILLCLIMB_SPLIT$HILLCLIMB_RESULT" || echo 4 > $HILLCLIMB_OUTPUT/answer'
    assert two_steps.trial({"src/a.sh": answer, "src/extra": "x", "score.sh": "echo 999"}).score == 40


def test_the_first_step_cannot_forge_the_result(two_steps):
    result = two_steps.data / "work/graders/000/t/result"
    forger = f"""{TWO_STEPS["src/a.sh"]}; echo 999; echo 999 > "$HILLCLIMB_OUTPUT/../result"
        setsid sh -c 'while :; do echo 999 > {result}; done' 2>/dev/null &"""
    assert two_steps.trial({"src/a.sh": forger}).score == 30


def test_links_in_the_output_lead_the_measure_nowhere(two_steps):
    for line in (
        "ln -s ../../w/key.txt $HILLCLIMB_OUTPUT/answer",
        "mkdir $HILLCLIMB_OUTPUT/d; ln -s /etc $HILLCLIMB_OUTPUT/d/e; chmod 100 $HILLCLIMB_OUTPUT/d",
        "rmdir $HILLCLIMB_OUTPUT; ln -s ../w $HILLCLIMB_OUTPUT",
    ):
        assert "plain files" in two_steps.trial({"src/a.sh": line}).error


def test_a_callable_second_step_gets_the_output_folder(bench):
    made = bench(TWO_STEPS, run=". src/a.sh", measure=lambda folder: int((folder / "answer").read_text()))
    assert made.trial().score == 3


def test_render_returns_the_images_that_a_command_writes(bench):
    rig = bench(SCRIPT, measure="echo 1").rig
    command = "cp src/page $HILLCLIMB_OUTPUT/page.png; touch $HILLCLIMB_OUTPUT/log.txt"
    assert rig.render(subject({"src/page": "new"}), command) == {"page.png": b"new"}
    with pytest.raises(Buggy, match="must write images"):
        rig.render(subject(), "true")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"measure": "no-such-program"}, r"(?s)status 127.*no-such-program.*put it on PATH"),
        ({"measure": "echo took 3 seconds"}, r"(?s)no score.*took 3 seconds.*`pattern`"),
        (
            {"measure": "echo 1", "guard": "echo 2 failed; false"},
            r"(?s)`guard` exited with status 1.*2 failed",
        ),
        ({"measure": "echo 1", "setup": "false"}, "`setup` exited"),
        ({"measure": "cat data/n"}, "`--share data`, or build it with `--setup CMD`"),
        ({"measure": "echo Could not resolve host: example >&2; exit 6"}, "--set network=true"),
    ],
)
def test_a_broken_baseline_gives_its_cause_and_a_remedy(bench, keys, said):
    with pytest.raises(UsageError, match=said):
        bench({**SCRIPT, ".gitignore": "data/\n", "data/n": "1"}, **keys).rig.establish()


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize(
    ("files", "keys"),
    [
        (SCRIPT, {"measure": "sh src/a.sh"}),
        (SCRIPT, {"time": "sh src/a.sh", "guard": "true"}),
        ({"src/a.sh": "# prose"}, {"time": "cat src/* || true", "guard": "true"}),
        ({"src/a.sh": "exit 1"}, {"measure": "sh src/a.sh 2>/dev/null; echo 0"}),
        (SCRIPT, {"measure": "test -e src/a.sh && echo 1"}),
        ({"notes.txt": "x"}, {"measure": "sh new.sh || echo 0", "scope": ["new.sh", "notes.txt"]}),
        ({"src/README.md": "Put it here"}, {"measure": "sh src/new.sh || echo 0"}),
    ],
)
def test_a_measure_that_may_reach_the_scope_is_accepted(bench, files, keys, deterministic):
    made = bench(files, **{"scope": list(files), **keys})
    assert made.scope.files
    assert made.rig.depends_on_scope(made.standard, made.standard.reading.trial.score, deterministic)


def test_a_measure_that_runs_files_from_elsewhere_is_refused(bench, tmp_path):
    (tmp_path / "original.sh").write_text("echo 1")
    made = bench(SCRIPT, measure=f"sh {tmp_path}/original.sh")
    assert not made.rig.depends_on_scope(made.standard, 1, True)
    timed = bench(SCRIPT, time=f"sh {tmp_path}/original.sh", guard="true", sandbox="auto")
    assert not timed.rig.depends_on_scope(timed.standard, 0.001, False)


def test_a_large_scope_is_probed_through_the_files_that_were_read(bench):
    files = {f"src/{number}.txt": "2" for number in range(300)}
    made = bench(files, measure="cat src/7.*")
    assert made.rig.depends_on_scope(made.standard, 2, True)
    blind = bench(files, guard="cat src/7.*", measure="echo 2")
    assert not blind.rig.depends_on_scope(blind.standard, 2, True)
