import json
import shutil
import subprocess

import pytest

import hillclimb
from hillclimb.problem.cases import read_cases
from hillclimb.testing.model_server import Answer, Say, Shell, Write
from tests.support.desk import GENERAL_RULE, POLITE, PROMPT, desk, drafts_from, fair, write_logs
from tests.support.toys import COMMAND, cli, cli_json, committed, wait_for

TARGET = "0.9375"


def model(request):
    if request.schema is None:
        # Whatever the workspace holds ends up in the request log.
        read_all = Shell("grep -r '' . --exclude-dir=.git; git log -p")
        return [read_all, Write("prompt.txt", PROMPT + GENERAL_RULE), Say("Hypothesis: bills go to billing.")]
    if "cases" in request.schema["properties"]:
        return Answer(drafts_from(request.text))
    return Answer(fair(request.text, request.schema))


@pytest.fixture
def server(server):
    if not shutil.which("claude"):
        pytest.skip("claude is not installed")
    server.script = model
    return server


def approved_search(root, server):
    calls = len(server.requests)
    argv = [*COMMAND, "run", "--approve", "--attempts", "3", "--json"]
    with subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE) as engine:
        try:
            wait_for(lambda: any(row["parked_on"] == "approval" for row in hillclimb.listing()), 200)
            assert all(request.schema for request in server.requests[calls:])
            cli("approve")
            return json.loads(engine.communicate(timeout=200)[0])
        finally:
            engine.terminate()


def test_a_prompt_goes_from_raw_logs_to_a_standing_check_with_claude_as_proposer_and_judge(tmp_path, server):
    team = f'target = {TARGET}\nsearch.agents = ["claude-code"]\njudge.agents = ["claude-code:haiku"]'
    root = desk(tmp_path / "desk", checks=[{"type": "contains"}, POLITE], more=team)
    write_logs(root / "logs", 120)

    assert cli_json("cases", "mine", "logs", "--count", 150, cwd=root)["cost_usd"] > 0
    cli("cases", "mine", "--accept", cwd=root)
    marked = "--should-pass", "Thanks, billing will call.", "--should-fail", "Go away."
    cli("cases", "add", "--input", "Resend the invoice", "--expected", "billing", *marked, cwd=root)
    found = cli_json("cases", "validate", "--repeat", 1, cwd=root)
    assert (found["cases"], found["agreement"], found["flips"]) == (121, 1.0, [])

    summary = approved_search(committed(root), server)
    assert (summary["verdict"], summary["stop_reason"], summary["spot_checked"]) == (
        "improved",
        "target",
        True,
    )
    assert summary["gain"]["low"] > 0
    assert cli_json("check", cwd=root, exits=1)["verdict"] == "regressed"
    cli("apply", cwd=root)
    assert GENERAL_RULE in (root / "prompt.txt").read_text()
    assert cli_json("check", cwd=root)["verdict"] == "holds"

    to_proposers = "\n".join(request.text for request in server.requests if request.schema is None)
    assert "outputs.jsonl" in to_proposers
    cases = read_cases(root / "cases.jsonl")
    assert cases.sizes.keys() == {"train", "test", "holdout"}
    assert {case.split for case in cases.cases if case.input in to_proposers or case.id in to_proposers} == {
        "train"
    }
    today = f"{hillclimb.load().state.calibration.score:.10g}"[:5]
    assert today in to_proposers
    to_judges = [request for request in server.requests if request.schema]
    assert {key for request in to_judges for key in request.schema["properties"]} >= {
        "holds",
        "games_measure",
    }
    assert not any(figure in request.text for request in to_judges for figure in (TARGET, today))


def test_dummy_climbs_the_rules_example_offline(tmp_path):
    (root,) = hillclimb.init(tmp_path / "rules", example="rules")
    assert len(read_cases(root / "cases.jsonl").cases) == 569
    result = hillclimb.run(root, agent="dummy", policy="greedy", seed=1, budget=hillclimb.Budget(attempts=25))
    assert (result.verdict, result.summary()["method"]) == ("improved", "the holdout, 146 cases")
