"""OpenAI's Codex."""

import json
import os
import re
from datetime import date, datetime
from pathlib import Path
from typing import Any

from hillclimb.agents.answers import Json, json_lines
from hillclimb.agents.cli import CliAgent, images, option, total
from hillclimb.agents.home import Home, user_folder
from hillclimb.agents.logins import read_config, secrets_in, write_config
from hillclimb.model.calls import Operator, OperatorRequest, OperatorResult, Tokens

_USER_KEYS = (
    *("model", "model_provider", "model_reasoning_effort", "model_context_window", "service_tier"),
    *("chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id"),
)
_FEATURES_OFF = (
    *("apps", "hooks", "plugins", "shell_snapshot", "daemon_auto_start"),
    *("enable_request_compression", "unbounded_connection_retries"),
)
_SETTINGS = {
    "approval_policy": "never",
    "allow_login_shell": False,  # a login shell would reset PATH
    "project_doc_max_bytes": 0,
    "web_search": "disabled",
    "check_for_update_on_startup": False,
    "agents": {"enabled": False},
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "shell_environment_policy": {"exclude": ["CODEX_API_KEY", "OPENAI_API_KEY"]},
}
_RETRIES = {"request_max_retries": 1, "stream_max_retries": 1}


class Codex(CliAgent):
    name = "codex"
    vendor = "openai"
    program = "codex"
    package = "@openai/codex"
    sign_in = "codex login"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    abort_pattern = r'^\{"type":"error","message":"[^"]*status 401'

    def default_model(self) -> str | None:
        return _user_config().get("model")

    def has_credentials(self) -> bool:
        return super().has_credentials() or _user_config().get("model_provider", "openai") != "openai"

    def login(self) -> Json:
        return {} if os.environ.get("CODEX_API_KEY") else read_config(_folder() / "auth.json")

    def furnish(self, request: OperatorRequest, home: Path, login: Json) -> Home:
        user = _user_config()
        config = {key: user[key] for key in _USER_KEYS if key in user} | _SETTINGS
        name, provider = _provider(user)
        if provider:
            config |= {"model_provider": name, "model_providers": {name: provider | _RETRIES}}
        if request.effort:
            config["model_reasoning_effort"] = request.effort
        # `$name` in a prompt would inline the workspace's skill of that name.
        mentioned = sorted(set(re.findall(r"\$([\w:-]+)", request.prompt)))
        disabled = [{"name": skill, "enabled": False} for skill in mentioned]
        config["skills"] = {"include_instructions": False, "config": disabled}
        folder = home / ".codex"
        write_config(folder / "config.toml", "".join(f"{k} = {_toml(v)}\n" for k, v in config.items()))
        variables = {"CODEX_HOME": str(folder)}
        if login:
            write_config(folder / "auth.json", login)
        elif key := os.environ.get("CODEX_API_KEY") or os.environ.get("OPENAI_API_KEY"):
            variables["CODEX_API_KEY"] = key
        passed = filter(None, [provider.get("env_key"), *provider.get("env_http_headers", {}).values()])
        return Home(variables, tuple(passed), secrets_in(provider))

    def arguments(self, request: OperatorRequest) -> list[str]:
        # Codex's own sandbox cannot start inside ours.
        is_read_only = request.operator == Operator.ASK and request.sandbox.backend == "off"
        return [
            *("exec", "--json", "--skip-git-repo-check", "--ignore-rules"),
            *(f"--image={name}" for name in images(request)),
            *("--sandbox", "read-only" if is_read_only else "danger-full-access"),
            *option("--model", request.model),
            "-",
        ]

    def parse(self, request: OperatorRequest, events: list[Json]) -> OperatorResult:
        last = {event.get("type"): event for event in events}
        items = [event["item"] for event in events if event.get("type") == "item.completed"]
        texts = [item["text"] for item in items if item["type"] == "agent_message"]
        error = (last.get("turn.failed", {}).get("error") or last.get("error", {})).get("message", "")
        records = _usage_records(request, last.get("thread.started", {}).get("thread_id", ""))
        end = last.get("turn.completed")
        return OperatorResult(
            ok=end is not None,
            summary="".join(texts[-1:]) if end else error,
            tokens=total(_tokens(record["usage"]) for record in ([end] if end else records)),
            model=records[-1].get("model") if records else None,
            resets_at=None if end else _reset_time(error),
        )


def _folder() -> Path:
    return user_folder("CODEX_HOME", ".codex")


def _user_config() -> Json:
    config = read_config(_folder() / "config.toml")
    return config | dict(config.get("profiles", {}).get(config.get("profile"), {}))


def _provider(user: Json) -> tuple[str, Json]:
    """The user's provider. OpenAI's is spelled out, as the built-in one's retries cannot be shortened."""
    name = user.get("model_provider", "openai")
    if name != "openai":
        return name, user.get("model_providers", {}).get(name, {})
    headers = {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"}
    provider = {"name": "OpenAI", "requires_openai_auth": True, "env_http_headers": headers}
    url = os.environ.get("OPENAI_BASE_URL") or user.get("openai_base_url")
    return "hillclimb", provider | ({"base_url": url} if url else {})


def _usage_records(request: OperatorRequest, thread: str) -> list[Json]:
    """From the session log, which alone has the model and what a failed call used."""
    scratch = request.sandbox.scratch
    paths = scratch.glob(f"home-*/.codex/sessions/*/*/*/*-{thread}.jsonl") if scratch else ()
    rows = (row for path in paths if path.is_file() for row in json_lines(path.read_text(errors="replace")))
    return [row["payload"] for row in rows if row.get("type") == "token_usage_record"]


def _reset_time(error: str) -> float | None:
    """Codex gives it only in prose: local time, cut to the minute, with a date unless it is today."""
    if not (match := re.search(r"again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", error)):
        return None
    day = f"{match[1]} {match[2]}" if match[1] else f"{date.today():%b %d %Y}"
    return datetime.strptime(f"{day} {match[3]}", "%b %d %Y %I:%M %p").timestamp() + 60


def _tokens(usage: Json) -> Tokens:
    read, written = usage.get("cached_input_tokens", 0), usage.get("cache_write_input_tokens", 0)
    return Tokens(usage["input_tokens"] - read - written, usage["output_tokens"], read, written)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
