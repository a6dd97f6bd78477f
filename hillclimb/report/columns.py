"""Lays plain text out for a terminal. Whatever passes through here loses its escapes."""

from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

from hillclimb.model.text import printable

WIDTH = 80
MARGIN = 12


def cells(text: str) -> int:
    """The columns that a terminal gives to a text."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in "WF" else not combining(char) for char in text)


def _head(text: str, width: int) -> str:
    head = text[:width]
    while len(head) > 1 and (excess := cells(head) - width) > 0:
        head = head[: -max(1, excess // 2)]
    return head


def fit(text: str, width: int = WIDTH) -> str:
    """On one line, cut short if need be."""
    line = printable(text).replace("\n", " ").replace("\t", " ").rstrip()
    return line if cells(line) <= width else _head(line, max(0, width - 1)) + "…"


def wrap(text: str, lead: str = "", indent: str | None = None) -> str:
    """Whole, broken at spaces where it can be. Lines after the first are indented past `lead`."""
    indent = " " * len(lead) if indent is None else indent
    lines: list[str] = []
    for line in printable(text).expandtabs(4).split("\n"):
        start = 0
        while start < len(line) or not start:
            margin = indent if lines else lead
            head = _head(line[start : start + WIDTH], WIDTH - len(margin))
            if start + len(head) < len(line) and line[start + len(head)] != " ":
                head = head[: head.rstrip().rfind(" ") + 1] if " " in head.strip() else head
            lines.append((margin + head).rstrip())
            start += len(head) + (line[start + len(head) : start + len(head) + 1] in ("", " "))
    return "\n".join(lines)


def labelled(pairs: Iterable[tuple[str, str]], margin: int = MARGIN) -> str:
    """Each text that is not empty, beside its label."""
    return "\n".join(wrap(text, f"  {label} ".ljust(margin)) for label, text in pairs if text)


def table(rows: Sequence[Sequence[str]], width: int = WIDTH) -> str:
    """Aligned columns; the last takes what room is left."""
    cleaned = [[fit(cell, width) for cell in row] for row in rows]
    widths = [max(map(cells, column)) + 2 for column in zip(*cleaned, strict=True)]
    return "\n".join(
        fit("".join(cell + " " * (room - cells(cell)) for cell, room in zip(row, widths, strict=True)), width)
        for row in cleaned
    )
