import shutil

import pytest
from attrs import evolve

from hillclimb import agents
from hillclimb.model.calls import Operator, OperatorRequest, SandboxSettings
from hillclimb.problem.settings import AgentSettings


@pytest.fixture
def create(server):
    def create(name, **settings):
        agent = agents.create(name, AgentSettings(**settings))
        if hasattr(agent, "program") and not shutil.which(agent.program):
            pytest.skip(f"{agent.program} is not installed")
        return agent

    return create


@pytest.fixture
def task(tmp_path):
    """Makes a request on an empty workspace."""
    for name in ("work", "scratch", "records"):
        (tmp_path / name).mkdir()
    request = OperatorRequest(
        Operator.IMPROVE,
        "Make it better.",
        tmp_path / "work",
        timeout=200,
        sandbox=SandboxSettings(scratch=tmp_path / "scratch"),
        log=tmp_path / "records/agent.log",
        stop_file=tmp_path / "records/stop",
    )
    return lambda **changes: evolve(request, **changes)
