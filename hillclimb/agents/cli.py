"""What the adapters for coding CLIs share: a fresh home, the user's login, prices and remedies."""

import json
import os
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar

from attrs import astuple, evolve
from filelock import FileLock
from platformdirs import user_cache_path

from hillclimb.agents import Checkup, logins
from hillclimb.agents.answers import Json, answer_in, json_lines
from hillclimb.agents.failures import classify
from hillclimb.agents.home import Home, home_variables, installation, put_back, set_aside, toolchains
from hillclimb.agents.program import ProgramAgent, attached
from hillclimb.errors import Blocked
from hillclimb.execution.environment import secret_values
from hillclimb.execution.process import Command, Completed, run, shell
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


class CliAgent(ProgramAgent):
    program: ClassVar[str]
    package: ClassVar[str]
    sign_in: ClassVar[str]
    """The command with which the user logs in."""
    keys: ClassVar[tuple[str, ...]]
    """The variables that may hold its credentials, the usual one first."""
    variables: ClassVar[Mapping[str, str]] = {}
    abort_pattern: ClassVar[str | None] = None
    pipeline: ClassVar[str | None] = None
    """A shell line to run it in, as `"$@"`."""
    obeyed: ClassVar[tuple[str, ...]] = ()
    """Entries of a workspace that no flag makes it ignore. They are set aside during a call."""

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

    def default_model(self) -> str | None:
        """The one that the user's own settings name."""
        return None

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
        return self._price(model or self.default_model()) is not None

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
            if failed_renewal := self._renew_login(request):
                return failed_renewal
            lent = self._login_state()
            result = super().invoke(request)
            if result.failure in (Failure.AUTH, Failure.ERROR) and self._login_state() != lent:
                summary = f"{self.name}: the access token ran out during the call."
                return evolve(result, failure=Failure.TRANSIENT, summary=summary)
        except Blocked as error:
            return OperatorResult(ok=False, summary=str(error), cost_usd=0.0, failure=Failure.AUTH)
        return result

    def command(self, request: OperatorRequest) -> Command:
        assert request.sandbox.scratch
        folder = Path(tempfile.mkdtemp(prefix="home-", dir=request.sandbox.scratch))
        login, _ = self._login_state()
        home = self.furnish(request, folder, logins.without_refresh_tokens(login))
        passed = (*self.keys, *_PROXIES, *home.passed)
        command = self.base_command(request, *self._argv(request), passed=passed)
        readable = (*command.sandbox.readable, installation(self._program()), *home.readable)
        set_aside(request.workdir, self.obeyed)
        return evolve(
            command,
            env={**toolchains(), **command.env, **home_variables(folder), **self.variables, **home.variables},
            stdin=self.stdin(request).encode(errors="replace"),
            sandbox=evolve(command.sandbox, readable=readable),
            secrets=(*command.secrets, *home.secrets, *logins.secrets_in(login)),
            interrupt_first=True,
            abort_pattern=self.abort_pattern,
            output_limit=OUTPUT_LIMIT,
        )

    def read(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        result = self.parse(request, list(json_lines(completed.stdout)))
        price = self._price(result.model, request.model or self.default_model())
        if result.cost_usd is None and result.tokens and price:
            result = evolve(result, cost_usd=_cost(result.tokens, price))
        if result.ok:
            if request.operator == Operator.ASK:
                return evolve(result, answer=answer_in(result.summary, request.schema))
            return result
        cause = result.summary or _complaint(completed)
        failure = result.failure or classify(cause)
        remedy = {
            Failure.AUTH: self._login_remedy,
            Failure.USAGE_LIMIT: "Wait for the limit to lift, or use another agent.",
            Failure.TRANSIENT: "If this lasts, check the network and the provider's status.",
        }.get(failure, "")
        return evolve(result, failure=failure, summary=f"{self.name}: {cause.rstrip('. ')}. {remedy}")

    def conclude(self, request: OperatorRequest, completed: Completed) -> OperatorResult:
        put_back(request.workdir, self.obeyed)
        result = super().conclude(request, completed)
        if completed.ending == "timeout" and not result.ok and not (result.tokens or result.model):
            summary = f"{self.name}: the model never answered. Check the network and the provider's status."
            return evolve(result, failure=Failure.TRANSIENT, summary=summary)
        return result

    def _renew_login(self, request: OperatorRequest) -> OperatorResult | None:
        """Have the CLI itself renew an expired login, one caller at a time. Returns why it could not."""
        with self._login_lock():
            expired = logins.expired(self.login())
            if not expired or (request.model, expired) in self._unused_tokens:
                return None
            greeting = self._greet(request)
            expired = logins.expired(self.login())
            if greeting.ok:
                # What is still expired belongs to a provider that this model does not use.
                self._unused_tokens.add((request.model, expired))
            return greeting if expired and not greeting.ok else None

    def _greet(self, request: OperatorRequest) -> OperatorResult:
        """One fixed question, in an empty folder and the user's own home, where the login is stored."""
        with tempfile.TemporaryDirectory(prefix="hillclimb-") as folder:
            greeting = OperatorRequest(Operator.ASK, "Reply with {}.", Path(folder), request.model)
            command = Command(
                self._argv(greeting),
                greeting.workdir,
                {**os.environ, **self.variables, "PWD": folder},
                timeout=min(request.timeout, 120),
                stdin=self.stdin(greeting).encode(),
                stop_file=request.stop_file,
                output_limit=OUTPUT_LIMIT,
            )
            return self.conclude(greeting, run(command))

    def _login_state(self) -> tuple[Json, frozenset[float]]:
        """The login and its expired tokens, once no renewal is under way."""
        with self._login_lock():
            login = self.login()
        return login, logins.expired(login)

    def _login_lock(self) -> FileLock:
        return FileLock(user_cache_path("hillclimb") / f"{self.name}-login.lock")

    def _argv(self, request: OperatorRequest) -> tuple[str, ...]:
        wrapper = (*shell(self.pipeline), "sh") if self.pipeline else ()
        return *wrapper, str(self._program()), *self.arguments(request)

    def _program(self) -> Path:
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


def images(request: OperatorRequest) -> list[str]:
    return [name for name in attached(request) if Path(name).suffix.lower() in IMAGE_TYPES]


def option(flag: str, value: object) -> list[str]:
    return [] if value is None else [flag, str(value)]


def total(usages: Iterable[Tokens]) -> Tokens | None:
    """Their sum, or None if nothing was used."""
    sums = [sum(column) for column in zip(*map(astuple, usages), strict=True)]
    return Tokens(*sums) if any(sums) else None


def _complaint(completed: Completed) -> str:
    """What a CLI said outside its events, as it does when it cannot start."""
    lines = [*completed.stdout.split("\n"), *completed.stderr.split("\n")]
    plain = [line for line in lines if line.strip() and not line.startswith(("{", "WARNING"))]
    return "\n".join(plain[-12:]) or f"It ended with no reply (exit {completed.exit_code})"


def _cost(tokens: Tokens, price: Price) -> float:
    cache_read = price.input if price.cache_read is None else price.cache_read
    fresh = tokens.input + tokens.cache_write
    return (fresh * price.input + tokens.cache_read * cache_read + tokens.output * price.output) / 1e6
