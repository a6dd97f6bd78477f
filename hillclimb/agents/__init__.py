"""Who writes the code: the registry of agents."""

import inspect
import shutil
from typing import Any

from attrs import frozen

from hillclimb.errors import UsageError
from hillclimb.problem.settings import AgentSettings
from hillclimb.protocols import Agent
from hillclimb.registry import load

AGENTS = {
    "claude-code": "hillclimb.agents.claude_code:ClaudeCode",
    "codex": "hillclimb.agents.codex:Codex",
    "opencode": "hillclimb.agents.opencode:OpenCode",
    "pi": "hillclimb.agents.pi:Pi",
    "command": "hillclimb.agents.command:CommandAgent",
    "dummy": "hillclimb.agents.dummy:Dummy",
}


@frozen
class Checkup:
    """Whether an agent is ready to be called."""

    installed: bool = True
    version: str | None = None
    logged_in: bool | None = None
    """Whether it has credentials, which may yet be refused. None if it needs none."""
    remedy: str = ""


def create(name: str, settings: AgentSettings) -> Agent:
    """Build the agent that a registry name, `module:Class` or `file.py:Class` stands for."""
    kind = _class_of(name)
    try:
        agent = kind(settings=settings) if "settings" in inspect.signature(kind).parameters else kind()
    except TypeError as error:
        raise UsageError(f"The agent {name!r} must take no argument, or only `settings`: {error}") from error
    if not isinstance(agent, Agent):
        raise UsageError(f"{name!r} is not an agent: it needs a `name` and an `invoke(request)` method.")
    return agent


def split_spec(spec: str) -> tuple[str, str | None]:
    """An agent's name and its model, from `name[:model]` or `module:Class[:model]`."""
    source, _, rest = spec.partition(":")
    attribute, _, model = rest.partition(":")
    # Models have colons too (`pi:ollama/qwen3:8b`), so only a class's name joins the first part.
    names_class = attribute.isidentifier() and ("." in source or attribute[0].isupper())
    if source not in AGENTS and names_class:
        return f"{source}:{attribute}", model or None
    return source, rest or None


def installed() -> list[str]:
    """The built-in model agents whose program is on PATH, in order of preference."""
    programs = {name: getattr(_class_of(name), "program", None) for name in AGENTS}
    return [name for name, program in programs.items() if program and shutil.which(program)]


def checkup(name: str) -> Checkup:
    """Look for an agent's program and credentials. No model is called."""
    kind = _class_of(name)
    return kind().checkup() if hasattr(kind, "checkup") else Checkup()


def _class_of(name: str) -> Any:
    return load(name, AGENTS, "hillclimb.agents", "agent")
