"""Finds the numbers in a source file that are worth tuning, in any language."""

import re
from functools import cache

_C_LIKE = "c cc cpp cs css cu cxx dart glsl go h hpp java js jsx kt mjs php rs scala swift ts tsx zig"
_COMMENTS = {
    **dict.fromkeys(_C_LIKE.split(), rb"//[^\n]*|/\*.*?(?:\*/|\Z)|\#[0-9a-f]{3,8}\b"),
    **dict.fromkeys(("sql", "lua", "hs"), rb"--[^\n]*|/\*.*?(?:\*/|\Z)"),
    **dict.fromkeys(("html", "md", "svg", "xml"), rb"<!--.*?(?:-->|\Z)|\#[0-9a-f]{3,8}\b"),
}
_HASH_COMMENT = rb"\#[^\n]*"
_TOKENS = rb"""
    | "{3}.*?"{3} | '{3}.*?'{3} | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \w*(?i:version)_*["']?[\ \t:=]+[\d.(,\ ]+ | \d{4}-\d\d-\d\d[\d:T.]*
    | (?P<opener>(?:^|[=(\[{,:]|return\ )[\ \t]*)? (?!\d{4}-\d\d-)
      (?P<number>(?(opener)-?)(?<![\w.$])
        (?:(?:0|[1-9][\d_]{0,17})(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?)
      (?=(?:[fFLu]|[fiu]\d\d|px|em|ms)?(?!\w|\.\w))
    | [A-Za-z_]\w*(?:'[a-z]{1,2}\b(?!'))?
"""
_BLOCK = re.compile(rb"EVOLVE-BLOCK-START[^\n]*(.*?\n)[^\n]*EVOLVE-BLOCK-END", re.DOTALL)

Literal = re.Match[bytes]
"""Its group `number` is the text. That may take a sign if it has an `opener`, as in `x = 1`."""


def literals(name: str, content: bytes) -> list[Literal]:
    """Those outside comments, strings, names and versions; inside EVOLVE-BLOCKs if there are any."""
    if b"\0" in content:
        return []
    scanner = _scanner(_COMMENTS.get(name.rpartition(".")[2].lower(), _HASH_COMMENT))
    found = [token for token in scanner.finditer(content) if token["number"]]
    if b"EVOLVE-BLOCK-START" not in content:
        return found
    blocks = [range(*block.span(1)) for block in _BLOCK.finditer(content)]
    return [literal for literal in found if any(literal.start("number") in block for block in blocks)]


def value_of(literal: Literal) -> float:
    text = literal["number"].replace(b"_", b"")
    return int(text) if text.lstrip(b"-").isdigit() else float(text)


def rewritten(content: bytes, values: dict[Literal, float]) -> bytes:
    """`content` with new values for some of its literals."""
    pieces, position = [], 0
    for literal in sorted(values, key=lambda literal: literal.start()):
        value = values[literal] if literal["opener"] is not None else abs(values[literal])
        pieces += [content[position : literal.start("number")], repr(value).encode()]
        position = literal.end("number")
    return b"".join([*pieces, content[position:]])


@cache
def _scanner(comments: bytes) -> re.Pattern[bytes]:
    return re.compile(comments + _TOKENS, re.VERBOSE | re.DOTALL | re.MULTILINE)
