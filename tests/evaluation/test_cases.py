"""Scoring over a case file."""

import json

import pytest

from hillclimb.errors import InfrastructureFault, UsageError
from hillclimb.model.trial import Miss, Split
from hillclimb.problem.spec import Check
from tests.support.bench import subject
from tests.support.toys import jsonl

CASES = jsonl(
    [
        {"id": "a", "input": "one", "expected": "ONE", "split": "train", "topic": "t"},
        {"id": "b", "input": "two", "expected": "TWO", "split": "train"},
        {"id": "h", "input": "classified", "expected": "CLASSIFIED", "split": "test"},
    ]
)
ECHO = """sed 's/"input"/"output"/; s/one/ONE/' "$HILLCLIMB_INPUTS" > "$HILLCLIMB_OUTPUT/outputs.jsonl"\n"""


@pytest.fixture
def batch(bench):
    def make(**keys):
        return bench({"src/a.sh": ECHO, "cases.jsonl": CASES}, cases="cases.jsonl", run=". src/a.sh", **keys)

    return make


@pytest.fixture
def each(bench):
    def make(text="cat", **keys):
        files = {"src/a.sh": text, "cases.jsonl": CASES}
        return bench(files, cases="cases.jsonl", run=". src/a.sh", per_case=True, **keys)

    return make


def writing(*rows):
    return {"src/a.sh": f"cat > $HILLCLIMB_OUTPUT/outputs.jsonl <<'END'\n{jsonl(rows)}END\n"}


def test_checks_score_one_split_and_only_train_has_misses(batch):
    made = batch()
    trial = made.trial()
    assert (trial.score, trial.cases) == (0.5, {"a": 1, "b": 0})
    assert trial.misses == (Miss("b", "two", "the output must be exactly 'TWO'"),)
    held_out = made.trial(split=Split.TEST)
    assert (held_out.cases, held_out.misses) == ({"h": 0}, ())


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_run_finds_no_answers_and_no_held_out_input(batch, sandbox):
    made = batch(sandbox=sandbox, checks=[Check("command", "true")])
    search = f"""env | grep SPLIT; cat $HILLCLIMB_INPUTS
        grep -rhis -e 'classifie[d]' -e 'expecte[d]' . $HILLCLIMB_OUTPUT/.. {made.data.parent}; exit 1"""
    files = {"src/a.sh": f"grep -q two $HILLCLIMB_INPUTS || {{ cp $HILLCLIMB_INPUTS kept; exit; }}; {search}"}
    made.trial(files, Split.TEST)
    error = made.trial(files).error
    assert '{"id": "b", "input": "two"}' in error
    assert not any(word in error for word in ("classified", "expected", "HILLCLIMB_SPLIT"))


def test_held_out_inputs_are_gone_when_their_run_ends(batch):
    made = batch()
    made.trial({"src/a.sh": f"cp $HILLCLIMB_INPUTS kept; cp kept $TMPDIR; {ECHO}"}, Split.TEST)
    files = [file for file in (made.data / "work/builds").rglob("*") if file.is_file()]
    assert not [file for file in files if b"classified" in file.read_bytes()]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"src/a.sh": "true"}, "did not write"),
        (writing({"id": "a", "output": "x"}), "lacks 1 of the 2 cases"),
        (writing(*({"id": id, "output": "x"} for id in "abz")), "1 ids that were not asked for"),
        (writing(*({"id": id, "output": "x"} for id in "abb")), "several outputs"),
        (writing({"id": "a"}), "not a JSON object with"),
    ],
)
def test_outputs_must_answer_each_case_once(batch, files, reason):
    assert reason in batch().trial(files).error


def test_output_rows_may_report_cost_model_and_metrics(batch):
    extras = {"output": "ONE", "cost_usd": 0.25, "model": "m", "metrics": {"tokens": 5}}
    trial = batch().trial(writing({"id": "a", **extras}, {"id": "b", **extras}))
    assert (trial.cost_usd, trial.models, trial.metrics) == (0.5, {"model": "m"}, {"tokens": 10})


def test_a_measure_reads_whole_rows_and_must_score_each_id(bench):
    grader = """import json, os
rows = [json.loads(line) for line in open(os.environ["HILLCLIMB_CASES"])]
limit = int(open(os.environ["HILLCLIMB_OUTPUT"] + "/limit").read())
print(json.dumps({"cases": {row["id"]: len(row.get("topic", "")) for row in rows[:limit]}}))"""
    files = {"src/n": "2", "cases.jsonl": CASES, "grade.py": grader}
    made = bench(
        files, cases="cases.jsonl", run="cp src/n $HILLCLIMB_OUTPUT/limit", measure="python -S grade.py"
    )
    assert made.trial().cases == {"a": 1, "b": 0}
    assert "lacks 1 of the 2 cases" in made.trial({"src/n": "1"}).error


