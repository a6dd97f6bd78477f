"""Writes that neither a reader nor a crash finds half done."""

import os
from pathlib import Path


def replace(path: Path, content: bytes, *, synced: bool = False) -> None:
    """Readers see the old file or the new one, whole. A `synced` one outlasts a power cut."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        if synced:
            sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if synced:
        sync(path.parent, path.parent.parent)


def sync(*paths: str | Path) -> None:
    """A new file is on disk once it and the new folders around it have been synced."""
    for path in paths:
        file = os.open(path, os.O_RDONLY)
        try:
            os.fsync(file)
        finally:
            os.close(file)
