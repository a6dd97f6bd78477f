"""Reads the logs that cases are mined from, and shares them out among calls."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hillclimb.errors import require
from hillclimb.model.text import printable
from hillclimb.problem.spec import Problem

LOG_FILES, LOG_MB = 2000, 2
CALL_CHARACTERS = 100_000
CALL_CASES = 50
"""The most that one answer is asked to hold."""
_FEWEST_CHARACTERS = 2500

Piece = tuple[str, str]
"""A file's name, and its text or a part of it."""


def read_logs(place: Path, problem: Problem) -> tuple[dict[str, str], list[str]]:
    """The texts by name, and the names of files that are not text."""
    require(place.exists(), f"There is no folder or file {place}.")
    apart = "Searches hide mined logs from agents, so move the logs to a folder of their own."
    for needed in (*problem.scope, problem.cases or ""):
        inside = (problem.root / needed.lstrip("/")).is_relative_to(place)
        require(not inside, f"{place} holds {needed}, which a search needs. {apart}")
    texts, skipped, size = {}, [], 0
    for number, file in enumerate(_files(place), 1):
        size += file.stat().st_size
        require(
            number <= LOG_FILES and size <= LOG_MB << 20,
            f"{place} is over the limit of {LOG_FILES:,} files or {LOG_MB} MB. Mine it a part at a time.",
        )
        name = printable(file.name if file == place else file.relative_to(place).as_posix())
        text = file.read_text("utf-8-sig", errors="replace")
        if "\0" in text:
            skipped.append(name)
        elif text.strip():
            texts[name] = text
    require(texts, f"{place} holds no UTF-8 text to draft cases from.")
    return texts, skipped


def _files(place: Path) -> Iterator[Path]:
    """No hidden files and no links, for all of it goes to a model."""
    if place.is_file():
        yield place
    elif place.is_dir():
        for entry in sorted(place.iterdir()):
            if not entry.name.startswith(".") and not entry.is_symlink():
                yield from _files(entry)


def batches(texts: Mapping[str, str], count: int) -> list[list[Piece]]:
    """What each call reads. Only a file too long for one call is cut, between lines where it can be."""
    even_share = sum(map(len, texts.values())) * CALL_CASES // count
    size = min(max(even_share, _FEWEST_CHARACTERS), CALL_CHARACTERS)
    lines = re.compile(rf"[^\n]{{1,{CALL_CHARACTERS}}}\n?|\n")
    calls: list[dict[str, list[str]]] = []
    room = 0
    for name, text in texts.items():
        for part in lines.findall(text) if len(text) > size else [text]:
            if room <= 0:
                calls.append({})
                room = size
            calls[-1].setdefault(name, []).append(part)
            room -= len(part)
    return [[(name, "".join(parts)) for name, parts in batch.items()] for batch in calls]
