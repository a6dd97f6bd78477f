"""What every agent must do. Subclass `AgentConformance` and supply the fixture `agent`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from attrs import evolve

from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult
from hillclimb.protocols import Agent, PricedAgent, RecoverableAgent

SOURCE = "RATE = 0.5\nSTEPS = 10\n"
SCHEMA = {"type": "object", "properties": {"holds": {"type": "boolean"}}, "required": ["holds"]}


class AgentConformance:
    """Asked to edit, the agent must change `params.py`. For a model, script a `ModelServer` to do so."""

    @pytest.fixture
    def agent(self) -> Agent:
        raise NotImplementedError("Supply a fixture named `agent`.")

    @pytest.fixture
    def call(self, tmp_path: Path) -> OperatorRequest:
        return _request(tmp_path / "call")

    def test_it_is_an_agent_with_a_name(self, agent: Agent) -> None:
        assert isinstance(agent, Agent)
        assert isinstance(agent.name, str) and agent.name

    def test_an_edit_changes_only_its_scope_and_is_accounted_for(
        self, agent: Agent, call: OperatorRequest
    ) -> None:
        result = agent.invoke(call)
        _check_edit(call, result)
        if isinstance(agent, PricedAgent) and agent.knows_cost(call.model):
            assert result.cost_usd is not None
        if isinstance(agent, RecoverableAgent):
            assert agent.recover(call) == result

    def test_one_object_serves_the_other_operators_at_once(self, agent: Agent, tmp_path: Path) -> None:
        other = {"params.py": b"RATE = 0.1\nSTEPS = 40\n"}
        calls = [
            evolve(_request(tmp_path / operator), operator=operator, inspirations=(other,))
            for operator in (Operator.DRAFT, Operator.DEBUG, Operator.ENSEMBLE)
        ]
        with ThreadPoolExecutor() as threads:
            for call, result in zip(calls, threads.map(agent.invoke, calls), strict=True):
                _check_edit(call, result)

    def test_a_question_edits_nothing_and_gets_a_fitting_answer_or_none(
        self, agent: Agent, call: OperatorRequest
    ) -> None:
        result = agent.invoke(evolve(call, operator=Operator.ASK, prompt="Is RATE below 1?", schema=SCHEMA))
        _check_result(result)
        assert result.answer is None or isinstance(result.answer["holds"], bool)
        assert _files(call) == {"params.py": SOURCE, "frozen.py": SOURCE}

    def test_a_stopped_call_finishes_or_says_that_it_was_cancelled(
        self, agent: Agent, call: OperatorRequest
    ) -> None:
        assert call.stop_file
        call.stop_file.touch()
        result = agent.invoke(call)
        _check_result(result)
        assert result.failure in (None, Failure.CANCELLED)

    def test_a_call_that_never_began_is_not_recovered(self, agent: Agent, call: OperatorRequest) -> None:
        assert not isinstance(agent, RecoverableAgent) or agent.recover(call) is None


def _request(folder: Path) -> OperatorRequest:
    workdir = folder / "work"
    workdir.mkdir(parents=True)
    (folder / "scratch").mkdir()
    for name in ("params.py", "frozen.py"):
        (workdir / name).write_text(SOURCE)
    request = OperatorRequest(
        Operator.IMPROVE,
        "Change a number in params.py.",
        workdir,
        timeout=200,
        editable=("params.py",),
        log=folder / "agent.log",
        stop_file=folder / "stop",
    )
    return evolve(request, sandbox=evolve(request.sandbox, scratch=folder / "scratch"))


def _files(call: OperatorRequest) -> dict[str, str]:
    return {path.name: path.read_text() if path.is_file() else "" for path in call.workdir.iterdir()}


def _check_result(result: OperatorResult) -> None:
    assert result.ok == (result.failure is None), "A failure must be classified, and a success has none."
    assert result.ok or result.summary, "A failure must say why."
    assert result.cost_usd is None or result.cost_usd >= 0


def _check_edit(call: OperatorRequest, result: OperatorResult) -> None:
    _check_result(result)
    assert result.ok, result.summary
    files = _files(call)
    assert files.pop("params.py") != SOURCE
    assert files == {"frozen.py": SOURCE}, "Nothing else may be changed or left in the workspace."
