import pytest

from hillclimb import agents
from hillclimb.errors import UsageError
from hillclimb.problem.settings import AgentSettings


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("codex", ("codex", None)),
        ("codex:gpt-x", ("codex", "gpt-x")),
        ("pi:ollama/qwen3:8b", ("pi", "ollama/qwen3:8b")),
        ("pi:Big", ("pi", "Big")),
        ("plugin:sonnet", ("plugin", "sonnet")),
        ("pkg.mod:Class", ("pkg.mod:Class", None)),
        ("mod:Class:m", ("mod:Class", "m")),
        ("dir/file.py:Class:qwen3:8b", ("dir/file.py:Class", "qwen3:8b")),
    ],
)
def test_a_spec_splits_into_name_and_model(spec, expected):
    assert agents.split_spec(spec) == expected


def test_installed_agents_are_those_on_path_in_order_of_preference(tmp_path, monkeypatch):
    for program in ("pi", "codex"):
        (tmp_path / program).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert agents.installed() == ["codex", "pi"]
    assert not agents.checkup("claude-code").installed
    assert "npm install" in agents.checkup("claude-code").remedy
    assert agents.checkup("dummy").installed and agents.checkup("command").installed


@pytest.mark.parametrize(
    ("name", "words"),
    [("claud", "Unknown agent"), ("random:Random", "not an agent"), ("uuid:UUID", "must take no argument")],
)
def test_what_is_no_agent_is_refused(name, words):
    with pytest.raises(UsageError, match=words):
        agents.create(name, AgentSettings())
