"""Finds a Python that has what a problem needs: the user's own, or an environment laid over it."""

import json
import logging
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from typing import Any

lazy from filelock import FileLock
lazy from packaging.requirements import InvalidRequirement, Requirement
lazy from packaging.utils import canonicalize_name
lazy from platformdirs import user_cache_path

from hillclimb.errors import UsageError, require
from hillclimb.problem.files import SETTINGS_LIMIT_MB, read_text

_OWN = "python3"
_DESCRIBE = """
import importlib.metadata, importlib.util, json, platform, sys, sysconfig
found = list(importlib.metadata.distributions())[::-1]
print(json.dumps({
    "packages": {str(each.metadata["Name"]): each.version for each in found},
    "absent": [name for name in sys.argv[1:] if not importlib.util.find_spec(name)],
    "markers": {"python_version": "%d.%d" % sys.version_info[:2],
                "python_full_version": platform.python_version()},
    "sites": [path for path in sys.path if path.endswith("-packages")],
    "home": sysconfig.get_path("purelib"),
}))
"""
_INSTALL = ("-m", "pip", "install", "--no-input", "--only-binary", ":all:", "-r", "requirements.txt")
"""Wheels only: building a package would run its code outside the sandbox."""
_MODULE = re.compile(r"^(?:from|import) (\w+)|`(\w+)`", re.MULTILINE)
_COMMENT = re.compile(r"(^|\s)#.*")


def taken_for_granted(folder: Path, provided: Mapping[str, str], but: str = "") -> dict[str, str]:
    """Of the packages that a tool provides, by module, those that a problem imports or speaks of."""
    files = [path for path in (*folder.glob("*.py"), *folder.glob("*.md")) if path.is_file()]
    files = [path for path in files if not fnmatch(path.name, but)]
    texts = (path.read_text("utf-8", errors="replace") for path in files)
    named = {"".join(groups) for text in texts for groups in _MODULE.findall(text)}
    return {module: package for module, package in provided.items() if module in named}


def requirements_in(path: Path, *, optional: bool = False) -> list[str]:
    if optional and not path.exists():
        return []
    text = read_text(path, SETTINGS_LIMIT_MB).replace("\\\n", " ")
    return [line for raw in text.splitlines() if (line := _COMMENT.sub("", raw).strip())]


def python_with(requirements: Sequence[str], modules: Mapping[str, str] = {}) -> str:
    """The Python to use, as a word for the shell. `modules` has the package to install for each."""
    if not (requirements or modules):
        return _OWN
    own = _description(_OWN, *modules)
    lines = sorted({*requirements, *(modules[name] for name in own["absent"])})
    lacking = [line for line in lines if _lacks(own, line)]
    if not lacking:
        return _OWN
    # Pins and options bind whatever is installed. A bare name that is there already changes nothing.
    wanted = [line for line in lines if line in lacking or not re.fullmatch(r"[\w.-]+", line)]
    return shlex.quote(str(_environment(own, wanted, lacking)))


def _lacks(python: Mapping[str, Any], line: str) -> bool:
    try:
        needed = Requirement(line.partition(" --")[0])
    except InvalidRequirement:
        return not line.startswith("-")
    if needed.marker and not needed.marker.evaluate(python["markers"]):
        return False
    versions = {canonicalize_name(name): version for name, version in python["packages"].items()}
    version = versions.get(canonicalize_name(needed.name))
    return version is None or not needed.specifier.contains(version, prereleases=True)


def _environment(own: Mapping[str, Any], wanted: list[str], lacking: list[str]) -> Path:
    key = sha256(json.dumps([own["home"], own["markers"], wanted]).encode()).hexdigest()[:16]
    folder = user_cache_path("hillclimb", ensure_exists=True) / f"python-{key}"
    python, finished = folder / "bin" / "python", folder / "finished"
    with FileLock(f"{folder}.lock"):
        if not finished.exists():
            logging.getLogger("hillclimb").warning("Installing %s into %s.", ", ".join(lacking), folder)
            _call(_OWN, "-m", "venv", "--clear", str(folder))
            link = "".join(f"import site; site.addsitedir({site!r})\n" for site in own["sites"])
            Path(_description(str(python))["home"], "underneath.pth").write_text(link, "utf-8")
            (folder / "requirements.txt").write_text("\n".join(wanted), "utf-8")
            _call(str(python), *_INSTALL, cwd=folder)
            finished.touch()
    return python


def _description(python: str, *modules: str) -> Any:
    require(shutil.which(python), f"This problem needs Python, and there is no {python} on PATH.")
    return json.loads(_call(python, "-B", "-c", _DESCRIBE, *modules).splitlines()[-1])


def _call(*argv: str, cwd: Path = Path("/")) -> str:
    done = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise UsageError(
            f"The problem's requirements could not be installed:\n{(done.stderr or done.stdout)[-1500:]}\n"
            f"Install them into the {_OWN} on your PATH, which is then used as it is."
        )
    return done.stdout
