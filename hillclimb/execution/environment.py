"""The variables that a command gets: the user's own, less secrets, and pointed at the candidate."""

import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from hillclimb.execution import caches
from hillclimb.execution.walls import CREDENTIAL_VARIABLES, REDIRECT, real, seen_at, within
from hillclimb.execution.warden.output import masked
from hillclimb.model.calls import SandboxSettings

SECRET_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|CONNECTION_?STRING|(KEY|TOKEN)(_|\d*$)|_PWD$"
    r"|(^|_)(KEYS|PASS|PAT|O?AUTH|AUTHORIZATION|BEARER|JWT|DSN|SESSION|HEADERS|PRIVATE)(_|$)",
    re.IGNORECASE,
)
SECRET_VALUE = re.compile(
    r"://[^/\s]*:[^/\s]+@|https?://[^/\s]+@|\bpassword=|PRIVATE KEY-----"
    r"|^(sk-|gh[opsu]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|AIza)[\w-]{16,}$"
)
LEADS_OUTSIDE = re.compile(
    r"HILLCLIMB_.*|GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|.*OBJECT_DIRECTOR.*)"
    r"|GIT_CONFIG_(COUNT|PARAMETERS|KEY_.*|VALUE_.*)|OLDPWD|TE?MP|TMUX.*|DISPLAY|WAYLAND_DISPLAY|XDG_RUNTIME_DIR"
    r"|CARGO_(BUILD_)?TARGET_DIR|PYTHONPYCACHEPREFIX|NPM_CONFIG_CACHE|" + "|".join(CREDENTIAL_VARIABLES)
)


def environment(sandbox: SandboxSettings, workdir: Path, passed: Collection[str] = ()) -> dict[str, str]:
    """The variables in `passed` are kept even if they look secret."""
    env = {
        name: value
        for name, value in os.environ.items()
        if name in passed or not (_looks_secret(name, value) or LEADS_OUTSIDE.fullmatch(name))
    }
    # Version managers put links below /run, which is hidden.
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    env["PATH"] = os.pathsep.join(real(each) if within(each, "/run") else each for each in folders)
    home = seen_at(sandbox, workdir)
    if sandbox.project:
        root = real(sandbox.project)
        for name in env.keys() - {"HOME"}:
            entries = env[name].split(os.pathsep)
            env[name] = os.pathsep.join(_moved(entry, root, sandbox.shared, home) for entry in entries)
    env["PWD"] = str(home)
    if sandbox.scratch:
        private = caches.variables(env, sandbox.scratch, sandbox.network)
        env |= {name: value for name, value in private.items() if name not in passed or name not in env}
    if ".venv" in sandbox.shared:
        env["UV_NO_SYNC"] = "1"  # `uv run` would reinstall the project into the user's own environment.
    if sandbox.project and sandbox.backend != "bubblewrap":
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(REDIRECT), env.get("PYTHONPATH")]))
        env["HILLCLIMB_REDIRECT"] = "\n".join([str(sandbox.project), str(workdir), *sandbox.shared])
    return env


def _moved(entry: str, root: str, shared: Iterable[str], home: Path) -> str:
    """A path into the project leads to the candidate's copy instead."""
    target = real(entry) if entry.startswith("/") else ""
    inside = within(target, root) and not within(target, *(f"{root}/{name}" for name in shared))
    return str(home / Path(target).relative_to(root)) if inside else entry


def _looks_secret(name: str, value: str) -> bool:
    return bool(SECRET_NAME.search(name) or SECRET_VALUE.search(value))


def secret_values(names: Iterable[str]) -> tuple[str, ...]:
    """The values of these variables, also as JSON would quote them.

    A value as plain as `1` or `true` is left out: masking it would corrupt scores and hide nothing.
    """
    values = [
        value
        for name in names
        if len(value := os.environ.get(name, "").strip()) >= 6
        and (_looks_secret(name, value) or not value.replace(".", "").isdigit())
    ]
    return tuple(dict.fromkeys([*values, *(json.dumps(value)[1:-1] for value in values)]))


def known_secrets() -> dict[str, str]:
    """Secrets in this process's variables, each with its variable. Shorter ones would turn up by chance."""
    return {
        value: name
        for name in filter(SECRET_NAME.search, os.environ)
        for value in secret_values([name])
        if len(value) >= 12 and not value.startswith("/")
    }


def redact(text: str, secrets: Iterable[str]) -> str:
    encoded = [secret.encode(errors="surrogatepass") for secret in secrets]
    return masked(text.encode(errors="surrogatepass"), encoded).decode(errors="surrogatepass")
