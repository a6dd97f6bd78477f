"""Checks on the machine, and on a search's stored evidence."""

import os
import shutil
from collections.abc import Callable

from attrs import frozen

from hillclimb import agents
from hillclimb.api import catalog
from hillclimb.api.result import Result
from hillclimb.engine import instrument
from hillclimb.engine.folders import data_folder
from hillclimb.errors import HillclimbError, RecordError
from hillclimb.execution.sandbox import native_backends, probe
from hillclimb.model.candidate import BASELINE
from hillclimb.problem.load import restore


@frozen
class Finding:
    subject: str
    ok: bool
    detail: str = ""
    needed: bool = True
    """False for one of several ways to meet a need, while another does meet it."""


def doctor() -> list[Finding]:
    """Whether git, a sandbox and an agent are ready, each with its remedy."""
    git = shutil.which("git")
    folder = next(path for path in (data_folder(), *data_folder().parents) if path.exists())
    writable = os.access(folder, os.W_OK)
    sandboxes = [_sandbox(backend) for backend in native_backends()]
    proposers = [_agent(name) for name in agents.AGENTS if name not in ("command", "dummy")]
    return [
        Finding("git", bool(git), git or "Install git."),
        Finding(
            "records", writable, str(data_folder()) if writable else "Set HILLCLIMB_DIR to a writable folder."
        ),
        *_alternatives(sandboxes),
        *_alternatives(proposers),
    ]


def _alternatives(findings: list[Finding]) -> list[Finding]:
    met = any(finding.ok for finding in findings)
    return [Finding(each.subject, each.ok, each.detail, needed=not met) for each in findings]


def _sandbox(backend: str) -> Finding:
    found = probe(backend)
    detail = f"Left open: {'; '.join(found.left_open)}." if found.holds else f"{found.problem} {found.remedy}"
    return Finding(f"sandbox {backend}", found.holds, detail)


def _agent(name: str) -> Finding:
    found = agents.checkup(name)
    ready = found.installed and found.logged_in is not False
    return Finding(f"agent {name}", ready, f"{found.version}, with credentials." if ready else found.remedy)


def audit(search: str | None = None, store: catalog.StoreChoice = None) -> list[Finding]:
    """Whether a search's journal, instrument, candidates and patch are as they were written."""
    result = catalog.load(search, store)
    checks: dict[str, Callable[[Result], str]] = {
        "journal": _journal,
        "instrument": _instrument,
        "candidates": _candidates,
        "patch": _patch,
    }
    findings = []
    for subject, check in checks.items():
        try:
            findings.append(Finding(subject, True, check(result)))
        except (HillclimbError, OSError) as error:
            findings.append(Finding(subject, False, str(error)))
            if subject == "journal":
                break
    return findings


def _journal(result: Result) -> str:
    status, records = result.store.read_status(result.id), result.ledger.written
    if status and status.records > records and not result.is_alive():
        raise RecordError(f"The journal ends at line {records}, but the engine had written {status.records}.")
    return f"{records:,} records, each chained to the one before."


def _instrument(result: Result) -> str:
    instrument.verify(result.snapshot, thorough=True)
    if "measure" not in result.meta.in_process:
        problem, _ = restore(result.meta.settings)
        scope = instrument.scope_of(problem, result.snapshot)
        if instrument.fingerprint(problem, result.snapshot, scope) != result.state.terms.instrument:
            raise RecordError("The stored commands or files are not those that the search began with.")
    return f"Unchanged ({result.state.terms.instrument})."


def _candidates(result: Result) -> str:
    written = [candidate.id for candidate in result.candidates if candidate.change.digest]
    for candidate in written:
        try:
            result.shelf.get(candidate)
        except (HillclimbError, OSError) as error:
            raise RecordError(f"{candidate}: {error}") from error
    return f"{len(written):,} changesets match their digests."


def _patch(result: Result) -> str:
    best, patch = result.state.best.id, result.folder.patch
    if best == BASELINE:
        return "There is none."
    if not result.state.ended:
        return "It is not final yet."
    if not patch.exists() or patch.read_bytes() != result.diff():
        raise RecordError(f"{patch} is not {best}'s. `hillclimb diff` prints that.")
    return f"It is exactly {best}."
