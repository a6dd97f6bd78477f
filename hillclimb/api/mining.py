"""Has an agent draft cases from logs, for the user to accept."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Unpack

from hillclimb.api.cases import cases_in, problem_with_cases
from hillclimb.api.examination import spend
from hillclimb.api.logs import CALL_CASES, Piece, batches, read_logs
from hillclimb.api.options import Options, Source
from hillclimb.api.plan import Plan
from hillclimb.engine.climb import Bench
from hillclimb.engine.folders import problem_folder
from hillclimb.engine.panel import TEXT, schema
from hillclimb.errors import InfrastructureFault, UsageError, require, suggestion
from hillclimb.evaluation.checks import require_gradable
from hillclimb.model.text import printable
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case, gist
from hillclimb.problem.cases import append_cases
from hillclimb.problem.rows import read_rows
from hillclimb.problem.spec import Problem

KINDS = ("failing", "passing", "refusal")

Row = dict[str, Any]


def mine_cases(
    logs: str | os.PathLike[str], problem: Source = ".", *, count: int = 100, **options: Unpack[Options]
) -> dict[str, Any]:
    """Draft up to `count` cases from a file or folder. The project is not written until `accept_cases`."""
    require(count > 0, f"count must be above zero, not {count}.")
    loaded, path = problem_with_cases(problem, options)
    place = Path(logs).expanduser().resolve()
    texts, skipped = read_logs(place, loaded)
    known = cases_in(path)
    drafter = _Drafter(loaded, place, texts, known)
    waiting = batches(texts, count)
    with _plan(problem, loaded, options).bench() as bench:
        stopped = ""
        while waiting and not (stopped := _why_stop(bench, count - len(drafter.drafted))):
            most = min(CALL_CASES, math.ceil((count - len(drafter.drafted)) / len(waiting)))
            try:
                drafter.draft(bench, waiting[0], most)
            except InfrastructureFault as fault:
                if not drafter.drafted:
                    raise
                stopped = str(fault)
                break
            del waiting[0]
        unread = list(dict.fromkeys(name for batch in waiting for name, _ in batch))
        left_out = {"dropped": drafter.dropped, "skipped": skipped, "unread": unread, "stopped": stopped}
        return {
            "drafts_file": str(_drafts_file(loaded)),
            "drafts": drafter.drafted,
            **left_out,
            **spend(bench),
        }


def draft_cases(problem: Source = ".", **options: Unpack[Options]) -> dict[str, Any]:
    """The drafts that wait to be accepted, and the file in which they can be edited."""
    loaded, _ = problem_with_cases(problem, options)
    file = _drafts_file(loaded)
    return {"drafts_file": str(file), "drafts": [row for _, row in _drafts(file)]}


def accept_cases(
    problem: Source = ".", ids: Sequence[str] | None = None, **options: Unpack[Options]
) -> dict[str, Any]:
    """Move drafts into the case file; by default, all of them. If one is not valid, nothing changes."""
    loaded, path = problem_with_cases(problem, options)
    file = _drafts_file(loaded)
    drafts = {case.id: (case, row) for case, row in _drafts(file)}
    require(drafts, "There are no drafts to accept. Make some with `hillclimb cases mine LOGS`.")
    for name in ids or ():
        if name not in drafts:
            raise UsageError(f"There is no draft {name!r}. {suggestion(name, drafts)}")
    chosen = [drafts.pop(name) for name in dict.fromkeys(drafts if ids is None else ids)]
    require_gradable(loaded, [case for case, _ in chosen])
    known = {gist(case.input) for case in cases_in(path)}
    new = [(case, row) for case, row in chosen if gist(case.input) not in known]
    if new:
        path.parent.mkdir(parents=True, exist_ok=True)
        append_cases(path, [row for _, row in new])
    file.write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for _, row in drafts.values()), "utf-8"
    )
    return {"file": str(path), "accepted": [case.id for case, _ in new], "waiting": list(drafts)}


def _drafts_file(problem: Problem) -> Path:
    """In the data folder, which no agent can read: a draft may become a held-out case."""
    return problem_folder(problem.root) / "drafts.jsonl"


def _drafts(file: Path) -> list[tuple[Case, Row]]:
    cases = cases_in(file)
    rows = [row for _, row in read_rows(file, file.read_text("utf-8-sig"))] if cases else []
    return list(zip(cases, rows, strict=True))


def _plan(source: Source, problem: Problem, options: Options) -> Plan:
    """The problem's sandbox, agents and budget, with an idle measure in place of its cases."""
    caseless = {"cases": "", "per_case": False, "screen": False, "measure": "true"}
    # Wanting a spot check makes the plan find a judge, who here does the drafting.
    needs = {"direction": problem.direction, "keep.spot_check": True}
    chosen = options.copy()
    chosen["settings"] = {**(options.get("settings") or {}), **caseless, **needs}
    return Plan.new(source, chosen, proposing=False)


