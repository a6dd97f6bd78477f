"""What agents and candidates may not see: what a snapshot holds back, and what a sandbox hides."""

from pathlib import Path

from hillclimb.engine import instrument
from hillclimb.engine.folders import data_folder
from hillclimb.errors import UsageError
from hillclimb.execution.sandbox import choose_backend
from hillclimb.model.calls import SandboxSettings
from hillclimb.problem.cases import CaseSet, read_cases
from hillclimb.problem.load import user_config_path
from hillclimb.problem.spec import Problem
from hillclimb.protocols import DataStore
from hillclimb.workspace import Baseline
from hillclimb.workspace.patterns import GENERATED, Patterns


def take_snapshot(problem: Problem, folder: Path) -> Baseline:
    on_disk = problem.cases not in problem.extra_files
    cases = read_cases(problem.root / problem.cases) if problem.cases and on_disk else None
    # A build may write the generated files, which it could not do if they were shared.
    rebuilt = [f"!{pattern}" for pattern in GENERATED if problem.setup]
    baseline = Baseline.take(
        problem.root,
        folder,
        share=(*rebuilt, *problem.share),
        cache=problem.cache,
        private=instrument.private_paths(problem),
        extra_files=problem.extra_files,
        exclude=(data_folder(), *_mined_logs(problem, cases)),
    )
    for pattern in problem.private:
        if not pattern.startswith("!") and not any(map(Patterns([pattern]).match, baseline.private_paths)):
            raise UsageError(
                f"`private` has {pattern!r}, which matches no file. A typo there would hide nothing."
            )
    for path in problem.council.references if problem.council else ():
        if not baseline.path(path).is_file():
            raise UsageError(f"`council.references` has {path!r}, which is no file of the project.")
    return baseline


def sandbox_for(
    problem: Problem,
    requested: str,
    baseline: Baseline,
    cases: CaseSet | None,
    store: DataStore | None = None,
) -> SandboxSettings:
    """The walls that every process of a search has in common."""
    logs = [path for path in _mined_logs(problem, cases) if not path.is_relative_to(problem.root)]
    return SandboxSettings(
        backend=choose_backend(requested),
        project=problem.root,
        shared=baseline.shared,
        hidden=(data_folder(), user_config_path(), *baseline.git_dirs, *_database_files(store), *logs),
        readable=baseline.readable,
    )


def _mined_logs(problem: Problem, cases: CaseSet | None) -> list[Path]:
    """The logs that cases were mined from hold the held-out ones too."""
    places = {str(case.extra.get("mined_from") or "") for case in (cases.cases if cases else ())}
    return sorted((problem.root / place).resolve() for place in places if place)


def _database_files(store: DataStore | None) -> list[Path]:
    """A SQLite database may lie outside the data folder."""
    database = getattr(store, "path", None)
    if not isinstance(database, Path):
        return []
    return [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
