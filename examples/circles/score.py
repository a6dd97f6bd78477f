"""Prints the sum of the radii, if the packing is valid in exact arithmetic."""

import json
import math
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path

COUNT = 26


def exact(circle):
    # Every comparison with NaN is false, so it would pass each check below.
    if len(circle) != 3 or not all(type(n) in (int, float) and math.isfinite(n) for n in circle):
        sys.exit(f"{circle} is not three finite numbers")
    return [Fraction(number) for number in circle]


def score(circles):
    if len(circles) != COUNT:
        sys.exit(f"there are {len(circles)} circles, not {COUNT}")
    numbered = list(enumerate(map(exact, circles)))
    for index, (x, y, r) in numbered:
        if r < 0:
            sys.exit(f"circle {index} has a negative radius")
        if r > min(x, y, 1 - x, 1 - y):
            sys.exit(f"circle {index} leaves the square")
    for (i, (x, y, r)), (j, (u, v, s)) in combinations(numbered, 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            sys.exit(f"circles {i} and {j} overlap")
    return math.fsum(radius for _, _, radius in circles)


if __name__ == "__main__":
    print(score(json.loads(Path(sys.argv[1]).read_text())))
