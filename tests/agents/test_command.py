import json
from pathlib import Path

import pytest
from attrs import evolve

from hillclimb import agents
from hillclimb.errors import UsageError
from hillclimb.model.calls import Failure, Operator
from hillclimb.problem.settings import AgentSettings
from tests.support.sandboxes import require

SCHEMA = {"type": "object", "properties": {"holds": {"type": "boolean"}}, "required": ["holds"]}


def command(line, **settings):
    return agents.create("command", AgentSettings(command=line, **settings))


def test_it_gets_the_prompt_and_its_variables(task):
    agent = command('cat; echo " $HILLCLIMB_OPERATOR $HILLCLIMB_SEED $HILLCLIMB_MODEL"')
    result = agent.invoke(task(seed=0, model="m"))
    assert (result.ok, result.summary, result.cost_usd) == (True, "Make it better. improve 0 m", None)


def test_a_question_comes_with_its_schema_and_attachments(task):
    line = (
        """echo "$HILLCLIMB_SCHEMA$HILLCLIMB_ATTACHMENTS" > seen; echo '{"holds": false}\n{"cost_usd": 1}'"""
    )
    request = task(
        operator=Operator.ASK, schema=SCHEMA, attachments=(task().workdir / "A.png", Path("B.png"))
    )
    result = command(line).invoke(request)
    assert (result.answer, result.cost_usd) == ({"holds": False}, 1)
    assert (request.workdir / "seen").read_text() == f"{json.dumps(SCHEMA)}A.png\nB.png\n"


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ('{"cost_usd": 0.25, "model": "m", "summary": "Short."}', (0.25, "m", "Short.")),
        ('{"cost_usd": 0}', (0.0, None, "Long.")),
        ('{"cost_usd": -1, "model": 3}', (None, None, "Long.")),
        ('{"cost_usd": NaN}', (None, None, "Long.")),
        ('{"other": 1}', (None, None, 'Long.\n{"other": 1}')),
    ],
)
def test_a_last_line_of_json_reports_on_the_call(task, report, expected):
    result = command(f"echo Long.; echo '{report}'").invoke(task())
    assert (result.cost_usd, result.model, result.summary) == expected


@pytest.mark.parametrize(
    ("line", "failure", "words"),
    [
        ("echo busy >&2; exit 75", Failure.TRANSIENT, "busy"),
        ("exit 3", Failure.ERROR, "exited with 3"),
        ("no-such-program", Failure.AUTH, "no-such-program"),
        ("sleep 600", Failure.TIMEOUT, "agent.timeout"),
    ],
)
def test_failures_are_classified_and_recovered_alike(task, line, failure, words):
    request = task(timeout=0.2 if failure == Failure.TIMEOUT else 200)
    result = command(line).invoke(request)
    assert result.failure == failure and words in result.summary
    assert command(line).recover(request) == result


def test_only_named_secrets_are_passed_and_none_is_shown(task, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "passed-secret")
    monkeypatch.setenv("DEPLOY_TOKEN", "withheld-secret")
    agent = command(r'printf "\033[2J[$MY_API_KEY|$DEPLOY_TOKEN]"', env=("MY_API_KEY",))
    assert agent.invoke(task()).summary == "[***|]"


def test_it_knows_its_cost_only_if_the_user_says_so():
    assert not command("true").knows_cost(None)
    assert command("true", reports_cost=True).knows_cost(None)


def test_it_needs_a_command():
    with pytest.raises(UsageError, match=r"agent\.command"):
        command(None)


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_files_that_it_names_are_readable_in_the_sandbox_unless_hidden(backend, task, tmp_path):
    require(backend)
    project, hidden = tmp_path / "project", tmp_path / "hidden"
    files = [tmp_path / "my agent.sh", project / "agent.sh", hidden / "cases.sh"]
    for path in files:
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"echo ran {path.stem}")
    sandbox = evolve(task().sandbox, backend=backend, project=project, hidden=(hidden,))
    request = task(sandbox=sandbox)
    result = command(f"sh '{files[0]}'; sh {files[1]}; sh {files[2]}; true").invoke(request)
    assert result.summary == "ran my agent\nran agent"
    assert not list(request.workdir.iterdir())
