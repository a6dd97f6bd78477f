"""Gives tools a private place to write, without losing what the user has already downloaded."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hillclimb.model.calls import SandboxSettings

CACHE_VARIABLES = """
    XDG_CACHE_HOME XDG_STATE_HOME UV_CACHE_DIR PIP_CACHE_DIR POETRY_CACHE_DIR npm_config_cache
    YARN_CACHE_FOLDER BUN_INSTALL_CACHE_DIR GOCACHE CCACHE_DIR MPLCONFIGDIR NUMBA_CACHE_DIR CUDA_CACHE_PATH
    TRITON_CACHE_DIR HF_MODULES_CACHE CHROME_CONFIG_HOME""".split()  # noqa: SIM905


def variables(user: Mapping[str, str], scratch: Path, network: bool) -> dict[str, str]:
    """With no network there is nothing to add to the user's downloads, so they are used where they are."""
    env = {name: f"{scratch}/cache/{name.lower()}" for name in CACHE_VARIABLES}
    env["TMPDIR"] = f"{scratch}/tmp"
    home = user.get("HOME", "")
    cache = user.get("XDG_CACHE_HOME", f"{home}/.cache")
    tools = {"PLAYWRIGHT_BROWSERS_PATH": f"{cache}/ms-playwright", "COREPACK_HOME": f"{cache}/node/corepack"}
    models = {"HF_HOME": f"{cache}/huggingface", "TORCH_HOME": f"{cache}/torch"}
    in_place = tools if network else tools | models
    env |= {name: path for name, path in in_place.items() if name not in user and Path(path).is_dir()}
    if not network:
        return env | {"CARGO_NET_OFFLINE": "true"}
    env |= {
        name: f"{scratch}/cache/{name.lower()}" for name in ("CARGO_HOME", "GOPATH", "GOMODCACHE", *models)
    }
    modules = user.get("GOMODCACHE", f"{user.get('GOPATH', f'{home}/go').split(os.pathsep)[0]}/pkg/mod")
    if Path(modules).is_dir():
        env["GOPROXY"] = (
            f"file://{modules}/cache/download,{user.get('GOPROXY', 'https://proxy.golang.org,direct')}"
        )
    return env | {"GOFLAGS": f"{user.get('GOFLAGS', '')} -modcacherw".strip()}


def prepare(sandbox: SandboxSettings, workdir: Path, env: Mapping[str, str]) -> None:
    """Makes what `variables` points at and tools would not make for themselves."""
    if not (scratch := sandbox.scratch):
        return
    # An earlier command may have locked the folder or left links there, so only new folders are filled.
    if not os.access(f"{scratch}/tmp", os.F_OK):
        with suppress(OSError):
            (scratch / "tmp").mkdir(parents=True)
    if env.get("CARGO_HOME") == f"{scratch}/cache/cargo_home" and os.access(workdir / "Cargo.toml", os.F_OK):
        with suppress(OSError):
            (scratch / "cache").mkdir()
            _link_crates(Path(env["CARGO_HOME"]))


def _link_crates(private: Path) -> None:
    original = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    private.mkdir()
    for name in ("bin", "config.toml", "config"):
        if (original / name).exists():
            (private / name).symlink_to(original / name)
    for name in ("registry/index", "registry/cache"):
        if (original / name).is_dir():
            shutil.copytree(original / name, private / name, copy_function=os.symlink)
