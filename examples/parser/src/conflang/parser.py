"""Builds Python values from tokens."""

from conflang.errors import ParseError
from conflang.lexer import tokenize
from conflang.strings import decode
from conflang.tables import Table

CONSTANTS = {"true": True, "false": False}


def parse(text):
    """The document's entries, as a dict."""
    return Parser(tokenize(text)).table(closer="")


class Parser:
    def __init__(self, tokens):
        self.pending = tokens[::-1]

    def skip(self, text):
        found = self.pending[-1][1] == text
        if found:
            self.pending.pop()
        return found

    def table(self, closer):
        table = Table()
        while not self.skip(closer):
            kind, name, line = self.pending.pop()
            if kind != "name" or not self.skip("="):
                raise ParseError("expected name = value", line)
            table.add(name, self.value(), line)
            self.skip(",")
        return table.entries

    def items(self):
        items = []
        while not self.skip("]"):
            items.append(self.value())
            self.skip(",")
        return items

    def value(self):
        kind, text, line = self.pending.pop()
        if kind == "number":
            return float(text) if "." in text else int(text)
        if kind == "string":
            return decode(text, line)
        if text in CONSTANTS:
            return CONSTANTS[text]
        if text == "[":
            return self.items()
        if text == "{":
            return self.table(closer="}")
        raise ParseError("expected a value", line)
