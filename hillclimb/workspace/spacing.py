"""Tells whitespace that carries meaning from whitespace that does not.

In doubt it counts: a needless measurement costs less than a real change thrown away.
"""

import re

_MAX_BYTES = 2**20
_STRINGS = rb'''""".*?"""|\'\'\'.*?\'\'\'|"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*\''''
_CODE = rb"[\w.$\x80-\xff]+|[-+*/<>=!&|^%~?:@]+|\\\s|\S"
_PYTHON = re.compile(rb"\n[ \t]*(?=\S)|\#[^\n]*[^\s]|%b|%b" % (_STRINGS, _CODE), re.DOTALL)
_BRACES = re.compile(
    # Raw strings, comments and directives, templates, and whatever may be a regex literal stay whole.
    rb'\n(?=[ \t]*\S)|r\#+".*?"\#+|R"\w*\(.*?\)\w*"|(?://|\#)[^\n]*[^\s]|/\*.*?\*/|`[^`\\]*(?:\\.[^`\\]*)*`'
    rb"|/[^\n`]*/|%b|%b" % (_STRINGS, _CODE),
    re.DOTALL,
)
_SPARE_SPACES = re.compile(rb"""(^[ \t]+|"[^"\n]*"|'[^'\n]*')|(?<= ) +""", re.MULTILINE)
_BRACE_SUFFIXES = re.compile(r"\.(c|cc|cpp|cs|cu|h|hpp|go|java|[cm]?js|json|rs|ts)\Z")


def without_spacing(path: str, content: bytes) -> bytes:
    """Source code as its tokens; other text as its lines, with their indentation and quoted parts kept."""
    if len(content) > _MAX_BYTES or b"\0" in content:
        return content
    if path.endswith((".py", ".pyi")):
        tokens = _PYTHON.findall(b"\n" + content)
        # Only the order of the depths means anything, not their widths.
        indents = sorted(token for token in set(tokens) if token.startswith(b"\n"))
        depths = {indent: b"\n%d" % depth for depth, indent in enumerate(indents)}
        return b"\0".join(map(depths.get, tokens, tokens, strict=True))
    if _BRACE_SUFFIXES.search(path):
        return b"\0".join(_BRACES.findall(b"\n" + content))
    lines = (line.rstrip() for line in content.splitlines())
    return _SPARE_SPACES.sub(rb"\1", b"\n".join(filter(None, lines)))


def is_minified(old: bytes, new: bytes) -> bool:
    """Whether whitespace was stripped on purpose, as it is where the score is a size."""
    if len(old) - len(new) < 32:
        return False
    before, after = (1 - len(text.translate(None, b" \t\r\n")) / (len(text) or 1) for text in (old, new))
    return after < 0.95 * before
