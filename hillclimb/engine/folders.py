"""Where hillclimb keeps its files. None of them is inside the user's project."""

import os
from hashlib import sha256
from pathlib import Path

from attrs import frozen
lazy import platformdirs

from hillclimb.model.summary import PATCH_NAME


def data_folder() -> Path:
    if chosen := os.environ.get("HILLCLIMB_DIR"):
        return Path(chosen).expanduser().resolve()
    return platformdirs.user_data_path("hillclimb").resolve()


def problem_key(root: Path) -> str:
    return sha256(os.fsencode(root.resolve())).hexdigest()[:16]


def problem_folder(root: Path) -> Path:
    """For what outlasts one search: approvals, digests and the count of holdout reads."""
    folder = data_folder() / "problems" / problem_key(root)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@frozen
class SearchFolder:
    path: Path

    @classmethod
    def of(cls, key: str) -> SearchFolder:
        return cls(data_folder() / "searches" / key)

    @property
    def baseline(self) -> Path:
        return self.path / "baseline"

    @property
    def work(self) -> Path:
        """Pooled workspaces, which last only as long as an engine does."""
        return self.path / "work"

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    @property
    def patch(self) -> Path:
        return self.path / PATCH_NAME

    def candidate(self, candidate_id: str) -> Path:
        return self.path.joinpath("candidates", candidate_id)
