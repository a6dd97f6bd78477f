"""Whether a win has stayed won: the working tree against a finished search's best."""

from pathlib import Path
from typing import Any, Unpack

from attrs import evolve

from hillclimb.api import catalog, sidelines
from hillclimb.api.options import Options, Source
from hillclimb.api.plan import Plan
from hillclimb.api.reference import Reference, holds_reference
from hillclimb.api.result import Result
from hillclimb.engine.climb import Bench
from hillclimb.engine.proposer import bring_in
from hillclimb.errors import UsageError
from hillclimb.evaluation.keep import Crashed, regression
from hillclimb.model.candidate import BASELINE
from hillclimb.model.events import Decided
from hillclimb.model.evidence import Decision, Reason, Stage
from hillclimb.model.records import SearchState
from hillclimb.problem.load import FILE_NAME
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Changeset, Scope

Named = str | Path | None

_NO_GUARD = "true"


def check(
    search: Named = None, *, problem: Source | None = None, against: Named = None, **options: Unpack[Options]
) -> dict[str, Any]:
    """Measure a working tree and an earlier best afresh. `regressed` says whether the tree is worse.

    `search` is a search's id, a reference file, or a problem's folder, which stands for its latest win.
    """
    if search and against:
        raise UsageError("Name a search or pass --against, not both. --problem says which folder to check.")
    source, folder = (Path(against), None) if against else _resolve(search, problem, options)
    if isinstance(source, Path):
        return check_against(Reference.read(source), problem or folder or _folder_of(source), options)
    return check_against(Reference.of(source), problem or folder or source.meta.root, options)


def save_reference(
    file: str | Path, search: Named = None, *, problem: Source | None = None, **options: Unpack[Options]
) -> dict[str, Any]:
    """Write a search's best to a file, against which `check` runs on a machine with no records."""
    result, _ = _resolve(search, problem, options)
    if isinstance(result, Path):
        raise UsageError(f"{result} is a reference already. Name the finished search to save.")
    reference = Reference.of(result)
    reference.write(Path(file), result.meta.root)
    return {"search": result.id, "reference": str(file), "files": [*reference.files]}


def last_win(folder: Path, searches: list[Result]) -> Result | Path | None:
    """The folder's win, else its latest finished search, whose flags may be all that defines the problem."""
    own = reversed(catalog.searches_of(folder, searches))
    finished = (each for each in own if each.summary(verify=False)["state"] == SearchState.FINISHED)
    return _win(folder, searches) or next(finished, None)


def _win(folder: Path, searches: list[Result]) -> Result | Path | None:
    """The folder's latest finished search with a gain, else a reference at its top."""
    wins = (each for each in reversed(catalog.searches_of(folder, searches)) if not _shortfall(each))
    saved = [path for path in sorted(folder.glob("*.json")) if _is_saved(path)]
    if win := next(wins, None):
        return win
    if len(saved) > 1:
        raise UsageError(f"{folder} has several references. Choose one, as in `--against {saved[0]}`.")
    return saved[0] if saved else None


def _shortfall(result: Result) -> str:
    """Why a search is no win to check against; empty if it is one."""
    summary = result.summary(verify=False)
    if summary["state"] != SearchState.FINISHED:
        return f"is {summary['state']}, so its best is not final"
    return "" if summary["verdict"] == "improved" else "found no gain"


def plan_for(reference: Reference, problem: Source, options: Options) -> Plan:
    """The folder's settings of today, under the flags of then, under the flags of now."""
    carried = {} if isinstance(problem, Problem) else reference.settings
    settings = {**carried, **(options.get("settings") or {})}
    return Plan.new(problem, {**options, "settings": settings}, proposing=False)


