from pathlib import Path

import pytest

from hillclimb import agents
from hillclimb.problem.settings import AgentSettings
from hillclimb.testing.agents import AgentConformance
from hillclimb.testing.model_server import Answer, ModelServer

EDIT = {"hypothesis": "a higher rate helps.", "files": {"params.py": "RATE = 0.7\n"}}


def model(request):
    return Answer(EDIT if "The files are" in request.text else {"holds": True})


class TestChatAgent(AgentConformance):
    @pytest.fixture
    def agent(self, monkeypatch):
        with ModelServer(model) as server:
            monkeypatch.setenv("CHAT_URL", f"{server.url}/v1")
            yield agents.create(f"{Path(__file__).with_name('chat_agent.py')}:ChatAgent", AgentSettings())
