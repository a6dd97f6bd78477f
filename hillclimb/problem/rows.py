"""The formats of a case file: JSON lines, JSON, and tables such as CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from attrs import frozen

from hillclimb.errors import UsageError, require
from hillclimb.model.text import as_text

COLUMNS = ("id", "input", "expected", "split", "must_pass", "group", "origin", "checks")

Row = tuple[str, dict[str, Any]]
"""Where a row is, as a message would say it, and its values by column."""

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_SPACE = re.compile(r"\s*")
_FORMULA = re.compile(r"\s*(=|[-+@].*?\w[(|])")


def read_rows(path: Path, text: str) -> Iterator[Row]:
    return _table_rows(text) if _is_table(path, text) else _json_rows(text)


def with_rows(path: Path, text: str, rows: Sequence[Mapping[str, Any]]) -> str:
    """The text of a case file with more rows at its end."""
    if _is_table(path, text):
        return _table_with(text if text.strip() else "input\n", rows, "\t" if path.suffix == ".tsv" else ",")
    documents = [document for _, document in _documents(text)] or [[] if path.suffix == ".json" else {}]
    if len(documents) == 1 and (items := _items(documents[0])) is not None:
        items.extend(map(dict, rows))
        return json.dumps(documents[0], indent=2, ensure_ascii=False) + "\n"
    return _ended(text) + "".join(json.dumps(dict(row), ensure_ascii=False) + "\n" for row in rows)


@lru_cache(maxsize=1024)
def _column(name: str) -> str:
    """One of `COLUMNS` however it is spelled, else the name as it is."""
    letters = re.sub(r"[\W_]", "", name.lower())
    return next((column for column in COLUMNS if column.replace("_", "") == letters), name.strip())


def _is_table(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    is_json = suffix in (".json", ".jsonl", ".ndjson") or re.match(r"\s*[\[{]", text)
    return suffix in (".csv", ".tsv") or not is_json


def _ended(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


def _unique(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f"{name!r} is there twice")
        values[name] = value
    return values


def _json_rows(text: str) -> Iterator[Row]:
    for line, document in _documents(text):
        items = _items(document)
        for number, item in enumerate([document] if items is None else items, 1):
            where = f"line {line}" if items is None else f"item {number}"
            require(
                isinstance(item, dict), f'{where} is not an object such as {{"input": ..., "expected": ...}}.'
            )
            try:
                yield where, _unique([(_column(name), value) for name, value in item.items()])
            except ValueError as error:
                raise UsageError(f"{where}: {error}. Remove one.") from None


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique)
    line, counted, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            document, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"the JSON that starts on line {line} is not valid: {error}.") from None
        yield line, document


def _items(document: Any) -> list[Any] | None:
    """The cases in a list or in `{"cases": [...]}`; None if the document is itself one case."""
    if isinstance(document, dict) and "input" not in map(_column, document):
        document = next((value for name, value in document.items() if name.lower() == "cases"), None)
    return document if isinstance(document, list) else None


@frozen
class _Header:
    index: int
    separator: str
    cells: list[str]

    @property
    def columns(self) -> list[str]:
        return [_column(cell) for cell in self.cells]


def _find_header(lines: Sequence[str]) -> _Header:
    """The line and the separator that name the most known columns. What is above them is a title."""
    csv.field_size_limit(2**31 - 1)
    headers = [
        _Header(index, separator, next(csv.reader([line], delimiter=separator)))
        for index, line in enumerate(lines[:_HEADER_SEARCH_LINES])
        if "input" in line.lower()
        for separator in _SEPARATORS
    ]
    headers = [header for header in headers if "input" in header.columns]
    require(headers, "no header has a column `input`. Start with a line such as: id,input,expected")
    return max(
        headers,
        key=lambda header: (len(set(header.columns) & set(COLUMNS)), -header.index, len(header.cells)),
    )


def _table_rows(text: str) -> Iterator[Row]:
    lines = text.split("\n")
    header = _find_header(lines)
    columns = header.columns
    for name in filter(None, columns):
        require(
            columns.count(name) == 1, f"line {header.index + 1} has the column {name!r} twice. Remove one."
        )
    # Spaces around cells are layout only if the header has them too.
    padded = any(cell != cell.strip() for cell in header.cells)
    body = (line + "\n" for line in lines[header.index + 1 :])
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=padded, strict=True)
    where = f"line {header.index + 2}"
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and cells != header.cells:
                yield where, _named([cell.strip() for cell in cells] if padded else cells, columns, where)
            where = f"line {header.index + 2 + reader.line_num}"
    except csv.Error as error:
        raise UsageError(
            f'{where} has a stray quote ({error}). Inside quotes, write a quote as "".'
        ) from None


def _named(cells: list[str], columns: list[str], where: str) -> dict[str, Any]:
    # An unnamed first column is a row number. Anywhere else, text without a column has spilled over.
    spilled = any(
        cell.strip() for at, cell in enumerate(cells) if at and (at >= len(columns) or not columns[at])
    )
    require(
        not spilled, f"{where} has more cells than the header has names. Quote text that holds the separator."
    )
    return {
        name: cell for name, cell in zip(columns, cells, strict=False) if name and (cell or name == "input")
    }


def _table_with(text: str, rows: Sequence[Mapping[str, Any]], default_separator: str) -> str:
    lines = text.split("\n")
    header = _find_header(lines)
    separator = header.separator if len(header.cells) > 1 else default_separator
    named = [{_column(name): _cell(value) for name, value in row.items()} for row in rows]
    added = list(dict.fromkeys(name for row in named for name in row if name not in header.columns))
    if added:
        lines[header.index] += _written([["", *added]], separator).removesuffix("\n")
    cells = [[row.get(name, "") for name in (*header.columns, *added)] for row in named]
    return _ended("\n".join(lines)) + _written(cells, separator)


def _written(rows: list[list[str]], separator: str) -> str:
    output = io.StringIO()
    csv.writer(output, delimiter=separator, lineterminator="\n").writerows(rows)
    return output.getvalue()


def _cell(value: Any) -> str:
    text = "" if value is None else as_text(value)
    require(
        not _FORMULA.match(text), f"a spreadsheet would run {text!r:.60} as a formula. Use a .jsonl file."
    )
    return text.replace("\r\n", "\n").replace("\r", "\n")
