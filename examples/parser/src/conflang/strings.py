"""Decodes string literals."""

from conflang.errors import ParseError


def escapes():
    table = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
    for code in range(256):
        table[f"x{code:02x}"] = chr(code)
    return table


def decode(literal, line):
    text, *escaped = literal[1:-1].replace("\\\\", "\\x5c").split("\\")
    for piece in escaped:
        size = 3 if piece.startswith("x") else 1
        character = escapes().get(piece[:size])
        if character is None:
            raise ParseError(f"unknown escape \\{piece[:size]}", line)
        text += character + piece[size:]
    return text
