"""Which cases agents may learn from, and which are held out."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from attrs import evolve, frozen

from hillclimb.errors import UsageError
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case, gist

# A unit's hash puts it somewhere from 0 to 1. Moving TRAIN_BELOW down would hold out cases that agents saw.
TRAIN_BELOW = 0.40
SCREEN_BELOW = 0.52
TEST_BELOW = 0.76
FEWEST_FOR_HOLDOUT = 60
"""With fewer held-out units than this, the gate needs all of them."""


@frozen
class Entry:
    """A case as its file has it."""

    case: Case
    where: str
    stated: Split | None


def assign_splits(entries: Sequence[Entry], screen: bool) -> tuple[Case, ...]:
    """The cases in their order, each with its split."""
    families = _families(entries)
    stated = [_stated_split(family) for family in families]
    # The lowest place counts, so a new member can move a family towards train but never out of it.
    places = [min(_place(entry.case.unit) for entry in family) for family in families]
    held_out = sum(place >= TRAIN_BELOW for place, split in zip(places, stated, strict=True) if not split)
    placed = {}
    for family, split, place in zip(families, stated, places, strict=True):
        # Only the gate, which reads test, can block the one change that breaks a `must_pass` case.
        for_gate = held_out < FEWEST_FOR_HOLDOUT or any(entry.case.must_pass for entry in family)
        split = split or _split_at(place, screen, for_gate)
        units = {entry.case.unit for entry in family}
        shared = min(units) if len(units) > 1 else None
        for entry in family:
            placed[entry.case.id] = evolve(entry.case, split=split, group=shared or entry.case.group)
    return tuple(placed[entry.case.id] for entry in entries)


def _place(unit: str) -> float:
    return int.from_bytes(sha256(unit.encode(errors="replace")).digest()[:6]) / 2**48


def _split_at(place: float, screen: bool, for_gate: bool) -> Split:
    if place < TRAIN_BELOW:
        return Split.TRAIN
    if for_gate:
        return Split.TEST
    if screen and place < SCREEN_BELOW:
        return Split.SCREEN
    return Split.TEST if place < TEST_BELOW else Split.HOLDOUT


def _links(case: Case) -> dict[str, str]:
    """What a case may have in common with others, in the words of a message."""
    links = {"the same group": case.unit, "the same group, spelled another way": gist(case.group or "")}
    if case.input not in (None, {}, []):
        links["the same input"] = gist(case.input)
    return {name: value for name, value in links.items() if value}


def _families(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Cases that are linked, at any remove. To see one is to know about the others."""
    links = {entry.case.id: _links(entry.case).items() for entry in entries}
    linked = defaultdict(list)
    for entry in entries:
        for link in links[entry.case.id]:
            linked[link].append(entry)
    families = []
    for first in entries:
        family, waiting = [], [first]
        while waiting:
            member = waiting.pop()
            if member.case.id in links:
                family.append(member)
                for link in links.pop(member.case.id):
                    waiting += linked.pop(link, ())
        if family:
            families.append(family)
    return families


def _stated_split(family: list[Entry]) -> Split | None:
    stated = [entry for entry in family if entry.stated]
    for other in stated[1:]:
        if other.stated != (first := stated[0]).stated:
            common = [name for name, _ in _links(first.case).items() & _links(other.case).items()]
            link = min(common, default="groups and inputs that link them")
            raise UsageError(
                f"{first.where} ({first.stated}) and {other.where} ({other.stated}) have {link}, "
                "so one would give the other away. Put them in one split."
            )
    return stated[0].stated if stated else None
