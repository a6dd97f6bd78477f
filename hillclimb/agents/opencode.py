"""OpenCode, which reaches most providers and any OpenAI-compatible server."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import ClassVar

from attrs import evolve

from hillclimb.agents.answers import Json
from hillclimb.agents.cli import PROVIDER_KEYS, CliAgent, images, option, total
from hillclimb.agents.failures import classify, reset_time
from hillclimb.agents.home import Home, user_folder, xdg_folder
from hillclimb.agents.logins import parse_jsonc, read_config, secrets_in, write_config
from hillclimb.execution.process import Completed
from hillclimb.model.calls import Operator, OperatorRequest, OperatorResult, Tokens

_DISABLED = ("AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH", "PROJECT_CONFIG")
_SETTINGS = {"share": "disabled", "snapshot": False, "formatter": False, "lsp": False}
_NEVER = ("task", "skill", "question", "webfetch", "websearch")
_UNEXPLAINED = "Unexpected server error. Check server logs for details."
_LOGGED_CAUSE = re.compile(r'^timestamp=.* message=failed ref=\S+ error="((?:[^"\\]|\\.)*)"', re.MULTILINE)


class OpenCode(CliAgent):
    name = "opencode"
    vendor = "opencode"
    program = "opencode"
    package = "opencode-ai"
    sign_in = "opencode auth login"
    keys = ("ANTHROPIC_API_KEY", *PROVIDER_KEYS)
    variables: ClassVar = {f"OPENCODE_DISABLE_{feature}": "1" for feature in _DISABLED}
    obeyed = (".opencode", "opencode.json", "opencode.jsonc")  # it loads their plugins even with --pure
    # It would sleep through a usage limit, and say so only in its log.
    pipeline = 'exec "$@" --print-logs --log-level ERROR 2>&1'
    abort_pattern = r"^timestamp=.* level=ERROR .*[Uu]sage limit"

    def default_model(self) -> str | None:
        return _user_config().get("model")

    def has_credentials(self) -> bool:
        return super().has_credentials() or bool(_user_config()["provider"])

    def login(self) -> Json:
        return read_config(xdg_folder("XDG_DATA_HOME") / "opencode/auth.json")

    def furnish(self, request: OperatorRequest, home: Path, login: Json) -> Home:
        user = _user_config()
        denied = (*_NEVER, "edit", "bash") if request.operator == Operator.ASK else _NEVER
        config = json.dumps(user | _SETTINGS | {"permission": {"*": "allow"} | dict.fromkeys(denied, "deny")})
        write_config(home / ".local/share/opencode/auth.json", login)
        variables = {"OPENCODE_CONFIG_CONTENT": config, "OPENCODE_CONFIG": ""}
        variables["OPENCODE_CONFIG_DIR"] = str(home / ".config/opencode")
        catalogue = user_folder("XDG_CACHE_HOME", ".cache") / "opencode/models.json"
        if catalogue.is_file():
            variables["OPENCODE_MODELS_PATH"] = str(shutil.copy(catalogue, home))
        return Home(variables, tuple(re.findall(r"\{env:(\w+)\}", config)), secrets_in(user))

    def arguments(self, request: OperatorRequest) -> list[str]:
        return [
            *("run", "--pure", "--format", "json", "--title", "hillclimb"),
            *option("--model", request.model),
            *option("--variant", request.effort),
            *(f"--file={name}" for name in images(request)),
        ]

    def read(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        result = super().read(request, completed)
        # A fault of its own, such as an unknown model, is explained only in its log.
        if not result.ok and (logged := _LOGGED_CAUSE.search(completed.stdout)):
            return evolve(result, summary=result.summary.replace(_UNEXPLAINED, logged[1]))
        return result

    def parse(self, request: OperatorRequest, events: list[Json]) -> OperatorResult:
        last = {event.get("type"): event for event in events}
        steps = [event["part"] for event in events if event.get("type") == "step_finish"]
        result = OperatorResult(
            ok=bool(steps) and steps[-1]["reason"] in ("stop", "length") and "error" not in last,
            # A model that OpenCode has no price for is reported as free.
            cost_usd=sum(step["cost"] for step in steps) or None,
            tokens=total(_tokens(step["tokens"]) for step in steps),
            model=(request.model or self.default_model()) if "step_start" in last else None,
        )
        if result.ok and "text" in last:
            return evolve(result, summary=last["text"]["part"]["text"])
        if "error" not in last:
            return result
        error = last["error"]["error"]
        data = error.get("data", {})
        cause = f"{data.get('statusCode', '')} {data.get('message', error.get('name'))}".strip()
        detail = f"{cause} {data.get('responseBody', '')}"
        return evolve(result, summary=cause, failure=classify(detail), resets_at=reset_time(json.dumps(data)))


def _user_config() -> Json:
    """The user's providers and default model, without their plugins, servers and instructions."""
    folder = xdg_folder("XDG_CONFIG_HOME") / "opencode"
    paths = [folder / "opencode.json", folder / "opencode.jsonc", os.environ.get("OPENCODE_CONFIG")]
    layers = [read_config(Path(path)) for path in paths if path]
    config: Json = {"provider": {}}
    for layer in [*layers, parse_jsonc(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))]:
        config["provider"] |= layer.get("provider", {})
        if "model" in layer:
            config["model"] = layer["model"]
    return config


def _tokens(usage: Json) -> Tokens:
    output = usage["output"] + usage.get("reasoning", 0)
    return Tokens(usage["input"], output, usage["cache"]["read"], usage["cache"]["write"])
