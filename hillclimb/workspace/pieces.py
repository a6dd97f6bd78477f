"""Cuts a changeset into a bounded number of changes, each of which can be left out."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from attrs import evolve

from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import Changeset
from hillclimb.workspace.combine import Part, assemble, parts
from hillclimb.workspace.lines import Edit

Piece = list[Part]


def changes_of(baseline: Baseline, changeset: Changeset, most: int) -> list[Piece]:
    """Single lines if there are few enough, else runs of lines, else groups of neighbouring runs."""
    coarse = parts(baseline, changeset)
    fine = [line for part in coarse for line in _finer(part)]
    chosen = fine if len(fine) <= most else coarse
    groups = min(len(chosen), most)
    cuts = (len(chosen) * number // groups for number in range(groups + 1))
    return [chosen[start:end] for start, end in pairwise(cuts)]


def joined(baseline: Baseline, pieces: Iterable[Piece]) -> Changeset:
    """The changeset of these pieces, which have to be in their first order."""
    whole: list[Part] = []
    for part in chain.from_iterable(pieces):
        last = whole[-1].edit if whole and whole[-1].path == part.path else None
        if last and part.edit and last.start == last.end == part.edit.end:
            whole[-1] = evolve(part, edit=evolve(last, lines=last.lines + part.edit.lines))
        else:
            whole.append(part)
    return assemble(baseline, whole)


def label(piece: Piece) -> str:
    return piece[0].label if len(piece) == 1 else f"{piece[0].label} to {piece[-1].label}"


def _finer(part: Part) -> Iterator[Part]:
    """Neighbouring constants or rules are separate changes, though a diff runs them together."""
    edit = part.edit
    if edit and not edit.growth:
        for at, line in enumerate(edit.lines, edit.start):
            yield Part(part.path, f"{part.path}:{at + 1}", edit=Edit(at, at + 1, (line,)))
    elif edit and edit.start == edit.end:
        depths = {at: len(line) - len(line.lstrip()) for at, line in enumerate(edit.lines) if line.strip()}
        least = min(depths.values(), default=0)
        heads = [at for at, depth in depths.items() if depth == least]
        for start, end in pairwise([0, *heads[1:], len(edit.lines)]):
            name = f"{part.label}+{start}" if start else part.label
            yield Part(part.path, name, edit=evolve(edit, lines=edit.lines[start:end]))
    else:
        yield part
