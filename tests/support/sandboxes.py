"""Runs things under each sandbox, as the tests' own user and as an ordinary one."""

import atexit
import os
import shutil
import stat
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

import hillclimb
from hillclimb.execution.sandbox import native_backends, probe

BACKENDS = native_backends()
NOBODY = 65534
USERS = ("root", "ordinary") if os.getuid() == 0 else ("ordinary",)


def require(backend):
    """The backend's name, or a skip where this machine cannot run it."""
    if backend != "off" and not (found := probe(backend)).holds:
        pytest.skip(f"{backend} does not work here: {found.problem}")
    return backend


@contextmanager
def open_folder():
    """A temporary folder that, unlike pytest's, another user can be given."""
    with tempfile.TemporaryDirectory(prefix="sandboxes-", dir="/tmp") as folder:
        yield Path(folder).resolve()


def give_to(user, folder):
    if _must_switch(user):
        for path in (folder, *folder.rglob("*")):
            os.lchown(path, NOBODY, NOBODY)


def python_as(user, *arguments, env=None, **options):
    """`subprocess.run` of a Python that can import hillclimb, as one of USERS. Output is captured."""
    python, variables = _ordinary_python() if _must_switch(user) else (sys.executable, {})
    if _must_switch(user):
        options |= {"user": NOBODY, "group": NOBODY, "extra_groups": ()}
    env = {**(os.environ if env is None else env), **variables}
    return subprocess.run([python, *arguments], env=env, capture_output=True, **{"cwd": "/", **options})


def _must_switch(user):
    return user == "ordinary" and os.getuid() == 0


@cache
def _ordinary_python():
    packages = [
        _reachable(Path(hillclimb.__file__).parent).parent,
        _reachable(Path(sysconfig.get_path("purelib"))),
    ]
    variables = {"PYTHONPATH": os.pathsep.join(map(str, packages))}
    name = "python{}.{}".format(*sys.version_info)
    if (system := Path("/usr/bin", name)).exists():
        return str(system), variables
    prefix = _reachable(Path(sys.base_prefix))
    return str(prefix / "bin" / name), variables | {"LD_LIBRARY_PATH": str(prefix / "lib")}


def _reachable(folder):
    """The folder or, where it lies in a private one such as /root, a copy."""
    if all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents)):
        return folder
    holder = Path(tempfile.mkdtemp(prefix="sandboxes-", dir="/tmp"))
    holder.chmod(0o755)
    atexit.register(shutil.rmtree, holder)
    return Path(shutil.copytree(folder, holder / folder.name, symlinks=True))
