"""Anthropic's Claude Code."""

import base64
import json
import os
import re
import sys
from pathlib import Path
from typing import ClassVar

from attrs import evolve

from hillclimb.agents.answers import Json, json_lines
from hillclimb.agents.cli import AWS_KEYS, IMAGE_TYPES, CliAgent, images, option, total
from hillclimb.agents.failures import classify
from hillclimb.agents.home import Home, user_folder
from hillclimb.agents.logins import read_config, secrets_in
from hillclimb.execution.process import Command, run
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult, Tokens

_PRICED_MODELS = re.compile(r"claude-|^(default|haiku|sonnet|opus)")
_CONNECTION = re.compile(r"ANTHROPIC_|CLAUDE_CODE_(USE|SKIP|OAUTH)_|AWS_|CLOUD_ML_|VERTEX_|NODE_|.*_PROXY$")
_CLOUDS = {
    "BEDROCK": ((*AWS_KEYS, "AWS_SHARED_CREDENTIALS_FILE"), ".aws"),
    "VERTEX": (("GOOGLE_APPLICATION_CREDENTIALS",), ".config/gcloud"),
    "FOUNDRY": (("ANTHROPIC_FOUNDRY_API_KEY",), ".azure"),
}
"""For each, the secret variables and the folder that hold its login."""
_TOKEN_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_STREAMED_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeCode(CliAgent):
    name = "claude-code"
    vendor = "anthropic"
    program = "claude"
    package = "@anthropic-ai/claude-code"
    sign_in = "claude auth login"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    variables: ClassVar = {
        "CLAUDECODE": "",  # set when hillclimb is itself run by Claude Code
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a prompt would inline that file
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
        "CLAUDE_CODE_MAX_RETRIES": "2",
        "DISABLE_AUTOUPDATER": "1",
    }
    abort_pattern = r'^\{"type":"system","subtype":"api_retry".*"error_status":401'

    def default_model(self) -> str | None:
        return _setting("ANTHROPIC_MODEL")

    def knows_cost(self, model: str | None) -> bool:
        model = model or self.default_model()
        return not model or bool(_PRICED_MODELS.search(model)) or super().knows_cost(model)

    def has_credentials(self) -> bool:
        return bool(self.login()) or self._has_key()

    def login(self) -> Json:
        if self._has_key():
            return {}
        stored = read_config(_folder() / ".credentials.json") or _keychain()
        return dict(stored.get("claudeAiOauth") or {})

    def furnish(self, request: OperatorRequest, home: Path, login: Json) -> Home:
        variables = {**_from_settings(), "CLAUDE_CONFIG_DIR": str(home / ".claude")}
        if login:
            variables["CLAUDE_CODE_OAUTH_TOKEN"] = login.get("accessToken", "")
        passed, readable = ["ANTHROPIC_CUSTOM_HEADERS"], []
        for cloud in _clouds():
            names, folder = _CLOUDS[cloud]
            passed += [*names, f"CLAUDE_CODE_SKIP_{cloud}_AUTH"]
            (home / folder).parent.mkdir(exist_ok=True)
            (home / folder).symlink_to(Path.home() / folder)
            readable.append(Path.home() / folder)
        return Home(variables, tuple(passed), secrets_in(variables), tuple(filter(Path.exists, readable)))

    def arguments(self, request: OperatorRequest) -> list[str]:
        is_question = request.operator == Operator.ASK
        tools = "Read,Glob,Grep" if is_question else "Bash,Read,Edit,Write,Glob,Grep"
        return [
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "dontAsk", "--tools", tools, "--allowedTools", tools),
            *("--safe-mode", "--strict-mcp-config", "--setting-sources", ""),
            *("--disable-slash-commands", "--no-session-persistence"),
            *option("--model", request.model),
            *option("--effort", request.effort),
            *option("--max-budget-usd", request.max_cost_usd),
            *option("--json-schema", json.dumps(request.schema) if is_question and request.schema else None),
        ]

    def stdin(self, request: OperatorRequest) -> str:
        content = [_image_block(request.workdir / name) for name in images(request)]
        content.append({"type": "text", "text": super().stdin(request)})
        return json.dumps({"type": "user", "message": {"role": "user", "content": content}}) + "\n"

    def parse(self, request: OperatorRequest, events: list[Json]) -> OperatorResult:
        last = {event.get("subtype" if event.get("type") == "system" else "type"): event for event in events}
        end = last.get("result", {})
        spend = _spend(events, end)
        if end and not end.get("is_error"):
            answer = end.get("structured_output")
            return evolve(spend, ok=True, summary=json.dumps(answer) if answer else end.get("result") or "")
        cause = end.get("result") or "; ".join(end.get("errors", ()))
        limit = last.get("rate_limit_event", {}).get("rate_limit_info", {})
        error = last.get("assistant", {}).get("error")
        if limit.get("status") == "rejected" and error == "rate_limit":
            return evolve(spend, summary=cause, failure=Failure.USAGE_LIMIT, resets_at=limit.get("resetsAt"))
        if end.get("subtype") in ("error_max_turns", "error_max_budget_usd"):
            return evolve(spend, summary=cause, failure=Failure.TIMEOUT)
        if not error and last.get("api_retry", {}).get("error_status") == 401:
            return evolve(spend, summary="The API refused the credentials (401)", failure=Failure.AUTH)
        return evolve(spend, summary=cause, failure=classify(f"{error} {cause}") if error else None)

    def _has_key(self) -> bool:
        return any(map(_setting, self.keys)) or bool(_clouds())


def _spend(events: list[Json], end: Json) -> OperatorResult:
    messages = [event["message"] for event in events if event.get("type") == "assistant"]
    replies = {message.get("id"): message for message in messages if message.get("model") != "<synthetic>"}
    usages = end.get("modelUsage", {}).values()
    tokens = total(Tokens(*(usage.get(name) or 0 for name in _TOKEN_FIELDS)) for usage in usages) or total(
        Tokens(*(reply["usage"].get(name) or 0 for name in _STREAMED_FIELDS)) for reply in replies.values()
    )
    is_guess = any(usage.get("costBasis") == "unknown" for usage in usages)
    model = list(replies.values())[-1].get("model") if replies else None
    return OperatorResult(False, "", None if is_guess else end.get("total_cost_usd"), tokens, model)


def _folder() -> Path:
    return user_folder("CLAUDE_CONFIG_DIR", ".claude")


def _from_settings() -> dict[str, str]:
    """The part of the user's settings that says which model to reach and how, as variables."""
    settings = read_config(_folder() / "settings.json")
    variables = {"ANTHROPIC_MODEL": os.environ.get("ANTHROPIC_MODEL") or settings.get("model")}
    variables |= settings.get("env", {})
    return {name: str(value) for name, value in variables.items() if value and _CONNECTION.match(name)}


def _setting(variable: str) -> str | None:
    return _from_settings().get(variable) or os.environ.get(variable)


def _clouds() -> list[str]:
    return [cloud for cloud in _CLOUDS if _setting(f"CLAUDE_CODE_USE_{cloud}") in ("1", "true")]


def _keychain() -> Json:
    """On macOS the login is in the Keychain, which a fresh home cannot reach."""
    if sys.platform != "darwin":
        return {}
    argv = ("/usr/bin/security", "find-generic-password", "-w", "-s", "Claude Code-credentials")
    return next(json_lines(run(Command(argv, Path.home(), os.environ.copy(), timeout=60)).stdout), {})


def _image_block(path: Path) -> Json:
    media_type, data = f"image/{IMAGE_TYPES[path.suffix.lower()]}", base64.b64encode(path.read_bytes())
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data.decode()}}
