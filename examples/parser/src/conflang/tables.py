"""Collects a table's entries. Names must differ by more than their letter case."""

from conflang.errors import ParseError


class Table:
    def __init__(self):
        self.entries = {}

    def add(self, name, value, line):
        if name.lower() in [known.lower() for known in self.entries]:
            raise ParseError(f"{name} is set twice", line)
        self.entries[name] = value