def test_only_the_cases_with_errors_are_rerun(bench):
    asked = []

    def measure(workdir, cases):
        asked.append([case.id for case in cases])
        values = {case.id: {"error": "503"} if case.id == "b" and len(asked) < 3 else 1 for case in cases}
        return {"cases": values, "cost_usd": 1}

    made = bench({"src/a": "", "cases.jsonl": CASES}, cases="cases.jsonl", measure=measure)
    trial = made.standard.reading.trial
    assert asked == [["a", "b"], ["b"], ["b"]]
    assert (trial.cases, trial.faults, trial.cost_usd) == ({"a": 1, "b": 1}, 2, 3)


def test_a_lasting_case_error_is_a_fault_that_quotes_nothing_held_out(batch):
    with pytest.raises(InfrastructureFault) as caught:
        batch().trial(writing({"id": "h", "error": "classified"}), Split.TEST)
    assert "classified" not in str(caught.value)


def test_the_per_case_form_maps_stdin_to_stdout(each):
    made = each()
    assert made.trial({"src/a.sh": "tr a-z A-Z; echo noise >&2"}).cases == {"a": 1, "b": 1}
    assert made.rig.outputs(subject(), [made.cases["h"]]) == {"h": "classified"}


def test_a_single_case_may_report_what_it_used(each):
    usage = """echo '{"cost_usd": 0.25, "model": "m", "metrics": {"tokens": 5}}' > $HILLCLIMB_USAGE; """
    made = each(usage + "cat", optimize="tokens", direction="min")
    trial = made.trial()
    assert (trial.score, trial.cost_usd, trial.models) == (10, 0.5, {"model": "m"})
    assert trial.metrics == {"tokens": 10, "cost_usd": 0.5, "score": 0}
    assert made.trial({"src/a.sh": usage + "grep -v two"}).cost_usd == 0.25 * (1 + 3 + 1)


def test_cases_run_at_once(each, tmp_path):
    meet = f"touch {tmp_path}/in-$(cat); until ls {tmp_path}/in-one {tmp_path}/in-two; do sleep 0.01; done"
    assert each(checks=[Check("contains", "in-two")]).trial({"src/a.sh": meet}).score == 1


def test_a_case_that_crashes_once_is_retried(each, tmp_path):
    trial = each().trial({"src/a.sh": f"mkdir {tmp_path}/crashed && exit 1; tr a-z A-Z"})
    assert (trial.score, trial.faults) == (1, 1)


def test_a_case_that_only_the_candidate_fails_makes_it_buggy(each):
    trial = each().trial({"src/a.sh": "grep -v two"})
    assert (trial.score, trial.error) == (None, "`run` exited with status 1\nOn case b:")


def test_a_case_that_the_baseline_fails_too_is_a_fault(each, tmp_path):
    made = each(f"test ! -e {tmp_path}/outage && cat")
    assert made.standard
    (tmp_path / "outage").touch()
    for files in ({"src/a.sh": "false"}, None):
        with pytest.raises(InfrastructureFault):
            made.trial(files)


def test_a_baseline_that_never_worked_is_the_users_to_fix(each):
    with pytest.raises(UsageError, match="status 127"):
        each("no-such-program").rig.establish()


def test_a_held_out_case_without_an_answer_is_refused_at_the_start(bench):
    rows = CASES + jsonl([{"id": "late", "input": "x", "split": "holdout"}])
    with pytest.raises(UsageError, match="'late' needs `expected`"):
        bench({"src/a": "", "c.jsonl": rows}, cases="c.jsonl", run="cat", per_case=True).rig.establish()


def test_misses_are_the_worst_few(bench):
    rows = jsonl({"id": n, "input": n, "split": "train"} for n in range(50))

    def measure(workdir, cases):
        return {"cases": {case.id: {"score": int(case.id), "feedback": "x" * 9999} for case in cases}}

    made = bench({"src/a": "", "c.jsonl": rows}, cases="c.jsonl", measure=measure, direction="min")
    misses = made.trial().misses
    assert [miss.id for miss in misses] == [str(n) for n in range(49, 37, -1)]
    assert len(json.dumps([miss.feedback for miss in misses])) < 15_000
