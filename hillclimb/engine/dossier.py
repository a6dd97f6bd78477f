"""A candidate's own folder: its prompt, its agent's logs and its changeset."""

import os
from pathlib import Path

from hillclimb import durable
from hillclimb.engine.folders import SearchFolder
from hillclimb.errors import RecordError
from hillclimb.workspace import Changeset, disk


def log_name(candidate: str, call: int) -> str:
    """Relative to the search's folder."""
    return f"candidates/{candidate}/agent-{call + 1}.log"


class Dossier:
    """Its paths are strings, because `Path` objects would be a good part of a quick attempt's time."""

    def __init__(self, search: SearchFolder, candidate: str) -> None:
        self._folder = f"{search.path}/candidates/{candidate}"
        self._changeset = f"{self._folder}/changeset"
        self._prompt = f"{self._folder}/prompt.md"
        self._workspace = f"{self._folder}/workdir"

    @property
    def has_prompt(self) -> bool:
        return os.access(self._prompt, os.F_OK)

    def save_prompt(self, prompt: str) -> None:
        self._write(self._prompt, [prompt.encode(errors="replace")])

    def save(self, changeset: Changeset) -> None:
        self._write(self._changeset, changeset.packed())

    def sync(self) -> None:
        """Make the changeset outlast a power cut, as the record that names it will."""
        durable.sync(self._changeset, self._folder, self._folder.rpartition("/")[0])

    def load(self) -> Changeset:
        return Changeset.load(Path(self._changeset))

    def saved(self) -> Changeset | None:
        """The changeset, unless its engine died before it was whole."""
        try:
            return self.load()
        except RecordError:
            return None

    def note_workspace(self, workdir: Path, scratch: Path) -> None:
        """Leave word of where a call takes place, so that its work can be salvaged."""
        self._write(self._workspace, [os.fsencode(f"{workdir}\n{scratch}")])

    def workspace(self) -> tuple[Path, Path] | None:
        """The working and scratch folders of the latest call, if it got that far."""
        note = disk.read(self._workspace)
        workdir, _, scratch = os.fsdecode(note.content if note else b"").partition("\n")
        return (Path(workdir), Path(scratch)) if scratch else None

    def logs(self) -> list[Path]:
        return [*Path(self._folder).glob("agent-*.log")]

    def _write(self, path: str, pieces: list[bytes]) -> None:
        if not os.access(self._folder, os.F_OK):
            os.makedirs(self._folder, exist_ok=True)  # noqa: PTH103
        disk.write(path, pieces)
