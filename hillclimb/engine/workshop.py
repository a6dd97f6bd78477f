"""The jobs of a search, and what they need on the machine that runs them."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve, field, frozen

from hillclimb.engine.folders import SearchFolder
from hillclimb.engine.leftovers import WORKDIR_NOTE
from hillclimb.engine.roster import Member, Roster
from hillclimb.errors import HillclimbError, RecordError
from hillclimb.evaluation.rig import Reading, Rig, Standard, Subject
from hillclimb.execution.environment import SECRET_NAME, secret_values
from hillclimb.execution.sandbox import shared_root
from hillclimb.model.calls import Failure, OperatorRequest, OperatorResult, SandboxSettings
from hillclimb.model.trial import Split
from hillclimb.problem.cases import CaseSet
from hillclimb.problem.spec import Problem
from hillclimb.protocols import RecoverableAgent
from hillclimb.workspace import Baseline, Changeset, Pool, Scope, TooLarge, Workspace

WORKER_LOST = "Its worker was lost during the call."
# Shorter values turn up in honest files by chance.
_SHORTEST_SECRET = 12


@frozen
class Order:
    """One agent call. The workshop fills in the request's paths and sandbox."""

    agent: str
    request: OperatorRequest
    log_name: str
    """Relative to the search's folder."""
    candidate: str | None = None
    """The candidate to write; None for a question."""
    start: Changeset = Changeset()
    attachments: Mapping[str, bytes] = field(factory=dict)


@frozen
class Delivery:
    result: OperatorResult
    seconds: float = 0.0
    changeset: Changeset | None = None
    """What the agent left, if that is worth scoring."""
    refusal: str = ""
    """Why what it left cannot be a changeset."""


def worth_scoring(result: OperatorResult) -> bool:
    return result.ok or result.failure is Failure.TIMEOUT


def saved_changeset(folder: Path) -> Changeset | None:
    try:
        return Changeset.load(folder)
    except RecordError:
        return None


def note_workdir(folder: Path, workdir: Path, scratch: Path) -> None:
    """Leave word in a candidate's folder of where its call takes place, for `Workshop.salvage`."""
    (folder / WORKDIR_NOTE).write_text(f"{workdir}\n{scratch}")


