"""A search's best in a form that can be committed: its files in scope, and the flags that it was given."""

import base64
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from attrs import fields_dict, frozen

from hillclimb.api.result import Result
from hillclimb.engine import instrument
from hillclimb.errors import UsageError
from hillclimb.execution.environment import known_secrets
from hillclimb.problem import load as problems
from hillclimb.problem.settings import Settings
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Changeset, File
from hillclimb.workspace.changeset import EXECUTABLE, MAX_BYTES, REGULAR, SYMLINK

FORMAT = 1
_MARK = "hillclimb_reference"
_MODES = {"file": REGULAR, "executable": EXECUTABLE, "symlink": SYMLINK}
_CARRIED = {*fields_dict(Problem), "keep", "judge"} - {"root", "extra_files", "council"}


@frozen
class Reference:
    search: str
    score: float | None
    """For the reader. A check measures afresh."""
    settings: Mapping[str, Any]
    """What the search was told beyond its folder's own settings."""
    files: Mapping[str, File]

    @classmethod
    def of(cls, result: Result) -> Self:
        snapshot, best = result.snapshot, result.shelf.get(result.state.best.id)
        problem, _ = problems.restore(result.meta.settings)
        paths = sorted({*instrument.scope_of(problem, snapshot).files, *best.files} - best.deleted)
        files = {path: file for path in paths if (file := snapshot.read(path, best))}
        files = {path: file for path, file in files.items() if not is_reference(file.content)}
        return cls(result.id, result.best.score, _flags(result, problem), files)

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise UsageError(f"There is no file {path}. Write one with `hillclimb check --save {path}`.")
        try:
            data = json.loads(path.read_bytes())
            if data[_MARK] > FORMAT:
                raise UsageError(f"{path} has format {data[_MARK]}, which is newer than this release reads.")
            files = Changeset({name: _decoded(entry) for name, entry in data["files"].items()}).files
            if unknown := data["settings"].keys() - _CARRIED:
                raise ValueError(f"it cannot set {min(unknown)}")
            return cls(str(data["search"]), data["score"], data["settings"], files)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise UsageError(
                f"{path} is not a reference, or is damaged ({type(error).__name__}: {error}). "
                "Write one with `hillclimb check --save FILE`."
            ) from error

    def write(self, path: Path, root: str) -> None:
        if path.exists() and path.stat().st_size and not holds_reference(path):
            raise UsageError(f"{path} exists, and is not a reference. Choose another name.")
        if sum(len(file.content) for file in self.files.values()) > MAX_BYTES:
            raise UsageError(f"The files in scope are past a reference's limit of {MAX_BYTES >> 20} MB.")
        head = {_MARK: FORMAT, "search": self.search, "score": self.score}
        files = {name: _encoded(file) for name, file in self.files.items()}
        text = json.dumps(head | {"settings": _portable(self.settings, root), "files": files}, indent=1)
        for secret, name in known_secrets().items():
            if secret in text:
                raise UsageError(f"The reference would hold the value of ${name}, so it was not written.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")


def is_reference(content: bytes) -> bool:
    return _MARK.encode() in content[:40]


def holds_reference(path: Path) -> bool:
    with path.open("rb") as file:
        return is_reference(file.read(40))


def _flags(result: Result, problem: Problem) -> dict[str, Any]:
    try:
        own = problems.dump(*problems.load(result.snapshot.tree))
    except UsageError:
        plain = Problem(root=problem.root, goal="?", scope="?", measure="?", direction="max")
        own = problems.dump(plain, Settings()) | {"direction": None}
    # Judges that only spot-checked have no part in the score.
    keys = _CARRIED if result.state.verdicts else _CARRIED - {"judge"}
    return {
        key: value
        for key, value in result.meta.settings.items()
        if key in keys and value not in (None, own.get(key))
    }


def _portable(settings: Mapping[str, Any], root: str) -> Any:
    """Commands as they would be typed on another machine."""
    text = re.sub(rf"{re.escape(json.dumps(root)[1:-1])}(?![\w.-])", ".", json.dumps(settings))
    for folder in filter(os.path.isabs, os.get_exec_path()):
        text = re.sub(rf"(?<![\w./-]){re.escape(folder.rstrip('/'))}/(?=[\w.+-]+(?![\w./+-]))", "", text)
    if Path.home().name and f"{Path.home()}/" in text:
        raise UsageError(
            f"The search's flags name a path in {Path.home()}, which no other machine has. "
            "Search again with commands that work from the project's folder, or put them in hillclimb.toml."
        )
    return json.loads(text)


def _encoded(file: File) -> dict[str, Any]:
    kind = next(name for name, mode in _MODES.items() if mode == file.mode)
    with suppress(UnicodeDecodeError):
        return {"type": kind, "lines": file.content.decode().split("\n")}
    return {"type": kind, "base64": base64.b64encode(file.content).decode()}


def _decoded(entry: Mapping[str, Any]) -> File:
    content = "\n".join(entry["lines"]).encode() if "lines" in entry else base64.b64decode(entry["base64"])
    return File(content, _MODES[entry["type"]])
