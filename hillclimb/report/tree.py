"""Where each candidate goes in the picture of the search tree."""

from hillclimb.model.candidate import BASELINE
from hillclimb.model.state import State


def tree_cells(state: State) -> dict[str, tuple[int, int]]:
    """Each candidate's column and row. The best's line runs along the top, and no branches cross."""
    children: dict[str, list[str]] = {key: [] for key in state.candidates}
    depth, height = {BASELINE: 0}, dict.fromkeys(state.candidates, 0)
    born = [(key, candidate.parent or BASELINE) for key, candidate in state.candidates.items()][1:]
    for key, parent in born:
        children[parent].append(key)
        depth[key] = depth[parent] + 1
    height[state.kept[-1] if state.kept[-1] != BASELINE else state.leaders[-1]] = len(born)
    for key, parent in reversed(born):
        height[parent] = max(height[parent], height[key] + 1)

    cells: dict[str, tuple[int, int]] = {}
    free_row = [0] * (len(born) + 1)
    branches = [(BASELINE, 0)]
    while branches:
        start, lowest = branches.pop()
        line = [start]
        forks: list[str] = []
        while offspring := sorted(children[line[-1]], key=lambda child: -height[child]):
            line.append(offspring[0])
            forks += reversed(offspring[1:])
        row = max(lowest, *(free_row[depth[key]] for key in line))
        for key in line:
            cells[key], free_row[depth[key]] = (depth[key], row), row + 1
        branches += [(fork, row + 1) for fork in forks]
    return cells
