"""Line-by-line differences, and three-way merges of one file."""

import difflib
import io
import itertools
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import frozen

from hillclimb.workspace import git
from hillclimb.workspace.changeset import File

# difflib can take cubic time, so larger comparisons go to git.
_MAX_LINE_PAIRS = 200**2
_MAX_SECONDS = 5


class Conflict(Exception):
    """Two changes cannot both be made."""


@frozen(order=True)
class Edit:
    """The old lines from `start` up to `end` give way to `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    @property
    def growth(self) -> int:
        return len(self.lines) - (self.end - self.start)


def split(content: bytes) -> list[bytes]:
    return io.BytesIO(content).readlines()


def edits(old: list[bytes], new: list[bytes]) -> list[Edit]:
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if set(old).isdisjoint(new):
        spans = [(0, len(old), 0, len(new))] if old or new else []
    elif len(old) * len(new) <= _MAX_LINE_PAIRS:
        codes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        spans = [code[1:] for code in codes if code[0] != "equal"]
    else:
        spans = _spans_from_git(old, new)
    return [Edit(head + start, head + end, tuple(new[low:high])) for start, end, low, high in spans]


def _common_length(old: list[bytes], new: list[bytes]) -> int:
    unequal = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))


def _spans_from_git(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_bytes(b"".join(old))
        Path(folder, "new").write_bytes(b"".join(new))
        arguments = ("-c", "core.attributesFile=", "diff", "--no-index", "--text", "-U0", "old", "new")
        with git.start(Path(folder), *arguments, env={**git.NO_USER_CONFIG, "GIT_DIR": folder}) as process:
            try:
                output, _ = process.communicate(timeout=_MAX_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                output = b""
    headers = re.findall(rb"^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", output, re.MULTILINE)
    return [(*_span(*header[:2]), *_span(*header[2:])) for header in headers] or [(0, len(old), 0, len(new))]


def _span(first: bytes, length: bytes) -> tuple[int, int]:
    count = int(length or 1)
    start = int(first) - bool(count)
    return start, start + count


def edited(old: list[bytes], changes: Iterable[Edit]) -> bytes:
    pieces: list[bytes] = []
    position = 0
    for edit in sorted(changes):
        pieces += [*old[position : edit.start], *edit.lines]
        position = edit.end
    return b"".join(pieces + old[position:])


def merged(base: File | None, ours: File | None, theirs: File | None) -> File | None:
    """One file with both sides' changes, where None is no file. Raises `Conflict`."""
    if not (base and ours and theirs):
        return _either(base, ours, theirs)
    if base.is_link or ours.is_link or theirs.is_link:
        return _either(base, ours, theirs)
    mode = _either(base.mode, ours.mode, theirs.mode)
    try:
        return File(_either(base.content, ours.content, theirs.content), mode)
    except Conflict:
        if not (base.is_text and ours.is_text and theirs.is_text):
            raise
    old = split(base.content)
    both = sorted(
        {line for side in (ours, theirs) for line in _line_by_line(edits(old, split(side.content)))}
    )
    for first, second in itertools.pairwise(both):
        # Neighbours are safe only if neither adds lines, whose order or repetition would be a guess.
        if second.start < first.end or (second.start == first.end and max(first.growth, second.growth) > 0):
            raise Conflict
    return File(edited(old, both), mode)


def _either[T](base: T, ours: T, theirs: T) -> T:
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    raise Conflict


def _line_by_line(changes: Iterable[Edit]) -> Iterator[Edit]:
    """Splits what keeps its length, so that a line which both sides changed alike is no conflict."""
    for edit in changes:
        if edit.growth:
            yield edit
        else:
            yield from (Edit(at, at + 1, (line,)) for at, line in enumerate(edit.lines, edit.start))
