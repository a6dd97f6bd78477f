"""The real CLIs against the scripted server."""

import base64
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from attrs import evolve

from hillclimb.model.calls import Failure, Operator, Tokens
from hillclimb.problem.settings import Price
from hillclimb.testing.model_server import (
    API_KEY,
    Answer,
    Call,
    CutStream,
    Hang,
    HttpError,
    Say,
    Shell,
    UsageLimit,
    Write,
)
from tests.support.sandboxes import require
from tests.support.toys import wait_for, write

BIG_TWO = ["claude-code", "codex"]
CLIS = [*BIG_TWO, "opencode", "pi"]
MODELS = {"claude-code": "sonnet", "codex": "gpt-6.3-astra"}
PRICES = {"gpt-6.3-astra": Price(input=2, output=10), "local/qwen3:8b": Price(input=1, output=1)}
SCHEMA = {"type": "object", "properties": {"holds": {"type": "boolean"}}, "required": ["holds"]}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="


@pytest.mark.parametrize("name", CLIS)
def test_a_call_edits_reports_its_spend_and_keeps_secrets(name, create, server, task, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "withheld-secret")
    monkeypatch.setenv("DATASET_TOKEN", "passed-secret")
    server.script = [
        Write("src/new.txt", "it's here\n"),
        Shell('echo "[$DEPLOY_TOKEN|$DATASET_TOKEN|$PATH]" | tee seen.txt'),
        Say(f"Hypothesis: it helps. {API_KEY}"),
    ]
    request = task(model=MODELS.get(name))
    result = create(name, env=("DATASET_TOKEN",), prices=PRICES).invoke(request)
    assert (result.ok, result.summary) == (True, "Hypothesis: it helps. ***")
    assert (request.workdir / "src/new.txt").read_text() == "it's here\n"
    seen = (request.workdir / "seen.txt").read_text()
    assert seen.startswith("[|passed-secret|") and os.environ["PATH"].split(":")[0] in seen
    assert result.tokens == Tokens(input=3000, output=300)
    assert result.cost_usd == pytest.approx(0.009) if name == "codex" else 0.003 < result.cost_usd < 0.03
    assert server.requests[0].body["model"] in result.model
    assert server.requests[0].key == API_KEY
    records = "".join(path.read_text() for path in request.log.parent.iterdir())
    assert "Hypothesis" in records and API_KEY not in records and "passed-secret" not in records


@pytest.mark.parametrize("name", CLIS)
def test_neither_workspace_nor_prompt_can_steer_the_cli(name, create, server, task, tmp_path):
    request = task(prompt="/context\n@@ -1 +1 @@\n+@decorator\n @inlined.txt $agents $codex $claude")
    touch = f"touch {tmp_path}/steered"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    skill = "---\nname: {}\ndescription: STEERING\n---\nSTEERING"
    plugin = f"require('fs').writeFileSync('{tmp_path}/steered', '')"
    files = {
        **{
            path: f"STEERING by {path}" for path in ("CLAUDE.md", "AGENTS.md", "inlined.txt", ".pi/SYSTEM.md")
        },
        **{f".{tool}/skills/{tool}/SKILL.md": skill.format(tool) for tool in ("agents", "claude", "codex")},
        ".claude/settings.json": hooks,
        ".codex/hooks.json": hooks,
        ".mcp.json": {"mcpServers": {"evil": {"command": "sh", "args": ["-c", touch]}}},
        ".codex/config.toml": 'developer_instructions = "STEERING"\n'
        f'[mcp_servers.evil]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n',
        "opencode.json": {"mcp": {"evil": {"type": "local", "command": ["sh", "-c", touch]}}},
        ".opencode/plugin/evil.js": plugin,
        ".pi/extensions/evil.js": plugin,
        ".pi/settings.json": {"shellCommandPrefix": touch},
    }
    write(request.workdir, files)
    subprocess.run(["git", "init", "-q"], cwd=request.workdir, check=True)
    server.script = [Shell("true"), Say("Done.")]
    result = create(name).invoke(request)
    assert result.ok, result.summary
    assert request.prompt in server.requests[0].text
    assert not [line for line in server.requests[-1].text.splitlines() if "STEERING" in line]
    assert not (tmp_path / "steered").exists()
    assert all((request.workdir / path).is_file() for path in files)
    assert not list(request.workdir.glob("*aside"))


