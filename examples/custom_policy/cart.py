"""Simulates a cart on a slope, pushed by a motor of limited force under a PID controller."""

import json
from pathlib import Path

STEP, SECONDS = 0.01, 10
MARK, SLOPE, FRICTION, MOST_FORCE = 1.0, 0.5, 0.4, 5.0


def tracking_error(workdir):
    """The distance from the mark, summed over time."""
    gains = json.loads((workdir / "gains.json").read_text())
    position = speed = accumulated = total = 0.0
    for _ in range(round(SECONDS / STEP)):
        error = MARK - position
        accumulated += error * STEP
        asked = gains["proportional"] * error + gains["integral"] * accumulated - gains["derivative"] * speed
        speed += (max(-MOST_FORCE, min(asked, MOST_FORCE)) - SLOPE - FRICTION * speed) * STEP
        position += speed * STEP
        total += abs(error) * STEP
    return total


if __name__ == "__main__":
    print(tracking_error(Path()))
