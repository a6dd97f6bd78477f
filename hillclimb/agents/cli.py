"""What the adapters for coding CLIs share: a fresh home, the user's login, prices and remedies."""

import json
import os
import shutil
import site
import tempfile
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar

from attrs import astuple, evolve, field, frozen
from filelock import FileLock
from platformdirs import user_cache_path

from hillclimb.agents import Checkup, logins
from hillclimb.agents.answers import Json, answer_in, json_lines
from hillclimb.agents.failures import classify
from hillclimb.agents.program import ProgramAgent, attached, with_scratch
from hillclimb.errors import Blocked
from hillclimb.execution.environment import secret_values
from hillclimb.execution.process import Command, Completed, run
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult, Tokens
from hillclimb.model.text import one_line
from hillclimb.problem.settings import AgentSettings, Price

SCHEMA_HEADING = "End with your answer as one JSON object that fits this JSON Schema:"
OUTPUT_LIMIT = 8 << 20
IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
PROVIDER_KEYS = tuple(
    f"{provider}_API_KEY"
    for provider in (
        *("AI_GATEWAY", "ANTHROPIC", "AZURE", "AZURE_OPENAI", "CEREBRAS", "DEEPSEEK", "FIREWORKS", "GEMINI"),
        *("GOOGLE_GENERATIVE_AI", "GROQ", "MISTRAL", "MOONSHOT", "OPENAI", "OPENCODE", "OPENROUTER", "XAI"),
    )
)

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_XDG = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
_CONFIG_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "OPENCODE_CONFIG_DIR")


@frozen
class Home:
    """What a CLI needs beside the files in its fresh home."""

    variables: Mapping[str, str] = field(factory=dict)
    passed: tuple[str, ...] = ()
    """Names of more secret variables."""
    secrets: tuple[str, ...] = ()
    readable: tuple[Path, ...] = ()


