"""The variables that a command gets: the user's own, less secrets, and pointed at the candidate."""

import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from hillclimb.execution import caches
from hillclimb.execution.walls import CREDENTIAL_VARIABLES, REDIRECT, seen_at, within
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


def environment(sandbox: SandboxSettings, workdir: Path, passed: Iterable[str] = ()) -> dict[str, str]:
    """A fresh dict. The variables in `passed` are kept even if they look secret."""
    # The raw table makes a key that is never stale and costs far less than decoding every variable.
    snapshot = tuple(os.environ._data.items())  # type: ignore[attr-defined]
    return dict(_environment(snapshot, sandbox, workdir, tuple(passed)))


@lru_cache(maxsize=256)
def _environment(
    snapshot: tuple[tuple[bytes, bytes], ...],
    sandbox: SandboxSettings,
    workdir: Path,
    passed: tuple[str, ...],
) -> dict[str, str]:
    env, in_project = _inherited(snapshot, sandbox.project, sandbox.shared, passed)
    home = seen_at(sandbox, workdir)
    env = env | {"PWD": str(home)}
    for name, entries in in_project.items():
        env[name] = os.pathsep.join(str(home / each) if isinstance(each, Path) else each for each in entries)
    if sandbox.scratch:
        private = caches.variables(env, sandbox.scratch, sandbox.network)
        env |= {name: value for name, value in private.items() if name not in passed or name not in env}
    if ".venv" in sandbox.shared:
        env["UV_NO_SYNC"] = "1"  # `uv run` would reinstall the project into the user's own environment.
    if sandbox.project and sandbox.backend != "bubblewrap":
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(REDIRECT), env.get("PYTHONPATH")]))
        env["HILLCLIMB_REDIRECT"] = "\n".join([str(sandbox.project), str(workdir), *sandbox.shared])
    return env


@lru_cache(maxsize=16)
def _inherited(
    snapshot: tuple[tuple[bytes, bytes], ...],
    project: Path | None,
    shared: tuple[str, ...],
    passed: tuple[str, ...],
) -> tuple[dict[str, str], dict[str, list[str | Path]]]:
    """The variables to keep, and the entries of those that point into the project, as relative paths."""
    env = {
        name: value
        for name, value in ((os.fsdecode(name), os.fsdecode(value)) for name, value in snapshot)
        if name in passed or not (_looks_secret(name, value) or LEADS_OUTSIDE.fullmatch(name))
    }
    # Version managers put links below /run, which is hidden.
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    env["PATH"] = os.pathsep.join(
        os.path.realpath(each) if within(each, "/run") else each for each in folders
    )
    if not project:
        return env, {}
    root = os.path.realpath(project)

    def relative(entry: str) -> str | Path:
        real = os.path.realpath(entry) if entry.startswith("/") else ""
        inside = within(real, root) and not within(real, *(f"{root}/{name}" for name in shared))
        return Path(real).relative_to(root) if inside else entry

    split = {
        name: [*map(relative, value.split(os.pathsep))]
        for name, value in env.items()
        if name not in ("HOME", "PWD")
    }
    return env, {
        name: entries for name, entries in split.items() if any(isinstance(e, Path) for e in entries)
    }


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


def redact(text: str, secrets: Iterable[str]) -> str:
    encoded = [secret.encode(errors="surrogatepass") for secret in secrets]
    return masked(text.encode(errors="surrogatepass"), encoded).decode(errors="surrogatepass")
