"""A CLI's surroundings: the user's own folders, the fresh home that stands in for them, and the workspace."""

import os
import shutil
import site
from collections.abc import Iterable, Mapping
from pathlib import Path

from attrs import field, frozen

_XDG = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
_ASIDE = ".set-aside"


@frozen
class Home:
    """What a CLI needs beside the files in its fresh home."""

    variables: Mapping[str, str] = field(factory=dict)
    passed: tuple[str, ...] = ()
    """Names of more secret variables."""
    secrets: tuple[str, ...] = ()
    readable: tuple[Path, ...] = ()


def user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def xdg_folder(variable: str) -> Path:
    return user_folder(variable, _XDG[variable])


def home_variables(home: Path) -> dict[str, str]:
    return {"HOME": str(home), **{name: str(home / folder) for name, folder in _XDG.items()}}


def toolchains() -> dict[str, str]:
    """What the agent's commands would otherwise look for in the fresh home."""
    paths = {
        "ASDF_DATA_DIR": Path.home() / ".asdf",
        "MISE_DATA_DIR": xdg_folder("XDG_DATA_HOME") / "mise",
        "PYTHONUSERBASE": Path(site.getuserbase()),
        "RUSTUP_HOME": Path.home() / ".rustup",
        "VOLTA_HOME": Path.home() / ".volta",
    }
    return {name: str(path) for name, path in paths.items() if path.exists()}


def installation(program: Path) -> Path:
    """What the program needs to start, which may lie inside something hidden."""
    packages = [folder for folder in program.parents if folder.name == "node_modules"]
    return packages[-1] if packages else program.resolve()


def set_aside(workdir: Path, names: Iterable[str]) -> None:
    """Rename entries at the top of a workspace, so that a CLI does not find them."""
    for name in names:
        if os.path.lexists(workdir / name):
            (workdir / name).rename(workdir / (name + _ASIDE))


def put_back(workdir: Path, names: Iterable[str]) -> None:
    for name in names:
        aside, place = workdir / (name + _ASIDE), workdir / name
        if os.path.lexists(aside):
            shutil.rmtree(place, ignore_errors=True)
            place.unlink(missing_ok=True)
            aside.rename(place)
