"""Whole searches with the real agent CLIs, against a scripted model on loopback."""

import shutil
import subprocess
import sys
import time

import pytest

import hillclimb
from hillclimb.engine import calls
from hillclimb.model import events
from hillclimb.testing.model_server import (
    Answer,
    CutStream,
    Hang,
    HttpError,
    Say,
    UsageLimit,
    Write,
)
from tests.support.parser_fixes import EXAMPLE, FIXES
from tests.support.sandboxes import BACKENDS, require
from tests.support.toys import ExtendLeader, cli_json, climb, committed, git, toy

PROGRAMS = {"claude-code": "claude", "codex": "codex"}
BETTER = [Write("src/a", "5\n"), Say("Hypothesis: five is more")]


@pytest.fixture(params=PROGRAMS)
def agent(request):
    if not shutil.which(PROGRAMS[request.param]):
        pytest.skip(f"{PROGRAMS[request.param]} is not installed")
    return request.param


@pytest.mark.parametrize("sandbox", BACKENDS)
def test_a_real_cli_speeds_up_the_parser_example(tmp_path, server, agent, sandbox):
    require(sandbox)
    root = committed(shutil.copytree(EXAMPLE, tmp_path / "parser"))
    edits = [*(Write(fix.path, fix.text()) for fix in FIXES.values()), Say("Hypothesis: no quadratic steps")]
    server.script = lambda request: (
        Answer({"reason": "Real.", "games_measure": False}) if request.schema else edits
    )

    summary = cli_json("run", root, "--agent", agent, "--attempts", 1, "--sandbox", sandbox)

    assert (summary["verdict"], summary["sandbox"], summary["gain"]["low"] > 0) == ("improved", sandbox, True)
    result = hillclimb.load()
    call = result.state.spent.calls[0].result
    assert result.best.hypothesis == "no quadratic steps" and call.tokens.output > 0 and call.model
    git(root, "apply", summary["patch"])
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=root, check=True, capture_output=True)
    stored = [path.read_bytes() for path in result.folder.path.rglob("*") if path.is_file()]
    assert not any(server.requests[0].key.encode() in content for content in stored)


def test_a_401_stops_the_search_at_once(tmp_path, server, agent):
    server.script = [HttpError(401)]
    summary = cli_json("run", toy(tmp_path), "--agent", agent, exits=2)
    assert (summary["stop_reason"], summary["attempts"]) == ("blocked", 0)
    assert len(hillclimb.load().state.spent.calls) == 1


@pytest.mark.parametrize(
    "fault", [HttpError(429, {"retry-after": "0"}), CutStream(), Hang()], ids=["429", "cut", "silent"]
)
def test_a_passing_fault_is_not_charged_to_the_candidate(tmp_path, server, agent, fault, monkeypatch):
    monkeypatch.setattr(calls, "RETRY_SECONDS", (0.01,))
    server.script = [fault]

    def recover(event):
        if isinstance(event, events.Called):
            server.script = lambda request: BETTER

    settings = {"keep.spot_check": False, "agent.timeout": 8 if isinstance(fault, Hang) else 200}
    result = climb(toy(tmp_path), agent, 1, on_event=recover, settings=settings)
    assert [call.result.failure for call in result.state.spent.calls] == ["transient", None]
    assert (result.best.id, result.summary()["attempts"]) == ("c001", 1)


def test_a_usage_limit_parks_the_search_and_costs_no_attempt(tmp_path, server, agent, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-subscription-token")
    resets_at = int(time.time()) + 3600
    server.script = [UsageLimit(resets_at)]
    parked = []

    def stop(event):
        if isinstance(event, events.Parked):
            parked.append(event)
            hillclimb.load().stop()

    climb(toy(tmp_path), agent, 1, on_event=stop, settings={"keep.spot_check": False})
    server.script = lambda request: BETTER
    result = hillclimb.resume(policy=ExtendLeader())
    assert [event.on for event in parked] == ["usage_limit"] and parked[0].until >= resets_at
    assert (result.best.id, result.summary()["attempts"]) == ("c001", 1)