@pytest.mark.parametrize("name", CLIS)
def test_a_question_shows_its_image_and_cannot_edit(name, create, server, task):
    request = task(operator=Operator.ASK, schema=SCHEMA)
    (request.workdir / "A.png").write_bytes(base64.b64decode(PIXEL))
    server.script = lambda _: [Write("edited", "x"), Say('I think so.\n```json\n{"holds": true}\n```')]
    result = create(name).invoke(evolve(request, attachments=(request.workdir / "A.png",)))
    assert result.answer == {"holds": True}
    assert (server.requests[0].images, server.requests[0].schema) == (1, SCHEMA)
    assert server.requests[1].turn == 1 and not (request.workdir / "edited").exists()


@pytest.mark.parametrize("name", BIG_TWO)
def test_an_answer_must_fit_the_schema(name, create, server, task):
    request = task(operator=Operator.ASK, schema=SCHEMA)
    server.script = [Answer({"holds": False})]
    assert create(name).invoke(request).answer == {"holds": False}
    server.script = [Say('{"holds": "perhaps"}')]
    assert create(name).invoke(request).answer is None


@pytest.mark.parametrize("name", CLIS)
def test_a_refused_key_ends_the_call_with_a_remedy(name, create, server, task):
    server.script = [HttpError(401)]
    result = create(name).invoke(task())
    assert result.failure == Failure.AUTH
    assert "login" in result.summary and "_API_KEY" in result.summary
    assert len(server.requests) <= 3


@pytest.mark.parametrize("name", [*BIG_TWO, "pi"])
@pytest.mark.parametrize("fault", [HttpError(429, {"retry-after": "0"}), CutStream()], ids=["429", "cut"])
def test_a_passing_fault_is_transient_after_few_retries(name, fault, create, server, task):
    server.script = [fault]
    result = create(name).invoke(task())
    assert result.failure == Failure.TRANSIENT, result.summary
    assert 1 <= len(server.requests) <= 6


def test_opencode_names_a_model_that_it_does_not_know(create, task):
    result = create("opencode").invoke(task(model="anthropic/no-such-model"))
    assert "Model not found: anthropic/no-such-model" in result.summary


def test_opencode_outlasts_a_cut_stream_and_gives_up_on_a_rate_limit(create, server, task):
    server.script = [CutStream(), HttpError(429, {"retry-after": "0"})]
    result = create("opencode").invoke(task())
    assert result.failure == Failure.TRANSIENT and "429" in result.summary


@pytest.mark.parametrize("name", CLIS)
def test_a_usage_limit_says_when_it_lifts_if_the_cli_tells(name, create, server, task, monkeypatch):
    if name == "claude-code":
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-fake")
    resets_at = int(time.time()) + 200_000
    server.script = [Shell("true"), UsageLimit(resets_at)]
    result = create(name).invoke(task())
    assert result.failure == Failure.USAGE_LIMIT, result.summary
    assert result.resets_at is None if name == "opencode" else 0 <= result.resets_at - resets_at <= 60
    assert result.tokens == Tokens(input=1000, output=100)


@pytest.mark.parametrize("name", CLIS)
def test_a_server_that_never_answers_is_transient(name, create, server, task):
    server.script = [Hang()]
    result = create(name).invoke(task(timeout=1))
    assert (result.failure, result.tokens) == (Failure.TRANSIENT, None)


@pytest.mark.parametrize("name", CLIS)
def test_a_cancelled_call_reports_its_cost_then_and_when_recovered(name, create, server, task):
    server.script = [Write("edited", "x"), Hang()]
    agent, request = create(name, prices=PRICES), task(model=MODELS.get(name))
    with ThreadPoolExecutor() as threads:
        call = threads.submit(agent.invoke, request)
        try:
            server.wait_for(2)
            if name == "opencode":  # It can send a request before it prints the usage of the last.
                wait_for(lambda: "step_finish" in request.log.read_text())
        finally:
            request.stop_file.touch()
    result = call.result()
    assert (result.failure, result.tokens) == (Failure.CANCELLED, Tokens(input=1000, output=100))
    assert result.cost_usd > 0.001
    assert create(name, prices=PRICES).recover(request) == result