def check_against(reference: Reference, problem: Source, options: Options) -> dict[str, Any]:
    plan = plan_for(reference, problem, options)
    keep, budget = evolve(plan.settings.keep, simpler=None), evolve(plan.settings.budget, test_reads=1)
    plan = evolve(plan, settings=evolve(plan.settings, keep=keep, budget=budget))

    def earlier(scope: Scope) -> sidelines.Versions:
        paths = {path for path in scope.files if not _is_saved(scope.baseline.path(path))}
        return {path: reference.files.get(path) for path in paths | {*filter(scope.allows, reference.files)}}

    with sidelines.rewound(plan, earlier) as (bench, replaced):
        tree = _bring_in(bench, replaced)
        try:
            return _duel(bench, tree, reference)
        except UsageError:
            if not (plan.problem.guard and bench.gauge.guard(BASELINE)):
                raise
        # Tests grow with a project, so the reference may fail today's. Only the working tree has to pass.
        if failure := bench.gauge.guard(tree):
            return _verdict(bench, reference, sidelines.refusal(tree, Reason.GUARD_FAILED, failure))
    unguarded = evolve(plan, problem=evolve(plan.problem, guard=_NO_GUARD))
    versions = {path: reference.files.get(path) for path in replaced}
    with sidelines.rewound(unguarded, lambda _: versions) as (bench, replaced):
        return _duel(bench, _bring_in(bench, replaced), reference)


def _bring_in(bench: Bench, replaced: sidelines.Versions) -> str:
    return bring_in(bench.session, Changeset.of(replaced), "user", "").id if replaced else BASELINE


def _duel(bench: Bench, tree: str, reference: Reference) -> dict[str, Any]:
    try:
        sidelines.prepare(bench, changed=tree != BASELINE)
    except UsageError as error:
        raise UsageError(
            f"The best of search {reference.search} is the baseline of this check. {error}\n"
            "If the project has outgrown that best, search again and save a new reference."
        ) from error
    if tree == BASELINE:
        same = sidelines.refusal(BASELINE, Reason.NO_CHANGE, "The files in scope are exactly the best's.")
        return _verdict(bench, reference, same)
    return _verdict(bench, reference, _judge(bench, tree))


def _judge(bench: Bench, tree: str) -> Decision:
    session = bench.session
    if failure := bench.gauge.guard(tree):
        return sidelines.refusal(tree, Reason.GUARD_FAILED, failure)
    terms = session.referee.terms
    try:
        while (
            decision := regression.judge(terms, bench.gauge.meter(Stage.GATE), tree)
        ).reason is Reason.MISMATCH:
            session.ledger.record(Decided(decision))
    except Crashed as crash:
        return sidelines.refusal(tree, Reason.BUGGY, crash.trial.error)
    return sidelines.reestimated(bench, decision)


def _verdict(bench: Bench, reference: Reference, decision: Decision) -> dict[str, Any]:
    regressed = decision.reason in regression.REGRESSIONS
    head = {
        "search": reference.search,
        "verdict": "regressed" if regressed else "holds",
        "regressed": regressed,
    }
    return head | sidelines.findings(bench, decision)


def _resolve(name: Named, problem: Source | None, options: Options) -> tuple[Result | Path, Path | None]:
    """What to check against, and the folder to check if the name tells it."""
    if name and Path(name).is_file():
        return Path(name), None
    if name and not Path(name).is_dir():
        if not str(name).isalnum():
            raise UsageError(f"There is no file or folder {name}.")
        return sidelines.finished(str(name), options.get("store")), None
    folder = Path(name or (problem.root if isinstance(problem, Problem) else problem or ".")).resolve()
    searches = catalog.searches(options.get("store"))
    if win := _win(folder, searches):
        return win, folder
    own = catalog.searches_of(folder, searches)
    if searches and not (own or name or problem or (folder / FILE_NAME).exists()):
        # This is no problem's folder, so the latest search says which is meant.
        return _resolve(None, searches[-1].meta.root, options)
    why = f" Its latest search, {own[-1].id}, {_shortfall(own[-1])}." if own else ""
    raise UsageError(
        f"{folder} has no finished search with a gain, and no reference.{why} "
        "Name a search, or pass --against FILE."
    )


def _folder_of(file: Path) -> Path:
    """The problem nearest to a reference, looking first inside the current folder."""
    here, above = Path.cwd(), file.resolve().parents
    folders = [*(folder for folder in above if folder.is_relative_to(here)), here, *above]
    return next((folder for folder in folders if (folder / FILE_NAME).exists()), here)


def _is_saved(path: Path) -> bool:
    return path.suffix == ".json" and path.is_file() and holds_reference(path)
