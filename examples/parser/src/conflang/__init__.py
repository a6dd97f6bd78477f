"""A small configuration language: `name = value`, with strings, numbers, booleans, lists and tables."""

from conflang.errors import ParseError
from conflang.parser import parse

__all__ = ["ParseError", "parse"]