class CliAgent(ProgramAgent):
    program: ClassVar[str]
    package: ClassVar[str]
    sign_in: ClassVar[str]
    """The command with which the user logs in."""
    keys: ClassVar[tuple[str, ...]]
    """The variables that may hold its credentials, the usual one first."""
    variables: ClassVar[Mapping[str, str]] = {}
    abort_pattern: ClassVar[str | None] = None

    def __init__(self, settings: AgentSettings | None = None) -> None:
        super().__init__(settings)
        self._unused_tokens: set[tuple[str | None, frozenset[float]]] = set()

    @abstractmethod
    def login(self) -> Json:
        """The user's stored login. Empty if there is none, or if a key overrides it."""

    @abstractmethod
    def furnish(self, request: OperatorRequest, home: Path, login: Json) -> Home:
        """Put the CLI's settings and `login` into a fresh home."""

    @abstractmethod
    def arguments(self, request: OperatorRequest) -> list[str]: ...

    @abstractmethod
    def parse(self, request: OperatorRequest, events: list[Json]) -> OperatorResult:
        """The outcome by the CLI's events. `tokens` is None if the model never answered."""

    def argv(self, request: OperatorRequest, program: str) -> tuple[str, ...]:
        return program, *self.arguments(request)

    def stdin(self, request: OperatorRequest) -> str:
        # The heading keeps a prompt that starts with a slash from being taken for a command.
        parts = ["# Task", request.prompt]
        if request.attachments:
            parts.append(f"Attached, in this order: {', '.join(attached(request))}")
        if request.operator == Operator.ASK:
            parts.append(f"{SCHEMA_HEADING}\n{json.dumps(request.schema or {'type': 'object'})}")
        return "\n\n".join(parts)

    def has_credentials(self) -> bool:
        return bool(self.login() or secret_values(self.keys))

    def knows_cost(self, model: str | None) -> bool:
        return self._price(model) is not None

    def checkup(self) -> Checkup:
        if not (program := shutil.which(self.program)):
            return Checkup(installed=False, remedy=self._install_remedy)
        with tempfile.TemporaryDirectory(prefix="hillclimb-") as home:
            variables = {"PATH": os.environ["PATH"], "HOME": home, **self.variables}
            completed = run(Command((program, "--version"), Path(home), variables, timeout=60))
        said = one_line(completed.stdout or completed.stderr)
        if completed.exit_code:
            return Checkup(installed=False, remedy=f"It fails to start: {said} {self._install_remedy}")
        logged_in = self.has_credentials()
        return Checkup(version=said, logged_in=logged_in, remedy="" if logged_in else self._login_remedy)

    def invoke(self, request: OperatorRequest) -> OperatorResult:
        try:
            login = self._renewed_login(request)
            result = super().invoke(request)
            outlived_login = result.failure == Failure.AUTH and login and self._has_lapsed(login)
        except Blocked as error:
            return OperatorResult(ok=False, summary=str(error), cost_usd=0.0, failure=Failure.AUTH)
        if outlived_login:
            return evolve(
                result, failure=Failure.TRANSIENT, summary="The access token ran out during the call."
            )
        return result

    def command(self, request: OperatorRequest) -> Command:
        assert request.sandbox.scratch
        folder = Path(tempfile.mkdtemp(prefix="home-", dir=request.sandbox.scratch))
        with self._login_lock():
            login = self.login()
        home = self.furnish(request, folder, logins.without_refresh_tokens(login))
        program = self.path()
        passed = (*self.keys, *_PROXIES, *home.passed)
        command = self.base_command(request, *self.argv(request, str(program)), passed=passed)
        inherited = {name: value for name, value in command.env.items() if name not in _CONFIG_VARIABLES}
        hidden = [Path(os.environ[name]) for name in _CONFIG_VARIABLES if os.environ.get(name)]
        hidden += [xdg_folder(name) / "opencode" for name in _XDG]
        return evolve(
            command,
            env={**_toolchains(), **inherited, **_home_variables(folder), **self.variables, **home.variables},
            stdin=self.stdin(request).encode(errors="replace"),
            sandbox=evolve(
                command.sandbox,
                hidden=(*command.sandbox.hidden, *filter(Path.exists, hidden)),
                readable=(*command.sandbox.readable, _installation(program), *home.readable),
            ),
            secrets=(*command.secrets, *home.secrets, *logins.secrets_in(login)),
            interrupt_first=True,
            abort_pattern=self.abort_pattern,
            output_limit=OUTPUT_LIMIT,
        )

    def read(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        result = self.parse(request, list(json_lines(completed.stdout)))
        price = self._price(result.model, request.model)
        if result.cost_usd is None and result.tokens and price:
            result = evolve(result, cost_usd=_cost(result.tokens, price))
        if result.ok:
            if request.operator == Operator.ASK:
                return evolve(result, answer=answer_in(result.summary, request.schema))
            return result
        cause = result.summary or completed.stderr.strip() or f"It exited with {completed.exit_code}."
        failure = result.failure or classify(cause)
        remedy = {
            Failure.AUTH: self._login_remedy,
            Failure.USAGE_LIMIT: "Wait for the limit to lift, or use another agent.",
            Failure.TRANSIENT: "If this lasts, check the network and the provider's status.",
        }.get(failure, "")
        return evolve(result, failure=failure, summary=f"{self.name}: {cause.rstrip('. ')}. {remedy}")

    def conclude(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        result = super().conclude(request, completed)
        if completed.ending == "timeout" and not result.ok and not (result.tokens or result.model):
            summary = f"{self.name}: the model never answered. Check the network and the provider's status."
            return evolve(result, failure=Failure.TRANSIENT, summary=summary)
        return result

    def _renewed_login(self, request: OperatorRequest) -> Json:
        """Have the CLI itself renew an expired login where it is stored, one caller at a time."""
        with self._login_lock():
            expired = logins.expired(self.login())
            if expired and (request.model, expired) not in self._unused_tokens and self._greet(request).ok:
                # What is still expired belongs to a provider that this model does not use.
                self._unused_tokens.add((request.model, logins.expired(self.login())))
            return self.login()

    def _greet(self, request: OperatorRequest) -> OperatorResult:
        """One fixed question, in an empty folder and the user's own home."""
        greeting = OperatorRequest(Operator.ASK, "Reply with {}.", Path(), request.model)
        with with_scratch(greeting) as greeting:
            assert greeting.sandbox.scratch
            command = Command(
                self.argv(greeting, str(self.path())),
                greeting.sandbox.scratch,
                {**os.environ, **self.variables, "PWD": str(greeting.sandbox.scratch)},
                timeout=min(request.timeout, 120),
                stdin=self.stdin(greeting).encode(),
                stop_file=request.stop_file,
                output_limit=OUTPUT_LIMIT,
            )
            return self.read(greeting, run(command))

    def _has_lapsed(self, lent: Json) -> bool:
        """Whether the login has expired, or been renewed, since it was lent."""
        with self._login_lock():
            return self.login() != lent

    def _login_lock(self) -> FileLock:
        return FileLock(user_cache_path("hillclimb") / f"{self.name}-login.lock")

    def path(self) -> Path:
        if not (program := shutil.which(self.program)):
            raise Blocked(f"The program `{self.program}` is not on PATH. {self._install_remedy}")
        path = Path(program).resolve()
        # Version managers link many names to one launcher, which goes by the name it was called with.
        return path if "node_modules" in path.parts else Path(program).absolute()

    def _price(self, *models: str | None) -> Price | None:
        prices = self.settings.prices
        return next((prices[model] for model in models if model and model in prices), None)

    @property
    def _install_remedy(self) -> str:
        return f"Install it with `npm install -g {self.package}`."

    @property
    def _login_remedy(self) -> str:
        return f"Run `{self.sign_in}` or set {self.keys[0]}, and check that the account has credit."


def user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def xdg_folder(variable: str) -> Path:
    return user_folder(variable, _XDG[variable])


def images(request: OperatorRequest) -> list[str]:
    return [name for name in attached(request) if Path(name).suffix.lower() in IMAGE_TYPES]


def option(flag: str, value: object) -> list[str]:
    return [] if value is None else [flag, str(value)]


def total(usages: Iterable[Tokens]) -> Tokens | None:
    """Their sum, or None if nothing was used."""
    sums = [sum(column) for column in zip(*map(astuple, usages), strict=True)]
    return Tokens(*sums) if any(sums) else None


def _cost(tokens: Tokens, price: Price) -> float:
    cache_read = price.input if price.cache_read is None else price.cache_read
    fresh = tokens.input + tokens.cache_write
    return (fresh * price.input + tokens.cache_read * cache_read + tokens.output * price.output) / 1e6


def _home_variables(home: Path) -> dict[str, str]:
    return {"HOME": str(home), **{name: str(home / folder) for name, folder in _XDG.items()}}


def _toolchains() -> dict[str, str]:
    """What the agent's commands would otherwise look for in the fresh home."""
    folders = {"RUSTUP_HOME": ".rustup", "VOLTA_HOME": ".volta", "ASDF_DATA_DIR": ".asdf"}
    paths = {name: Path.home() / folder for name, folder in folders.items()}
    paths |= {
        "PYTHONUSERBASE": Path(site.getuserbase()),
        "MISE_DATA_DIR": xdg_folder("XDG_DATA_HOME") / "mise",
    }
    return {name: str(path) for name, path in paths.items() if path.exists()}


def _installation(program: Path) -> Path:
    """What the program needs to start, which may lie inside its own hidden folder."""
    packages = [folder for folder in program.parents if folder.name == "node_modules"]
    return packages[-1] if packages else program.resolve()
