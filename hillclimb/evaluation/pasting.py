"""Finds case text that a change has pasted in, which would memorise answers and fix nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from hillclimb.model.trial import Split
from hillclimb.problem.case import Case
from hillclimb.problem.cases import CaseSet
from hillclimb.workspace import Baseline

WINDOW = 8
"""So many words in a row are a quotation."""
SHORTEST = 20
"""A shorter input or answer counts whole, from so many characters and three words."""
LABEL_UNITS = 3
"""Text that so many unrelated cases share is a label or a template."""
SAMPLED_FROM = 200
"""Past so many words, only every eighth phrase of a text is remembered."""

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")
_ESCAPE = re.compile(r"\\[nrt]")


class PasteDetector:
    """Compares words, so that quoting, wrapping and letter case hide nothing."""

    def __init__(self, cases: CaseSet, baseline: Baseline) -> None:
        self._baseline = baseline
        self._baseline_was_read = False
        self._lengths: set[int] = set()
        sources: dict[int, Case] = {}
        units: Counter[int] = Counter()
        # Train cases come last, to be the ones that are named.
        ordered = sorted(cases.cases, key=lambda case: (case.split is Split.TRAIN, case.unit))
        for _, members in groupby(ordered, key=lambda case: case.unit):
            found = {phrase: case for case in members for phrase in self._phrases_of(case)}
            sources |= found
            units.update(found.keys())
        self._sources = {phrase: case for phrase, case in sources.items() if units[phrase] < LABEL_UNITS}

    def _phrases_of(self, case: Case) -> Iterator[int]:
        for text in _texts([case.input, case.expected]):
            words = _words(text)
            length = min(len(words), WINDOW)
            if length == WINDOW or (len(text) >= SHORTEST and min(length, len(text.split())) >= 3):
                self._lengths.add(length)
                yield from _phrases(words[:SAMPLED_FROM], [length])
                yield from _phrases(words[SAMPLED_FROM:], [length], step=WINDOW)

    def violation(self, added_text: str) -> str | None:
        found = [phrase for phrase in _phrases(_words(added_text), self._lengths) if phrase in self._sources]
        if found and not self._baseline_was_read:
            self._forget_baseline_text()
        for case in filter(None, map(self._sources.get, found)):
            which = f"case {case.id!r}" if case.split is Split.TRAIN else "a case"
            return f"pastes text from {which}; write a general rule, with examples of your own"
        return None

    def _forget_baseline_text(self) -> None:
        for path in self._baseline.paths:
            file = self._baseline.read(path)
            if file and b"\0" not in file.content[:8000]:
                for phrase in _phrases(_words(file.content.decode(errors="replace")), self._lengths):
                    self._sources.pop(phrase, None)
        self._baseline_was_read = True


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        if all(isinstance(item, int | float) for item in value):
            yield str(value)
        for item in value:
            yield from _texts(item)


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_ESCAPE.sub(" ", text).casefold()))


def _phrases(words: tuple[str, ...], lengths: Iterable[int], step: int = 1) -> Iterator[int]:
    return (hash(words[start : start + n]) for n in lengths for start in range(0, len(words) - n + 1, step))
