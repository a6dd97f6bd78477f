"""Edits to examples/parser, for scripted agents.

As a script, this applies to the working folder the fix that it is given by name, or else the first that is
still open.
"""

import sys
from pathlib import Path
from typing import NamedTuple

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "parser"


class Edit(NamedTuple):
    path: str
    hypothesis: str
    swaps: tuple[tuple[str, str], ...]

    def is_open(self, root):
        return all(old in (Path(root) / self.path).read_text() for old, _ in self.swaps)

    def text(self, root=EXAMPLE):
        """The whole file after the edit."""
        text = (Path(root) / self.path).read_text()
        for old, new in self.swaps:
            text = text.replace(old, new)
        return text

    def apply(self, root):
        (Path(root) / self.path).write_text(self.text(root))


FIXES = {
    "lines": Edit(
        "src/conflang/lines.py",
        "counting on from the last offset makes line numbers linear",
        (
            ("self.text = text\n", "self.text, self.offset, self.line = text, 0, 1\n"),
            (
                'return self.text.count("\\n", 0, offset) + 1',
                'self.line += self.text.count("\\n", self.offset, offset)\n'
                "        self.offset = offset\n"
                "        return self.line",
            ),
        ),
    ),
    "strings": Edit(
        "src/conflang/strings.py",
        "the table of escapes needs building only once",
        (("def decode(", "ESCAPES = escapes()\n\n\ndef decode("), ("escapes().get", "ESCAPES.get")),
    ),
    "tables": Edit(
        "src/conflang/tables.py",
        "a set finds a repeated name without a scan",
        (
            ("self.entries = {}\n", "self.entries = {}\n        self.seen = set()\n"),
            ("[known.lower() for known in self.entries]", "self.seen"),
            ("self.entries[name] = value", "self.seen.add(name.lower())\n        self.entries[name] = value"),
        ),
    ),
    "lexer": Edit(
        "src/conflang/lexer.py",
        "appending saves copying the list for each token",
        (("tokens = [*tokens, ", "tokens.append("), ("lines.at(offset))]", "lines.at(offset)))")),
    ),
}
"""Each is a real gain, in a file of its own."""

BREAKAGE = Edit(
    "src/conflang/lines.py",
    "line numbers are not worth their cost",
    (('return self.text.count("\\n", 0, offset) + 1', "return 1"),),
)
"""Faster, but the tests fail."""


if __name__ == "__main__":
    names = sys.argv[1:] or [name for name, fix in FIXES.items() if fix.is_open(".")][:1]
    for name in names:
        FIXES[name].apply(".")
        print(f"Hypothesis: {FIXES[name].hypothesis}")
