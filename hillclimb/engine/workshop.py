"""The jobs of a search, and what they need on the machine that runs them."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from hillclimb.engine.dossier import Dossier
from hillclimb.engine.folders import SearchFolder
from hillclimb.engine.roster import Member, Roster
from hillclimb.errors import HillclimbError
from hillclimb.evaluation.rig import Rig
from hillclimb.execution.environment import known_secrets
from hillclimb.execution.sandbox import shared_root
from hillclimb.model.calls import Failure, OperatorRequest, OperatorResult, SandboxSettings
from hillclimb.problem.cases import CaseSet
from hillclimb.problem.spec import Problem
from hillclimb.protocols import RecoverableAgent
from hillclimb.workspace import Baseline, Changeset, Pool, Scope, TooLarge, Workspace

WORKER_LOST = "Its worker was lost during the call."


@frozen
class Order:
    """One agent call. The workshop completes the request with the limits, the model, paths and a sandbox."""

    agent: str
    request: OperatorRequest
    candidate: str | None = None
    """The candidate to write; None for a question."""
    start: Changeset = Changeset()
    attachments: Mapping[str, bytes] = field(factory=dict)
    log_name: str = ""
    """Relative to the search's folder."""
    timeout: float = 0.0
    max_cost_usd: float | None = None


@frozen
class Delivery:
    result: OperatorResult
    seconds: float = 0.0
    changeset: Changeset | None = None
    """What the agent left, if that is worth scoring."""
    refusal: str = ""
    """Why what it left cannot be a changeset."""


class Workshop:
    """Makes agent calls, and holds the rig that takes measurements. Both go from plain data to plain data."""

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
        self._secrets = [*map(os.fsencode, known_secrets())]
        self._roster = roster
        self._folder = folder
        self._sandbox_in = lru_cache(lambda scratch: evolve(sandbox, scratch=scratch))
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

    def call(self, order: Order) -> Delivery:
        return self._write(order) if order.candidate else self._ask(order)

    def _write(self, order: Order) -> Delivery:
        """Have an agent edit a copy of `order.start`."""
        assert order.candidate
        member, dossier = self._roster.proposers[order.agent], Dossier(self._folder, order.candidate)
        with self._pool.lease(order.start) as workspace:
            if order.agent in self._recoverable:
                dossier.note_workspace(workspace.path, workspace.scratch)
            editable = self._editable(order.start)
            request = self._request(order, member, workspace.path, workspace.scratch, editable=editable)
            result, seconds = _invoke(member, request)
            if not result.is_worth_scoring:
                return Delivery(result, seconds)
            # Saved before the workspace is reused, so that a crash always finds the work in one of them.
            return self._collect(workspace, dossier, result, seconds)

    def salvage(self, order: Order) -> Delivery | None:
        """What became of a call whose engine died, as its agent tells it. None if it never began."""
        assert order.candidate
        member, dossier = self._roster.proposers[order.agent], Dossier(self._folder, order.candidate)
        assert isinstance(member.agent, RecoverableAgent)
        if not (folders := dossier.workspace()):
            return None
        result = member.agent.recover(self._request(order, member, *folders))
        if result is None or not result.is_worth_scoring:
            return Delivery(result) if result else None
        if (changeset := dossier.saved()) is not None:
            return Delivery(result, changeset=changeset)
        if not folders[0].is_dir():
            return Delivery(evolve(result, ok=False, failure=Failure.CANCELLED))
        return self._collect(Workspace(self._baseline, folders[0]), dossier, result, 0.0)

    def _ask(self, order: Order) -> Delivery:
        """Put a question to a judge, in a folder that holds only the attachments."""
        room = Path(tempfile.mkdtemp(dir=self._room, prefix="q"))
        try:
            workdir, scratch = room / "w", room / "s"
            for folder in (workdir, scratch, (self._folder.path / order.log_name).parent):
                folder.mkdir(parents=True, exist_ok=True)
            for name, content in order.attachments.items():
                (workdir / name).write_bytes(content)
            member, attachments = (
                self._roster.judges[order.agent],
                tuple(map(workdir.joinpath, order.attachments)),
            )
            return Delivery(
                *_invoke(member, self._request(order, member, workdir, scratch, attachments=attachments))
            )
        finally:
            shutil.rmtree(room, ignore_errors=True)

    def close(self) -> None:
        self.rig.close()
        self._pool.close()

    def _collect(
        self, workspace: Workspace, dossier: Dossier, result: OperatorResult, seconds: float
    ) -> Delivery:
        try:
            changeset = workspace.changes(final=True)
        except TooLarge as refusal:
            return Delivery(result, seconds, refusal=str(refusal))
        if leak := self._leak(changeset):
            return Delivery(result, seconds, refusal=f"It writes a secret into {leak}.")
        dossier.save(changeset)
        return Delivery(result, seconds, changeset)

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

    def _request(
        self, order: Order, member: Member, workdir: Path, scratch: Path, **more: Any
    ) -> OperatorRequest:
        return evolve(
            order.request,
            workdir=workdir,
            model=member.model,
            timeout=order.timeout,
            max_cost_usd=order.max_cost_usd,
            sandbox=self._sandbox_in(scratch),
            log=self._folder.path / order.log_name,
            stop_file=self._stop_file,
            **more,
        )


def _invoke(member: Member, request: OperatorRequest) -> tuple[OperatorResult, float]:
    began = time.monotonic()
    try:
        result = member.agent.invoke(request)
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
