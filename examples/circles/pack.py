"""Puts one circle in the middle and the rest on two rings, then grows each until it touches."""

import json
import math
import sys

INNER_COUNT = 8
INNER_REACH = 0.14
OUTER_REACH = 0.3
SQUARENESS = 0.3
"""Bends the rings from circles, at zero, to squares, at one."""
FIRST_SHARE = 0.35
"""How much of the way to its nearest neighbour each circle takes before any takes more."""
MIDDLE = 0.5
MARGIN = math.sqrt(sys.float_info.epsilon)


def ring(count, reach):
    for index in range(count):
        angle = math.tau * index / count
        dx, dy = math.cos(angle), math.sin(angle)
        length = reach / max(abs(dx), abs(dy)) ** SQUARENESS
        yield MIDDLE + length * dx, MIDDLE + length * dy


def pack(count):
    centres = [(MIDDLE, MIDDLE), *ring(INNER_COUNT, INNER_REACH)]
    centres += ring(count - len(centres), OUTER_REACH)
    to_wall = {(x, y): MIDDLE - max(abs(x - MIDDLE), abs(y - MIDDLE)) for x, y in centres}
    gaps = {a: {b: math.dist(a, b) for b in centres if b != a} for a in centres}
    radii = {a: min(to_wall[a], FIRST_SHARE * min(gaps[a].values())) for a in centres}
    for a in centres:
        radii[a] = min(to_wall[a], *(gap - radii[b] for b, gap in gaps[a].items())) - MARGIN
    return [(*centre, radius) for centre, radius in radii.items()]


if __name__ == "__main__":
    _, count = sys.argv
    print(json.dumps(pack(int(count))))
