"""Which cases agents may learn from, and which are held out."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from attrs import evolve, frozen

from hillclimb.errors import UsageError
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case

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
    content: str
    """A digest of the input, or nothing if that is empty."""


def assign_splits(entries: Sequence[Entry], screen: bool) -> tuple[Case, ...]:
    """The cases in their order, each with its split."""
    families = _families(entries)
    stated = [_stated_split(family) for family in families]
    # The lowest place counts, so a new member can move a family towards train but never out of it.
    places = [min(_place(entry.case.unit) for entry in family) for family in families]
    held_out = sum(place >= TRAIN_BELOW for place, split in zip(places, stated, strict=True) if not split)
    placed = {}
    for family, split, place in zip(families, stated, places, strict=True):
        split = split or _split_at(place, screen, small=held_out < FEWEST_FOR_HOLDOUT)
        units = {entry.case.unit for entry in family}
        shared = min(units) if len(units) > 1 else None
        for entry in family:
            placed[entry.case.id] = evolve(entry.case, split=split, group=shared or entry.case.group)
    return tuple(placed[entry.case.id] for entry in entries)


def _place(unit: str) -> float:
    return int.from_bytes(sha256(unit.encode(errors="replace")).digest()[:6]) / 2**48


def _split_at(place: float, screen: bool, small: bool) -> Split:
    if place < TRAIN_BELOW:
        return Split.TRAIN
    if screen and not small and place < SCREEN_BELOW:
        return Split.SCREEN
    return Split.TEST if small or place < TEST_BELOW else Split.HOLDOUT


def _families(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Cases that are linked by a group or by the same input. To see one is to know about the others."""
    linked: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        linked["unit", entry.case.unit].append(entry)
        if entry.content:
            linked["input", entry.content].append(entry)
    families, seen = [], set()
    for first in entries:
        if first.case.id in seen:
            continue
        family = [first]
        seen.add(first.case.id)
        for member in family:  # grows as it is walked
            for other in linked.pop(("unit", member.case.unit), []) + linked.pop(
                ("input", member.content), []
            ):
                if other.case.id not in seen:
                    seen.add(other.case.id)
                    family.append(other)
        families.append(family)
    return families


def _stated_split(family: list[Entry]) -> Split | None:
    stated = [entry for entry in family if entry.stated]
    for other in stated[1:]:
        if other.stated != (first := stated[0]).stated:
            link = "are linked by groups and equal inputs"
            if first.case.unit == other.case.unit:
                link = f"share the group {first.case.unit!r}"
            elif first.content == other.content:
                link = "have the same input"
            raise UsageError(
                f"{first.where} ({first.stated}) and {other.where} ({other.stated}) {link}, "
                "so one would give the other away. Put them in one split."
            )
    return stated[0].stated if stated else None