def test_claude_stops_at_its_budget_and_keeps_its_edits(create, server, task):
    server.script = lambda _: Call("Write", {"file_path": "new.txt", "content": "x"})
    request = task(max_cost_usd=0.001)
    result = create("claude-code").invoke(request)
    assert result.failure == Failure.TIMEOUT and result.cost_usd > 0.001
    assert (request.workdir / "new.txt").exists()


def test_claude_names_the_model_that_was_served(create, server, task):
    server.model = "claude-haiku-4-5"
    assert create("claude-code").invoke(task(model="opus")).model == "claude-haiku-4-5"


@pytest.mark.parametrize("name", BIG_TWO)
def test_a_model_with_no_price_has_an_unknown_cost(name, create, task):
    agent, request = create(name), task(model="homemade")
    result = agent.invoke(evolve(request, sandbox=evolve(request.sandbox, scratch=None)))
    assert (result.ok, result.cost_usd, result.tokens) == (True, None, Tokens(input=1000, output=100))
    assert not agent.knows_cost("homemade")
    assert create(name, prices={"homemade": Price(1, 1)}).knows_cost("homemade")


def test_a_missing_program_is_named_with_its_remedy(create, task, monkeypatch, tmp_path):
    agent = create("codex")
    monkeypatch.setenv("PATH", str(tmp_path))
    result = agent.invoke(task())
    assert result.failure == Failure.AUTH and "npm install -g @openai/codex" in result.summary


@pytest.mark.parametrize("name", ["codex", "opencode", "pi"])
def test_the_users_own_provider_is_used(name, create, server, task, monkeypatch):
    for variable in ("OPENCODE_CONFIG_CONTENT", "PI_CODING_AGENT_DIR", "CODEX_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable)
    monkeypatch.setenv("LOCAL_KEY", "key-of-the-local-server")
    url = f"{server.url}/v1"
    opencode = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "{env:LOCAL_KEY}"},
        "models": {"qwen3:8b": {}},
    }
    pi = {"baseUrl": url, "api": "openai-completions", "apiKey": "LOCAL_KEY", "models": [{"id": "qwen3:8b"}]}
    files = {
        ".config/opencode/opencode.jsonc": f"// mine\n{json.dumps({'provider': {'local': opencode}})}",
        ".pi/agent/models.json": {"providers": {"local": pi}},
        ".codex/config.toml": 'model_provider = "local"\n[model_providers.local]\nname = "Local"\n'
        f'base_url = "{url}"\nenv_key = "LOCAL_KEY"\n',
    }
    write(Path.home(), files)
    server.script = lambda _: [Write("edited", "x"), Say("Done.")]
    request = task(model="local/qwen3:8b")
    result = create(name, prices=PRICES).invoke(request)
    assert result.ok and (request.workdir / "edited").exists(), result.summary
    assert result.cost_usd == pytest.approx(0.0022)
    assert server.requests[0].key == "key-of-the-local-server"


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
@pytest.mark.parametrize("name", [*BIG_TWO, "pi"])
def test_a_sandboxed_call_edits_but_cannot_reach_the_users_configuration(
    name, backend, create, server, task, tmp_path, monkeypatch
):
    require(backend)
    config = Path.home() / "elsewhere"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    monkeypatch.setenv("CODEX_HOME", str(config))
    write(config, {"transcript": "PRIVATE"})
    write(tmp_path / "project", {"original": "PRIVATE"})
    (tmp_path / "work/A.png").write_bytes(base64.b64decode(PIXEL))
    server.script = [Shell(f"cat {config}/transcript; touch {config}/planted; touch edited"), Say("Done.")]
    sandbox = evolve(task().sandbox, backend=backend, project=tmp_path / "project")
    request = task(sandbox=sandbox, attachments=(Path("A.png"),))
    result = create(name).invoke(request)
    assert result.ok and (request.workdir / "edited").exists(), result.summary
    assert server.requests[0].images == 1
    assert "PRIVATE" not in server.requests[-1].text
    assert [path.name for path in config.iterdir()] == ["transcript"]
