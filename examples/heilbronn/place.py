"""Spreads the points around a ring that bulges toward the triangle's corners."""

import json
import math

COUNT = 11
CENTRE = (1 / 2, math.sqrt(3) / 6)

# EVOLVE-BLOCK-START
RADIUS = 0.2
BULGE = 0.03
TURN = 0.25


def place(count):
    for index in range(count):
        angle = math.tau * (index + TURN) / count
        length = RADIUS * (1 - BULGE * math.sin(3 * angle))
        yield CENTRE[0] + length * math.cos(angle), CENTRE[1] + length * math.sin(angle)


# EVOLVE-BLOCK-END

if __name__ == "__main__":
    print(json.dumps(list(place(COUNT))))
