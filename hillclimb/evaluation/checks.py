"""The yes-or-no checks of a case's output that need no workspace and no judge."""

import json
import math
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hillclimb.errors import UsageError
from hillclimb.evaluation.scores import NUMBER, as_float
from hillclimb.model.text import as_text
from hillclimb.problem.case import Case
from hillclimb.problem.spec import Check, Problem

REGEX_SECONDS = 1.0
_ABSENT: Any = object()

# `re` has no time limit and holds the interpreter's lock, but it does heed signals on a main thread.
_SEARCHER = """
import json, re, signal, sys
def late(*_): raise TimeoutError
signal.signal(signal.SIGVTALRM, late)
def search(pattern, flags, text):
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, float(sys.argv[1]))
        found = re.search(pattern, text, flags) is not None
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return found
    except TimeoutError:
        return None
print(json.dumps([search(*job) for job in json.load(sys.stdin)]))
"""


def checks_of(case: Case, common: Sequence[Check]) -> tuple[Check, ...]:
    return (*common, *case.checks) or (Check("exact"),)


def value_of(check: Check, case: Case) -> Any:
    value = case.expected if check.value is None else check.value
    if value is None and check.type not in ("length", "json"):
        raise UsageError(f"Case {case.id!r} needs `expected`, or a `value` in its {check.type} check.")
    return value


def require_gradable(problem: Problem, cases: Iterable[Case]) -> None:
    """Raises now what grading would raise only when it came to one of these cases."""
    for case in () if problem.measure else cases:
        for check in checks_of(case, problem.checks):
            value = value_of(check, case)
            if check.type == "regex":
                _regex(check, case)
            elif check.type == "number":
                _wanted_number(value, case)


def holds(check: Check, case: Case, output: str) -> bool:
    """Whether an exact, contains, length, json or number check holds, before `negate`."""
    value = value_of(check, case)
    match check.type:
        case "length":
            return (check.min or 0) <= len(output.strip()) <= (math.inf if check.max is None else check.max)
        case "contains":
            text = _folded(output, check)
            found = [
                _folded(as_text(part), check) in text for part in (value if _is_list(value) else [value])
            ]
            return any(found) if check.negate else all(found)
        case "number":
            numbers = re.findall(rf"(?<![\w.]){NUMBER}", output)
            return bool(numbers) and _same(as_float(numbers[-1]), _wanted_number(value, case), check)
        case "json":
            found = _field(_decoded(output), check.field)
            if check.value is None and (inner := _field(value, check.field)) is not _ABSENT:
                value = inner
            return found is not _ABSENT and (value is None or _same(found, value, check))
        case _:
            return _same(output, as_text(value), check) or (
                not isinstance(value, str) and _same(_decoded(output), value, check)
            )


def regexes_hold(jobs: Sequence[tuple[Check, Case, str]]) -> list[bool | None]:
    """Whether each regex is found in its output, or None where the search ran out of time."""
    searches = [(_regex(check, case), re.IGNORECASE * check.ignore_case, text) for check, case, text in jobs]
    if not searches:
        return []
    argv = [sys.executable, "-I", "-S", "-c", _SEARCHER, str(REGEX_SECONDS)]
    done = subprocess.run(
        argv, input=json.dumps(searches).encode(), capture_output=True, check=True, start_new_session=True
    )
    return list(json.loads(done.stdout))


def complaint(check: Check, case: Case) -> str:
    """Why an output failed, for the next attempt."""
    value = value_of(check, case)
    limits = {"at least": check.min, "at most": check.max}
    bounds = [f"{words} {limit}" for words, limit in limits.items() if limit is not None]
    wanted = {
        "exact": f"be exactly {value!r}",
        "contains": f"contain {value!r}",
        "regex": f"match the regex {value!r}",
        "length": f"have a length of {' and '.join(bounds)} characters",
        "json": f"be JSON with {check.field or 'a value'}" + ("" if value is None else f" as in {value!r}"),
        "number": f"end on the number {value} ± {check.tolerance:g}",
        "command": f"pass `{value}`",
    }[check.type]
    return f"the output must {'not ' if check.negate else ''}{wanted}"


def _regex(check: Check, case: Case) -> str:
    try:
        return re.compile(as_text(value_of(check, case))).pattern
    except re.error as error:
        raise UsageError(f"Case {case.id!r} has a regex that is not valid: {error}.") from None


def _wanted_number(value: Any, case: Case) -> float:
    try:
        return as_float(str(value))
    except ValueError:
        raise UsageError(f"Case {case.id!r} has a number check, but no number to compare with.") from None


def _folded(text: str, check: Check) -> str:
    text = text.replace("\r\n", "\n")
    return text.casefold() if check.ignore_case else text


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _decoded(output: str) -> Any:
    text = output.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text[:-3].partition("\n")[2]
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return _ABSENT


def _field(value: Any, path: str | None) -> Any:
    for step in path.split(".") if path else ():
        if _is_list(value):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, Mapping):
            return _ABSENT
        value = value.get(step, _ABSENT)
    return value


def _same(found: Any, wanted: Any, check: Check) -> bool:
    if isinstance(wanted, str):
        if isinstance(found, str):
            return _folded(found, check).strip() == _folded(wanted, check).strip()
        wanted = _decoded(wanted)  # a CSV file holds numbers and lists as text
    if isinstance(wanted, Mapping):
        same_keys = isinstance(found, Mapping) and found.keys() == wanted.keys()
        return same_keys and all(_same(found[key], wanted[key], check) for key in wanted)
    if _is_list(wanted):
        same_length = _is_list(found) and len(found) == len(wanted)
        return same_length and all(_same(*pair, check) for pair in zip(found, wanted, strict=True))
    if type(found) in (int, float) and type(wanted) in (int, float):
        slack = check.tolerance * (1 + 1e-9)  # 0.3 is within 0.1 of 0.4, whatever binary fractions say
        return (
            bool(found == wanted or wanted - slack <= found <= wanted + slack) if slack else found == wanted
        )
    return found is wanted is not _ABSENT
