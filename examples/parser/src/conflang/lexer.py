"""Splits text into tokens of the form (kind, text, line)."""

import re

from conflang.errors import ParseError
from conflang.lines import Lines

TOKEN = re.compile(
    r"""
    (?:\s|\#.*)*
    (?: (?P<number>-?\d+(?:\.\d+)?)
      | (?P<name>[A-Za-z_]\w*)
      | (?P<string>"(?:[^"\\\n]|\\.)*")
      | (?P<mark>[=,\[\]{}])
      | (?P<end>\Z)
      | (?P<stray>.)
    )
    """,
    re.VERBOSE,
)


def tokenize(text):
    lines = Lines(text)
    tokens = []
    offset = 0
    kind = None
    while kind != "end":
        match = TOKEN.match(text, offset)
        offset = match.end()
        kind = match.lastgroup
        if kind == "stray":
            raise ParseError(f"unexpected {match[kind]!r}", lines.at(offset))
        tokens = [*tokens, (kind, match[kind], lines.at(offset))]
    return tokens
