"""Shares the room that a report has among its pictures, diffs and command output."""

import mimetypes
from base64 import b64encode
from collections.abc import Callable

from attrs import frozen
from markupsafe import escape

_WRAPPER_BYTES = 30
_LONGEST_LINE = 400


@frozen
class Excerpt:
    blocks: list[tuple[str, str]]
    """Runs of lines of one kind: `file`, `hunk`, `add`, `cut` or `same`."""
    left_out: int
    """In characters."""


class Room:
    """A number of bytes, spent as the page is filled."""

    def __init__(self, size: int) -> None:
        self.left = size
        self.clipped = 0

    def picture(self, path: str, read: Callable[[str], bytes], reserve: int) -> str | None:
        """A data URL, or None if the file is gone or would eat into `reserve`."""
        try:
            encoded = b64encode(read(path)).decode()
        except OSError:
            return None
        if len(encoded) > self.left - reserve:
            return None
        self.left -= len(encoded)
        return f"data:{mimetypes.guess_type(path)[0] or 'image/png'};base64,{encoded}"

    def excerpt(self, text: str, share: float) -> Excerpt:
        """As much of a text as fits in a share of what is left."""
        floor, left_out, in_header = self.left * (1 - share), len(text), True
        blocks: list[tuple[str, list[str]]] = []
        lines = text[: max(0, self.left) * 2].removesuffix("\n").split("\n") if text and self.left > 0 else []
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            opens_file = line.startswith("diff ") or (
                line.startswith("--- ") and following.startswith("+++ ")
            )
            in_header = opens_file or (in_header and not line.startswith("@@"))
            kind = "file" if in_header else {"@": "hunk", "+": "add", "-": "cut"}.get(line[:1], "same")
            shown = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
            is_new = not blocks or blocks[-1][0] != kind
            size = len(escape(shown).encode(errors="replace")) + 1 + is_new * _WRAPPER_BYTES
            if self.left - size < floor:
                break
            self.left -= size
            left_out -= min(len(line), _LONGEST_LINE) + 1
            if is_new:
                blocks.append((kind, []))
            blocks[-1][1].append(shown)
        self.clipped += left_out > 0
        return Excerpt([(kind, "\n".join(run)) for kind, run in blocks], max(0, left_out))
