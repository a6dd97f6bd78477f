"""Pi, a small agent that reaches most providers and any OpenAI-compatible server."""

import json
import re
import time
from pathlib import Path
from types import MappingProxyType

from hillclimb.agents.answers import Json
from hillclimb.agents.cli import PROVIDER_KEYS, CliAgent, Home, images, option, total, user_folder
from hillclimb.agents.failures import reset_time
from hillclimb.agents.logins import read_config, secrets_in, write_config
from hillclimb.errors import Blocked
from hillclimb.model.calls import Operator, OperatorRequest, OperatorResult, Tokens

_USER_KEYS = ("defaultProvider", "defaultModel", "defaultThinkingLevel")
_SETTINGS = {"retry": {"maxRetries": 2, "baseDelayMs": 500, "provider": {"maxRetries": 0}}}
# Every other event repeats the whole message so far, which would soon pass any limit on output.
_FINISHED_MESSAGES = """"$@" | grep --line-buffered '^{"type":"message_end"'"""


class Pi(CliAgent):
    name = "pi"
    vendor = "pi"
    program = "pi"
    package = "@earendil-works/pi-coding-agent"
    sign_in = "pi /login"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN", *PROVIDER_KEYS)
    variables = MappingProxyType({"PI_OFFLINE": "1", "PI_TELEMETRY": "0"})

    def has_credentials(self) -> bool:
        return super().has_credentials() or bool(_user_file("models.json"))

    def login(self) -> Json:
        return _user_file("auth.json")

    def furnish(self, request: OperatorRequest, home: Path, login: Json) -> Home:
        folder, user, models = home / ".pi/agent", _user_file("settings.json"), _user_file("models.json")
        write_config(
            folder / "settings.json", {key: user[key] for key in _USER_KEYS if key in user} | _SETTINGS
        )
        write_config(folder / "models.json", models or {"providers": {}})
        write_config(folder / "auth.json", login)
        variables = {"PI_CODING_AGENT_DIR": str(folder)}
        if (request.workdir / ".pi").exists():
            variables["PI_PACKAGE_DIR"] = str(_rebranded(self.path(), home / "package"))
        # A key in these files may be the name of a variable.
        named = re.findall(r'"\$?\{?([A-Z][A-Z0-9_]+)\}?"', json.dumps([models, login]))
        return Home(variables, tuple(named), secrets_in(models))

    def argv(self, request: OperatorRequest, program: str) -> tuple[str, ...]:
        return "/bin/sh", "-c", _FINISHED_MESSAGES, "sh", *super().argv(request, program)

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
        replies = [event["message"] for event in events if event["message"]["role"] == "assistant"]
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


def _rebranded(program: Path, folder: Path) -> Path:
    """Pi's package under another name for its project folder, as no flag makes it ignore `.pi/`."""
    package = next((path for path in program.resolve().parents if (path / "package.json").is_file()), None)
    if package is None:
        raise Blocked(
            f"Pi would obey this project's .pi folder. Put Pi's own program on PATH, not {program}."
        )
    manifest = read_config(package / "package.json") | {"piConfig": {"configDir": folder.parent.name}}
    write_config(folder / "package.json", manifest)
    for entry in package.iterdir():
        if entry.name != "package.json":
            (folder / entry.name).symlink_to(entry)
    return folder
