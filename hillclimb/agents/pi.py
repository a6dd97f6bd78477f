"""Pi, a small agent that reaches most providers and any OpenAI-compatible server."""

import json
import re
import time
from pathlib import Path
from typing import ClassVar

from hillclimb.agents.answers import Json
from hillclimb.agents.cli import PROVIDER_KEYS, CliAgent, images, option, total
from hillclimb.agents.failures import reset_time
from hillclimb.agents.home import Home, user_folder
from hillclimb.agents.logins import read_config, secrets_in, write_config
from hillclimb.model.calls import Operator, OperatorRequest, OperatorResult, Tokens

_USER_KEYS = ("defaultProvider", "defaultModel", "defaultThinkingLevel")
_SETTINGS = {"retry": {"maxRetries": 2, "baseDelayMs": 500, "provider": {"maxRetries": 0}}}


class Pi(CliAgent):
    name = "pi"
    vendor = "pi"
    program = "pi"
    package = "@earendil-works/pi-coding-agent"
    sign_in = "pi /login"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN", *PROVIDER_KEYS)
    variables: ClassVar = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    obeyed = (".pi",)
    # Other events repeat the whole message so far, which would soon pass any limit on output.
    pipeline = """"$@" | grep --line-buffered '^{"type":"message_end"'"""

    def default_model(self) -> str | None:
        user = _user_file("settings.json")
        return "/".join(user[key] for key in ("defaultProvider", "defaultModel") if key in user) or None

    def has_credentials(self) -> bool:
        return super().has_credentials() or bool(_user_file("models.json"))

    def login(self) -> Json:
        return _user_file("auth.json")

    def furnish(self, request: OperatorRequest, home: Path, login: Json) -> Home:
        folder, user, models = home / ".pi/agent", _user_file("settings.json"), _user_file("models.json")
        settings = {key: user[key] for key in _USER_KEYS if key in user} | _SETTINGS
        write_config(folder / "settings.json", settings)
        write_config(folder / "models.json", models or {"providers": {}})
        write_config(folder / "auth.json", login)
        # A key in these files may be the name of a variable.
        named = re.findall(r'"\$?\{?([A-Z][A-Z0-9_]+)\}?"', json.dumps([models, login]))
        return Home({"PI_CODING_AGENT_DIR": str(folder)}, tuple(named), secrets_in(models))

    def arguments(self, request: OperatorRequest) -> list[str]:
        return [
            *("--print", "--mode", "json", "--no-session", "--no-extensions", "--no-skills"),
            *("--no-prompt-templates", "--no-themes", "--no-context-files"),
            *option("--tools", "read,grep,find,ls" if request.operator == Operator.ASK else None),
            *option("--model", request.model),
            *option("--thinking", request.effort),
            *(f"@{name}" for name in images(request)),
        ]

    def parse(self, request: OperatorRequest, events: list[Json]) -> OperatorResult:
        replies = [each["message"] for each in events if each.get("message", {}).get("role") == "assistant"]
        last = replies[-1] if replies else {}
        ok = last.get("stopReason") in ("stop", "length")
        usages = [reply["usage"] for reply in replies]
        tokens = total(Tokens(u["input"], u["output"], u["cacheRead"], u["cacheWrite"]) for u in usages)
        text = "".join(block.get("text", "") for block in last.get("content", ()))
        error = last.get("errorMessage", "")
        wait = re.search(r"Try again in ~(\d+) min", error)
        return OperatorResult(
            ok=ok,
            summary=text if ok else error,
            # A model that Pi has no price for is reported as free.
            cost_usd=sum(usage["cost"]["total"] for usage in usages) or None,
            tokens=tokens,
            model=last.get("responseModel", last["model"]) if tokens else None,
            resets_at=time.time() + 60 * int(wait[1]) if wait else reset_time(error),
        )


def _user_file(name: str) -> Json:
    return read_config(user_folder("PI_CODING_AGENT_DIR", ".pi/agent") / name)