class Workshop:
    """Its methods are the jobs: each goes from plain data to plain data."""

    def __init__(
        self,
        problem: Problem,
        baseline: Baseline,
        scope: Scope,
        cases: CaseSet | None,
        roster: Roster,
        folder: SearchFolder,
        sandbox: SandboxSettings,
        stop_file: Path,
        parallel: int = 1,
    ) -> None:
        self._baseline = baseline
        self._scope = scope
        self._in_scope = frozenset(scope.files)
        self._secrets = [
            os.fsencode(value)
            for value in secret_values(filter(SECRET_NAME.search, os.environ))
            if len(value) >= _SHORTEST_SECRET and not value.startswith("/")
        ]
        self._roster = roster
        self._folder = folder
        self._sandbox = sandbox
        self._stop_file = stop_file
        self._room = stop_file.parent
        # Each slot's guarded copy has to last until it is measured, beside the leader's and the best's.
        built = max(4, parallel + 2)
        self.rig = Rig(
            problem, baseline, scope, cases, self._room / "m", sandbox, stop_file=stop_file, keep_built=built
        )
        links = shared_root(sandbox.backend, sandbox.project or problem.root)
        self._pool = Pool(baseline, self._room / "a", shared_root=links)
        self._recoverable = {
            spec for spec, member in roster.proposers.items() if isinstance(member.agent, RecoverableAgent)
        }

    def write(self, order: Order) -> Delivery:
        """Have an agent edit a copy of `order.start`."""
        assert order.candidate
        folder = self._folder.candidate(order.candidate)
        folder.mkdir(parents=True, exist_ok=True)
        with self._pool.lease(order.start) as workspace:
            if order.agent in self._recoverable:
                note_workdir(folder, workspace.path, workspace.scratch)
            request = self._placed(
                order, workspace.path, workspace.scratch, editable=self._editable(order.start)
            )
            result, seconds = _invoke(self._roster.proposers[order.agent], request)
            if not worth_scoring(result):
                return Delivery(result, seconds)
            # Saved before the workspace is reused, so that a crash always finds the work in one of them.
            return self._collect(workspace, folder, Delivery(result, seconds))

    def salvage(self, order: Order) -> Delivery | None:
        """What became of a call whose engine died, as its agent tells it. None if it never began."""
        assert order.candidate
        member, folder = self._roster.proposers[order.agent], self._folder.candidate(order.candidate)
        assert isinstance(member.agent, RecoverableAgent)
        try:
            workdir, scratch = map(Path, (folder / WORKDIR_NOTE).read_text().splitlines())
        except (FileNotFoundError, ValueError):
            return None
        result = member.agent.recover(evolve(self._placed(order, workdir, scratch), model=member.model))
        if result is None or not worth_scoring(result):
            return Delivery(result) if result else None
        if (changeset := saved_changeset(folder)) is not None:
            return Delivery(result, changeset=changeset)
        if not workdir.is_dir():
            return Delivery(evolve(result, ok=False, failure=Failure.CANCELLED))
        return self._collect(Workspace.at(self._baseline, workdir), folder, Delivery(result))

    def ask(self, order: Order) -> Delivery:
        """Put a question to a judge, in a folder that holds only the attachments."""
        room = Path(tempfile.mkdtemp(dir=self._room, prefix="q"))
        try:
            workdir, scratch = room / "w", room / "s"
            for folder in (workdir, scratch, (self._folder.path / order.log_name).parent):
                folder.mkdir(parents=True, exist_ok=True)
            for name, content in order.attachments.items():
                (workdir / name).write_bytes(content)
            attachments = tuple(workdir / name for name in order.attachments)
            request = evolve(self._placed(order, workdir, scratch), attachments=attachments)
            return Delivery(*_invoke(self._roster.judges[order.agent], request))
        finally:
            shutil.rmtree(room, ignore_errors=True)

    def establish(self, seed: int) -> Standard:
        return self.rig.establish(seed)

    def drain_cost(self) -> float:
        return self.rig.drain_cost()

    def depends_on_scope(self, standard: Standard, score: float, deterministic: bool) -> bool:
        return self.rig.depends_on_scope(standard, score, deterministic)

    def guard(self, subject: Subject, standard: Standard, fresh: bool) -> str | None:
        return self.rig.guard(subject, standard, fresh=fresh)

    def measure(
        self,
        subjects: Sequence[Subject],
        split: Split,
        seed: int,
        standard: Standard,
        fresh_copy: bool,
        warm_up: bool,
    ) -> list[Reading]:
        """One run of each subject, in order. A pair is one job, so that it stays on one machine."""
        return [
            self.rig.measure(subject, split, seed, standard, fresh_copy=fresh_copy, warm_up=warm_up)
            for subject in subjects
        ]

    def render(self, subject: Subject, command: str, standard: Standard) -> dict[str, bytes]:
        return self.rig.render(subject, command, standard)

    def close(self) -> None:
        self.rig.close()
        self._pool.close()

    def _collect(self, workspace: Workspace, folder: Path, delivery: Delivery) -> Delivery:
        try:
            changeset = workspace.changes(final=True)
        except TooLarge as refusal:
            return evolve(delivery, refusal=str(refusal))
        if leak := self._leak(changeset):
            return evolve(delivery, refusal=f"It writes a secret into {leak}.")
        changeset.save(folder)
        return evolve(delivery, changeset=changeset)

    def _leak(self, changeset: Changeset) -> str | None:
        """A file that has gained one of the user's secrets, which would go on into prompts and reports."""
        for path, file in changeset.files.items():
            for secret in self._secrets:
                if secret in file.content and not (
                    (old := self._baseline.read(path)) and secret in old.content
                ):
                    return path
        return None

    def _editable(self, start: Changeset) -> tuple[str, ...]:
        files = self._scope.files
        if start.deleted:
            files = tuple(path for path in files if path not in start.deleted)
        return files + tuple(path for path in start.files if path not in self._in_scope)

    def _placed(
        self, order: Order, workdir: Path, scratch: Path, editable: tuple[str, ...] = ()
    ) -> OperatorRequest:
        return evolve(
            order.request,
            workdir=workdir,
            editable=editable,
            sandbox=evolve(self._sandbox, scratch=scratch),
            log=self._folder.path / order.log_name,
            stop_file=self._stop_file,
        )


def _invoke(member: Member, request: OperatorRequest) -> tuple[OperatorResult, float]:
    began = time.monotonic()
    try:
        result = member.agent.invoke(evolve(request, model=member.model) if member.model else request)
        if not isinstance(result, OperatorResult):
            raise TypeError(f"`invoke` has to return an OperatorResult, not {type(result).__name__}.")
    except HillclimbError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        result = OperatorResult(ok=False, summary=f"{type(error).__name__}: {error}", failure=Failure.ERROR)
    if result.cost_usd is None and member.free:
        result = evolve(result, cost_usd=0.0)
    return result, round(time.monotonic() - began, 3)
