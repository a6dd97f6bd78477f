"""A changeset as a size, as a diff to read, and as a patch for `git apply`."""

import base64
import re
import string
import zlib
from collections.abc import Iterator

from hillclimb.model.candidate import Change
from hillclimb.workspace import git, lines
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import Changeset, File

_CONTEXT = 3
_LENGTH_LETTERS = (string.ascii_uppercase + string.ascii_lowercase).encode()
_STRAY_WHITESPACE = re.compile(rb"[ \t\r]$|^[ \t]* \t|\n\n\Z|\A\n\Z", re.MULTILINE)


def describe(baseline: Baseline, changeset: Changeset) -> Change:
    added = removed = 0
    for path in changeset.paths:
        old, new = baseline.read(path), changeset.files.get(path)
        if not _is_binary(old, new):
            for edit in lines.edits(_lines(old), _lines(new)):
                added += len(edit.lines)
                removed += edit.end - edit.start
    return Change(changeset.digest, baseline.gist(changeset), changeset.paths, added, removed)


def diff(baseline: Baseline, old: Changeset, new: Changeset) -> str:
    """A unified diff to read. It never shows a private file."""
    pieces = []
    for path in sorted({*old.paths, *new.paths}):
        before, after = baseline.read(path, old), baseline.read(path, new)
        if before != after and not baseline.is_private(path):
            readable = path.isprintable()
            names = [f"{side}/{path}".encode() if readable else git.quoted(f"{side}/{path}") for side in "ab"]
            body = b"Binary file changed\n" if _is_binary(before, after) else _text(names, before, after)
            pieces.append(_header(names, before, after) + body)
    return b"".join(pieces).decode(errors="replace")


def patch(baseline: Baseline, changeset: Changeset) -> bytes:
    """For `git apply` in the problem's folder."""
    dialect = baseline.manifest.dialect
    pieces = []
    for path, old, new in _steps(baseline, changeset):
        names = [git.quoted(f"{side}/{dialect.prefix}{path}") for side in "ab"]
        pieces.append(_header(names, old, new))
        # Git's whitespace rules pass over a binary patch.
        stray = dialect.strict_whitespace and new and _STRAY_WHITESPACE.search(new.content)
        if _content(old) != _content(new) and (stray or _is_binary(old, new)):
            pieces.append(_binary(old, new, dialect.algorithm))
        else:
            pieces.append(_text(names, old, new))
    return b"".join(pieces)


def in_project(baseline: Baseline, path: str) -> File | None:
    """A file as the user's folder had it at the snapshot."""
    return None if path in baseline.manifest.extra else baseline.read(path)


def _steps(baseline: Baseline, changeset: Changeset) -> Iterator[tuple[str, File | None, File | None]]:
    for path in [*sorted(changeset.deleted), *sorted(changeset.files)]:
        old, new = in_project(baseline, path), changeset.files.get(path)
        if old and new and old.is_link != new.is_link:
            yield path, old, None
            yield path, None, new
        elif old != new:
            yield path, old, new


def _content(file: File | None) -> bytes:
    return file.content if file else b""


def _lines(file: File | None) -> list[bytes]:
    return lines.split(_content(file))


def _is_binary(old: File | None, new: File | None) -> bool:
    return b"\0" in _content(old) or b"\0" in _content(new)


def _header(names: list[bytes], old: File | None, new: File | None) -> bytes:
    first = b"diff --git %b %b\n" % tuple(names)
    if old and new:
        return first + (b"old mode %o\nnew mode %o\n" % (old.mode, new.mode)) * (old.mode != new.mode)
    if old:
        return first + b"deleted file mode %o\n" % old.mode
    assert new
    return first + b"new file mode %o\n" % new.mode


def _text(names: list[bytes], old: File | None, new: File | None) -> bytes:
    before = _lines(old)
    groups: list[list[lines.Edit]] = []
    for edit in lines.edits(before, _lines(new)):
        if not groups or edit.start - groups[-1][-1].end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(edit)
    if not groups:
        return b""
    pieces = [b"--- %b\n+++ %b\n" % (names[0] if old else b"/dev/null", names[1] if new else b"/dev/null")]
    shift = 0
    for group in groups:
        pieces += _hunk(before, group, shift)
        shift += sum(edit.growth for edit in group)
    return b"".join(pieces)


def _hunk(old: list[bytes], group: list[lines.Edit], shift: int) -> Iterator[bytes]:
    start, end = max(group[0].start - _CONTEXT, 0), min(group[-1].end + _CONTEXT, len(old))
    removed = end - start
    added = removed + sum(edit.growth for edit in group)
    yield b"@@ -%d,%d +%d,%d @@\n" % (start + bool(removed), removed, start + shift + bool(added), added)
    for edit in [*group, lines.Edit(end, end, ())]:
        for sign, run in (
            (b" ", old[start : edit.start]),
            (b"-", old[edit.start : edit.end]),
            (b"+", edit.lines),
        ):
            for line in run:
                yield sign + line + b"\n\\ No newline at end of file\n" * (not line.endswith(b"\n"))
        start = edit.end


def _binary(old: File | None, new: File | None, algorithm: str) -> bytes:
    absent = "0" * len(git.blob_id(b"", algorithm))
    ids = (git.blob_id(file.content, algorithm) if file else absent for file in (old, new))
    pieces = [f"index {'..'.join(ids)}\nGIT binary patch\n".encode()]
    for content in (_content(new), _content(old)):
        packed = zlib.compress(content)
        pieces.append(b"literal %d\n" % len(content))
        for start in range(0, len(packed), len(_LENGTH_LETTERS)):
            chunk = packed[start : start + len(_LENGTH_LETTERS)]
            pieces.append(b"%c%b\n" % (_LENGTH_LETTERS[len(chunk) - 1], base64.b85encode(chunk, pad=True)))
        pieces.append(b"\n")
    return b"".join(pieces)
