"""Parses a generated document. hillclimb times this script from outside."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "src"))

from conflang import parse

ENTRIES = 1000
VALUES = ["8080", '"Welcome\\n"', "true", "[0.5]", "{ on = false }"]

document = parse("\n".join(f"setting_number_{n} = {VALUES[n % len(VALUES)]}" for n in range(ENTRIES)))
assert list(document.values()) == [8080, "Welcome\n", True, [0.5], {"on": False}] * (ENTRIES // len(VALUES))
