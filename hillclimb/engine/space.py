"""On a full disk a failure says nothing about the candidate, so the search stops instead."""

import shutil
from pathlib import Path

from hillclimb.errors import RecordError

LEAST_FREE_MB = 8


def require_disk_space(folder: Path) -> None:
    if shutil.disk_usage(folder).free < LEAST_FREE_MB << 20:
        raise RecordError(f"The disk that holds {folder} is full.")
