"""Makes any Python import the candidate where an editable install would lead it to the user's project.

This folder is put on PYTHONPATH wherever the workspace cannot be mounted at the project's path. The file
runs in the user's own interpreter, which may be old, right after its `.pth` files.
"""

# ruff: noqa: PTH117, PTH118, PTH120
from __future__ import annotations

import os
import sys


def _within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _redirect(project: str, workdir: str, *shared: str) -> None:
    project = os.path.realpath(project)
    real_workdir = os.path.realpath(workdir)
    kept = [os.path.realpath(path) for path in (workdir, sys.prefix, os.path.dirname(__file__))]
    kept = [path for path in kept if not _within(project, path)]
    kept += [os.path.join(project, name) for name in shared]

    def moved(path: str) -> str:
        real = os.path.realpath(path) if os.path.isabs(path) else ""
        if _within(real, project) and not any(_within(real, folder) for folder in kept):
            return workdir + real[len(project) :]
        return path

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        tables = []
        if name.startswith("__editable__"):  # setuptools
            tables = [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
        elif name == "editables.redirector":  # hatchling and pdm
            tables = [module.RedirectingFinder._redirections]
        for table in tables:
            for package, place in table.items():
                table[package] = moved(place) if isinstance(place, str) else list(map(moved, place))

    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    write_bytecode = loader.set_data

    def spare_project(self: object, path: str, data: bytes, **options: int) -> None:
        real = os.path.realpath(path)
        if not _within(real, project) or _within(real, real_workdir):
            write_bytecode(self, path, data, **options)

    loader.set_data = spare_project


def _hand_on() -> None:
    """Runs the `sitecustomize` that this one stands in front of, if there is one."""
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        sys.modules[__name__] = this
        if error.name != __name__:
            raise


if __name__ == "sitecustomize":
    if "HILLCLIMB_REDIRECT" in os.environ:
        _redirect(*os.environ["HILLCLIMB_REDIRECT"].split("\n"))
    _hand_on()
