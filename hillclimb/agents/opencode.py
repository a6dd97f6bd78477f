"""OpenCode, which reaches most providers and any OpenAI-compatible server."""

import json
import os
import re
import shutil
from pathlib import Path
from types import MappingProxyType

from attrs import evolve

from hillclimb.agents.answers import Json
from hillclimb.agents.cli import PROVIDER_KEYS, CliAgent, Home, images, option, total, user_folder, xdg_folder
from hillclimb.agents.failures import classify, reset_time
from hillclimb.agents.logins import parse_jsonc, read_config, secrets_in, write_config
from hillclimb.model.calls import Operator, OperatorRequest, OperatorResult, Tokens

_DISABLED = ("AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH", "PROJECT_CONFIG")
_SETTINGS = {"share": "disabled", "snapshot": False, "formatter": False, "lsp": False}
_NEVER = ("task", "skill", "question", "webfetch", "websearch")


class OpenCode(CliAgent):
    name = "opencode"
    vendor = "opencode"
    program = "opencode"
    package = "opencode-ai"
    sign_in = "opencode auth login"
    keys = ("ANTHROPIC_API_KEY", *PROVIDER_KEYS)
    variables = MappingProxyType({f"OPENCODE_DISABLE_{feature}": "1" for feature in _DISABLED})

    def knows_cost(self, model: str | None) -> bool:
        return super().knows_cost(model or _user_config().get("model"))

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

    def parse(self, request: OperatorRequest, events: list[Json]) -> OperatorResult:
        last = {event.get("type"): event for event in events}
        steps = [event["part"] for event in events if event.get("type") == "step_finish"]
        tokens = total(_tokens(step["tokens"]) for step in steps)
        result = OperatorResult(
            ok=bool(steps) and steps[-1]["reason"] in ("stop", "length") and "error" not in last,
            # A model that OpenCode has no price for is reported as free.
            cost_usd=sum(step["cost"] for step in steps) or None,
            tokens=tokens,
            model=(request.model or _user_config().get("model")) if tokens else None,
        )
        if "error" not in last:
            return evolve(
                result, summary=last["text"]["part"]["text"] if result.ok and "text" in last else ""
            )
        error = last["error"]["error"]
        data = error.get("data", {})
        cause = f"{data.get('statusCode', '')} {data.get('message', error.get('name'))}".strip()
        detail = f"{cause} {data.get('responseBody', '')}"
        return evolve(result, summary=cause, failure=classify(detail), resets_at=reset_time(json.dumps(data)))


def _user_config() -> Json:
    """The user's providers and default model, without their plugins, servers and instructions."""
    paths = [
        xdg_folder("XDG_CONFIG_HOME") / "opencode" / name for name in ("opencode.json", "opencode.jsonc")
    ]
    paths += map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG")]))
    layers = [*map(read_config, paths), parse_jsonc(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))]
    providers = {name: entry for layer in layers for name, entry in layer.get("provider", {}).items()}
    return {"provider": providers} | {"model": layer["model"] for layer in layers if "model" in layer}


def _tokens(usage: Json) -> Tokens:
    output = usage["output"] + usage.get("reasoning", 0)
    return Tokens(usage["input"], output, usage["cache"]["read"], usage["cache"]["write"])
