"""Prints the smallest triangle's share of the whole, if the points are valid in exact arithmetic."""

import json
import math
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path

COUNT = 11


def exact(point):
    # Every comparison with NaN is false, so it would pass the check below.
    if len(point) != 2 or not all(type(n) in (int, float) and math.isfinite(n) for n in point):
        sys.exit(f"{point} is not two finite numbers")
    return [Fraction(number) for number in point]


def doubled_area(a, b, c):
    return abs((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]))


def score(points):
    if len(points) != COUNT:
        sys.exit(f"there are {len(points)} points, not {COUNT}")
    points = [exact(point) for point in points]
    for index, (x, y) in enumerate(points):
        # The sides are y = sqrt(3) x and its mirror image. Squared, they need no rounding.
        inward = min(x, 1 - x)
        if y < 0 or inward < 0 or y**2 > 3 * inward**2:
            sys.exit(f"point {index} is outside the triangle")
    return float(min(doubled_area(*three) for three in combinations(points, 3))) * 2 / math.sqrt(3)


if __name__ == "__main__":
    print(score(json.loads(Path(sys.argv[1]).read_text())))