def _why_stop(bench: Bench, wanted: int) -> str:
    state = bench.session.state
    next_call = state.spent.cost_usd / max(1, len(state.spent.calls))
    if state.budget.cost and state.spent.cost_usd + next_call > state.budget.cost * (1 + 1e-9):
        return f"Another call would pass the cost budget of ${state.budget.cost:g}."
    if bench.allowance.seconds_left() <= 0:
        return "The time budget is spent."
    return "" if wanted > 0 else "There are as many drafts as --count asks for."


class _Drafter:
    """Asks for drafts, and saves those that are new and can be graded as soon as they are paid for."""

    def __init__(
        self, problem: Problem, place: Path, texts: Mapping[str, str], known: Sequence[Case]
    ) -> None:
        self.drafted: list[Row] = []
        self.dropped = 0
        self._problem = problem
        self._file = _drafts_file(problem)
        self._mined_from = Path(os.path.relpath(place, problem.root)).as_posix()
        self._texts = {name: gist(text) for name, text in texts.items()}
        self._samples = [case for case in known if case.split is Split.TRAIN][:3]
        self._seen = {gist(case.input) for case in (*known, *cases_in(self._file))}
        compares = (check.value is None and check.type not in ("length", "json") for check in problem.checks)
        self._needs_expected = bool(problem.measure) or any(compares)

    def draft(self, bench: Bench, pieces: Sequence[Piece], most: int) -> None:
        prompt = bench.prompts.render(
            "mine",
            goal=self._problem.goal,
            most=most,
            needs_expected=self._needs_expected,
            samples=self._samples,
            pieces=pieces,
        )
        choices = {"kind": KINDS, "origin": ("real", "synthetic"), "source": [name for name, _ in pieces]}
        named = {key: {"type": "string", "enum": [*values]} for key, values in choices.items()}
        shape = schema(
            cases={"type": "array", "items": schema(input=TEXT, expected=TEXT, claim=TEXT, **named)}
        )
        answers = bench.panel.answer(prompt, shape, "mining", askings=2)["cases"]
        rows = [*filter(None, map(self._row, answers))][:most]
        if rows:
            append_cases(self._file, rows)
        self.drafted += rows
        self.dropped += len(answers) - len(rows)

    def _row(self, answer: Mapping[str, str]) -> Row | None:
        text, expected = printable(answer["input"]), printable(answer["expected"])
        claim = "" if self._problem.measure else printable(answer["claim"]).strip()
        given = self._in_format(text)
        gradable = expected or (not self._needs_expected and (claim or self._problem.checks))
        if not gradable or not gist(given) or gist(given) in self._seen:
            return None
        self._seen.add(gist(given))
        real = answer["origin"] == "real" and self._occurs(text, answer["source"])
        row = {
            "id": "m" + sha256(gist(given).encode(errors="replace")).hexdigest()[:10],
            "input": given,
            "expected": expected,
            "checks": [{"type": "claim", "value": claim}] if claim else None,
            "kind": answer["kind"],
            "origin": "real" if real else "synthetic",
            "labels": "model-labelled",
            "source": answer["source"],
            "mined_from": self._mined_from,
        }
        return {name: value for name, value in row.items() if value}

    def _in_format(self, text: str) -> Any:
        if any(not isinstance(case.input, str) for case in self._samples):
            with suppress(ValueError):
                return json.loads(text)
        return text

    def _occurs(self, text: str, source: str) -> bool:
        """As it is, or as JSON or CSV would quote it."""
        quoted = (json.dumps(text, ensure_ascii=escape)[1:-1] for escape in (True, False))
        return any(gist(each) in self._texts[source] for each in (text, *quoted, text.replace('"', '""')))
