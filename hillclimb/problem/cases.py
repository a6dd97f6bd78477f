"""Reads a case file into cases, and adds to one."""

import codecs
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from attrs import frozen

from hillclimb.errors import UsageError, require
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case
from hillclimb.problem.convert import convert
from hillclimb.problem.files import read_text
from hillclimb.problem.rows import COLUMNS, read_rows, with_rows
from hillclimb.problem.spec import Check
from hillclimb.problem.splits import Entry, assign_splits

CASE_FILE_LIMIT_MB = 200

_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "t", "1", "on", "x", "✓"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0", "off"), False
)
_SPLITS = {split.value: split for split in Split} | {"training": Split.TRAIN, "testing": Split.TEST}


@frozen(slots=False)
class CaseSet:
    cases: tuple[Case, ...]

    def split(self, split: Split) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.split == split)

    def __getitem__(self, id: str) -> Case:
        return self._by_id[id]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many cases each split has, for the splits that have any."""
        counts = Counter(case.split for case in self.cases)
        return {split.value: counts[split] for split in Split if counts[split]}

    @cached_property
    def _by_id(self) -> dict[str, Case]:
        return {case.id: case for case in self.cases}


def read_cases(path: Path, *, screen: bool = False) -> CaseSet:
    text = read_text(path, CASE_FILE_LIMIT_MB)
    with _located(path):
        return _parsed(path, text, screen)


def append_cases(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Add rows in the file's own format, or start the file. If one is not valid, nothing changes."""
    text = read_text(path, CASE_FILE_LIMIT_MB) if path.exists() else ""
    with _located(path):
        text = with_rows(path, text, list(rows))
        _parsed(path, text, screen=False)
    try:
        _replace(path.resolve(), text)
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot write {path}: {error}.") from None


def _replace(path: Path, text: str) -> None:
    """Swap the text in at one stroke, and keep the marks by which a spreadsheet knows the file."""
    old = path.read_bytes() if path.exists() else b""
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_text(text, encoding=encoding, newline="\r\n" if b"\r\n" in old else "\n")
        require(
            draft.stat().st_size <= CASE_FILE_LIMIT_MB << 20, f"{path} would pass {CASE_FILE_LIMIT_MB} MB."
        )
        if old:
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _located(place: object) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def _parsed(path: Path, text: str, screen: bool) -> CaseSet:
    entries: dict[str, Entry] = {}
    for where, row in read_rows(path, text) if text.strip() else ():
        with _located(where):
            entry = _entry(where, row)
        if (first := entries.setdefault(entry.case.id, entry)) is not entry:
            same = f"id, {entry.case.id!r}" if _name(row, "id") else "input and no id"
            raise UsageError(
                f"{first.where} and {where} have the same {same}. Remove one, or give each its own id."
            )
    require(entries, "there are no cases in it.")
    return CaseSet(assign_splits(list(entries.values()), screen))


def _entry(where: str, row: dict[str, Any]) -> Entry:
    if "input" not in row:
        raise UsageError(f"it has no `input`, only {', '.join(row) or 'nothing'}.")
    case = Case(
        id=_name(row, "id") or _derived_id(row["input"]),
        input=row["input"],
        expected=row.get("expected"),
        must_pass=_choice(row, "must_pass", _YES_OR_NO, "yes or no") or False,
        group=_name(row, "group") or None,
        origin=_name(row, "origin"),
        checks=_checks(row.get("checks")),
        extra={name: value for name, value in row.items() if name not in COLUMNS},
    )
    return Entry(case, where, stated=_choice(row, "split", _SPLITS, "train, screen, test or holdout"))


def _derived_id(given: Any) -> str:
    text = unicodedata.normalize("NFC", json.dumps(given, sort_keys=True, ensure_ascii=False))
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def _name(row: Mapping[str, Any], column: str) -> str:
    value = row.get(column)
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return str(convert(value, int | float | str, column))


def _choice[T](row: Mapping[str, Any], column: str, spellings: Mapping[str, T], expected: str) -> T | None:
    value = row.get(column)
    word = "" if value is None else re.sub(r"[\s_-]|\.0$", "", str(value).lower())
    if word and word not in spellings:
        raise UsageError(f"{column} must be {expected}, not {value!r:.60}.")
    return spellings.get(word)


def _checks(value: Any) -> tuple[Check, ...]:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            value = json.loads(value)
        except ValueError as error:
            raise UsageError(f"checks is not valid JSON: {error}.") from None
    return tuple(convert(value, tuple[Check, ...], "checks")) if value else ()
