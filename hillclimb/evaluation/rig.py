"""The rig takes measurements. It knows no journal, and runs wherever jobs run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from attrs import evolve

from hillclimb.errors import InfrastructureFault, UsageError
from hillclimb.evaluation import checks, reach
from hillclimb.evaluation.advice import broken_baseline
from hillclimb.evaluation.builds import Builds, Copy, reused
from hillclimb.evaluation.guard import run_guard
from hillclimb.evaluation.measures import Cases, Measures, written
from hillclimb.evaluation.outputs import read_outputs
from hillclimb.evaluation.readings import NAME_TEXT, Readings, settle
from hillclimb.evaluation.scores import Report
from hillclimb.evaluation.steps import Job, Steps
from hillclimb.evaluation.values import Buggy, Claim, Reading, Standard, Subject
from hillclimb.execution.sandbox import shared_root
from hillclimb.model.calls import SandboxSettings
from hillclimb.model.candidate import BASELINE
from hillclimb.model.trial import Split
from hillclimb.problem.case import Case
from hillclimb.problem.cases import CaseSet
from hillclimb.problem.spec import Problem
from hillclimb.workspace import Baseline, Changeset, Pool, Scope
from hillclimb.workspace.changeset import UNCHANGED

__all__ = ["Buggy", "Claim", "Reading", "Rig", "Standard", "Subject"]

TIMEOUT_MULTIPLE = 10
TIMEOUT_FLOOR = 30.0
QUICK_SECONDS = 60.0
FEW_FILES = 200
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
IMAGES_LIMIT = 32 << 20


class Rig:
    """Builds, guards and measures candidates. Any number of threads may share one."""

    def __init__(
        self,
        problem: Problem,
        baseline: Baseline,
        scope: Scope,
        cases: CaseSet | None,
        folder: Path,
        sandbox: SandboxSettings,
        *,
        stop_file: Path | None,
        keep_built: int = 4,
    ) -> None:
        self._problem, self._baseline, self._scope = problem, baseline, scope
        self._splits = {} if cases is None else {split: cases.split(split) for split in Split}
        self._steps = steps = Steps(problem, stop_file)
        self._readings = Readings(problem, steps)
        self._unreported: list[float] = []
        shared = shared_root(sandbox.backend, sandbox.project or problem.root)

        def builds(name: str, private: bool) -> Builds:
            pool = Pool(baseline, folder / name, shared_root=shared, private=private)
            return Builds(problem, scope, pool, sandbox, steps, keep=keep_built, trusted=private)

        self._builds, self._graders = builds("builds", False), builds("graders", True)
        self._measures = Measures(problem, steps, self._builds, self._graders)

    def establish(self, seed: int = 0) -> Standard:
        """Build, guard and measure the baseline, with no time limit but the problem's own."""
        checks.require_gradable(self._problem, chain(*self._splits.values()))
        with self._job(Standard(), Split.TRAIN, seed) as job:
            try:
                with self._builds.lease(UNCHANGED, Split.TRAIN, fresh=True) as copy:
                    passed, skipped = self._guard(copy, job)
                    generated = copy.generated
                    if self._problem.setup:
                        self._builds.pool.keep_build(copy.place.workspace)
                    report, products = self._first_runs(copy, job)
                    problem = self._problem
                    warms_up = bool(problem.time or problem.cache or products) or copy.has_bytecode()
                    if not self._problem.setup:
                        self._builds.pool.keep_build(copy.place.workspace)
                reading = self._readings.of(BASELINE, report, job)
            except Buggy as failure:
                text = self._steps.explain(failure, job)
                raise UsageError(broken_baseline(text, self._problem, self._baseline)) from None
        timeouts = {step: max(TIMEOUT_MULTIPLE * took, TIMEOUT_FLOOR) for step, took in job.longest.items()}
        timeouts.setdefault("check", TIMEOUT_FLOOR)
        guarding = job.longest.get("setup", 0.0) + job.longest.get("guard", 0.0)
        return Standard(timeouts, passed, generated, products, reading, warms_up, skipped, guarding)

    def _first_runs(self, copy: Copy, job: Job) -> tuple[Report, frozenset[str]]:
        """The baseline's report, and those leftovers of a run that the next run builds on."""
        timed, cases = bool(self._problem.time), self._splits.get(Split.TRAIN)
        report = self._measures.score(copy, _rehearsal(job) if timed else job, cases)
        copy.warm = True
        left = copy.leftovers()
        if not (timed or (left and report.seconds < QUICK_SECONDS)):
            return report, frozenset()
        job.warm_ups += 1
        try:
            again = self._measures.score(
                copy, evolve(job, standard=Standard(products=frozenset(left))), cases
            )
        except Buggy:  # it trips over its own leftovers
            return self._measures.score(copy, job, cases) if timed else report, frozenset()
        return again if timed else report, reused(left, copy.leftovers())

    def guard(self, subject: Subject, standard: Standard, *, fresh: bool = False) -> str | None:
        """None if the subject builds and passes the guard, else why not."""
        if not (self._problem.setup or self._problem.guard):
            return None
        with self._job(standard) as job:
            try:
                with self._builds.lease(subject.changeset, Split.TRAIN, fresh=fresh) as copy:
                    self._guard(copy, job)
            except Buggy as failure:
                return self._steps.explain(failure, job)
        return None

    def _guard(self, copy: Copy, job: Job) -> tuple[frozenset[str], int]:
        if line := self._problem.guard:
            return self._steps.persist(job, lambda: run_guard(line, copy, job, self._steps))
        copy.prepare(job, trusted=True)
        return frozenset(), 0

    def measure(
        self,
        subject: Subject,
        split: Split,
        seed: int,
        standard: Standard,
        *,
        fresh_copy: bool = False,
        warm_up: bool = False,
    ) -> Reading:
        """One measurement. A buggy run gives a trial with an error and no score."""
        cases = self._splits.get(split)
        with self._job(standard, split, seed) as job:
            if cases and not self._problem.per_case:
                job.stretch = max(1.0, len(cases) / len(self._splits[Split.TRAIN]))
            try:
                with self._builds.lease(subject.changeset, split, fresh=fresh_copy) as copy:
                    report = self._score(
                        copy, job, cases, (warm_up and standard.warms_up) or bool(self._problem.time)
                    )
                return self._readings.of(subject.id, report, job)
            except Buggy as failure:
                return self._readings.of_failure(subject.id, failure, job)

    def measure_each(
        self, /, subjects: Sequence[Subject], split: Split, seed: int, standard: Standard, **options: bool
    ) -> list[Reading]:
        """In order. A pair is one job, so that it stays on one machine."""
        return [self.measure(subject, split, seed, standard, **options) for subject in subjects]

    def _score(self, copy: Copy, job: Job, cases: Cases, warm_up: bool) -> Report:
        try:
            if warm_up and not copy.warm:
                job.warm_ups += 1
                self._measures.score(copy, _rehearsal(job), cases)
            report = self._measures.score(copy, job, cases)
            copy.warm = True
            return report
        finally:
            if job.split is not Split.TRAIN:
                copy.tidy(job)

    def depends_on_scope(self, standard: Standard, score: float, deterministic: bool) -> bool:
        """False only if the measure is seen to read nothing in scope, and not to miss it either."""
        paths = reach.substantial_files(self._problem, self._baseline, self._scope)
        if not paths:
            return True
        for changeset in self._sabotages(paths):
            with self._job(standard) as job, self._builds.lease(changeset, Split.TRAIN) as copy:
                job.patient = copy.reusable = False
                was_read = reach.watch(copy.place, changeset.files)
                try:
                    report = self._measures.score(copy, job, self._splits.get(Split.TRAIN))
                    found = self._readings.scored(report)[0]
                except Buggy, InfrastructureFault:
                    return True
                if was_read() or (deterministic and found != score):
                    return True
        return False

    def _sabotages(self, paths: list[str]) -> Iterator[Changeset]:
        """The files that the baseline's runs have read come first, which spares rewriting a large scope."""
        if len(paths) > FEW_FILES:
            with self._builds.lease(UNCHANGED, Split.TRAIN) as copy:
                read = reach.seemingly_read(copy.place, paths)
            if 0 < len(read) < len(paths):
                yield reach.garbled(self._baseline, read)
        yield reach.garbled(self._baseline, paths)
        yield Changeset(deleted=frozenset(paths))

    def outputs(
        self, subject: Subject, cases: Sequence[Case], standard: Standard | None = None
    ) -> dict[str, str]:
        """What `run` answers to some cases, by id. Raises Buggy."""
        with self._errand(subject.changeset, standard or Standard()) as (copy, job):

            def once() -> dict[str, str]:
                copy.prepare(job)
                with self._measures.produced(copy, job, cases) as folder:
                    report = read_outputs(folder, cases, job)
                report.require_no_errors()
                return report.outputs

            outputs = self._steps.persist(job, once)
        return {case: self._steps.safe(text, len(text)) for case, text in outputs.items()}

    def grade(self, cases: Sequence[Case], outputs: Mapping[str, str]) -> Reading:
        """What the checks or the measure make of given outputs, by case id. Raises Buggy."""
        rows = [{"id": case, "output": output} for case, output in outputs.items()]
        with self._errand(UNCHANGED, Standard()) as (copy, job):

            def once() -> Report:
                with written(copy.place, rows) as folder:
                    report = self._measures.grade(folder, job, cases)
                report.require_no_errors()
                return report

            return self._readings.plain("", self._steps.persist(job, once), job)

    def render(self, subject: Subject, command: str, standard: Standard | None = None) -> dict[str, bytes]:
        """The images that a command writes into `$HILLCLIMB_OUTPUT`, by name. Raises Buggy."""
        standard = standard or Standard()
        standard = evolve(
            standard, timeouts={"render": TIMEOUT_MULTIPLE * TIMEOUT_FLOOR, **standard.timeouts}
        )
        with self._errand(subject.changeset, standard) as (copy, job):

            def once() -> dict[str, bytes]:
                with self._measures.filled("render", command, copy.prepare(job), job, {}) as folder:
                    files = [
                        p for p in sorted(folder.iterdir()) if p.suffix.lower() in IMAGES and p.is_file()
                    ]
                    if not 0 < sum(file.stat().st_size for file in files) <= IMAGES_LIMIT:
                        limit = f"{IMAGES_LIMIT >> 20} MB"
                        raise Buggy(f"`render` must write images, at most {limit}, into $HILLCLIMB_OUTPUT")
                    return {self._steps.safe(file.name, NAME_TEXT): file.read_bytes() for file in files}

            return self._steps.persist(job, once)

    def drain_cost(self) -> float:
        """Dollars spent since the last call by runs that gave no trial."""
        return settle(self._unreported)

    def close(self) -> None:
        self._builds.close()
        self._graders.close()

    @contextmanager
    def _job(self, standard: Standard, split: Split = Split.TRAIN, seed: int = 0) -> Iterator[Job]:
        job = Job(standard, split, seed)
        try:
            yield job
        finally:
            self._unreported.extend(filter(None, job.costs))

    @contextmanager
    def _errand(self, changeset: Changeset, standard: Standard) -> Iterator[tuple[Copy, Job]]:
        """A copy that no measurement has used or will use."""
        with self._job(standard) as job, self._builds.lease(changeset, None) as copy:
            copy.reusable = False
            try:
                yield copy, job
            except Buggy as failure:
                raise Buggy(self._steps.explain(failure, job)) from None


def _rehearsal(job: Job) -> Job:
    """The job under another seed, so that a warm-up does not see the measured run's work."""
    return evolve(job, seed=job.seed ^ 0x2545F491)
