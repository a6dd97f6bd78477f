import pytest

from hillclimb.agents import AGENTS
from hillclimb.testing.agents import AgentConformance
from hillclimb.testing.model_server import Answer, Say, Write

COMMAND = """if [ "$HILLCLIMB_OPERATOR" = ask ]; then echo '{"holds": true}'; else echo X=1 > params.py; fi"""


def model(request):
    return Answer({"holds": True}) if request.schema else [Write("params.py", "RATE = 0.7\n"), Say("Done.")]


class TestEveryBuiltInAgent(AgentConformance):
    @pytest.fixture(params=AGENTS)
    def agent(self, request, create, server):
        server.script = model
        return create(request.param, command=COMMAND)
