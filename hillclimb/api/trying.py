"""The gate, for a change that a person or their own agent has made in the working tree."""

from typing import Any, Unpack

from hillclimb.api import sidelines
from hillclimb.api.options import Options, Source
from hillclimb.api.plan import Plan
from hillclimb.engine.climb import Bench
from hillclimb.engine.proposer import bring_in
from hillclimb.errors import UsageError
from hillclimb.model.candidate import BASELINE, Status
from hillclimb.model.evidence import Reason
from hillclimb.model.text import some
from hillclimb.problem.load import FILE_NAME
from hillclimb.workspace import Changeset, Scope, git
from hillclimb.workspace.changeset import parents

_SETTLED_BY_RUNS = (Reason.WITHIN_NOISE, Reason.WORSE, Reason.TOO_SMALL)


def try_change(problem: Source = ".", *, base: str = "HEAD", **options: Unpack[Options]) -> dict[str, Any]:
    """Measure the working tree's files in scope against those of the commit `base`.

    Both sides get the other files as that commit has them, or else as the working tree does.
    """
    plan = Plan.new(problem, options, proposing=False)
    root = plan.problem.root
    if not (commit := git.commit_id(root, base)):
        raise UsageError(
            f"{base!r} names no commit in {root}. `try` compares the working tree with a commit: "
            "commit the version to beat, or name it with --base."
        )
    blobs = git.blobs(root, commit)
    with sidelines.rewound(plan, lambda scope: _committed(scope, blobs)) as (bench, replaced):
        session = bench.session
        changeset = Changeset.of(
            {path: file for path, file in replaced.items() if session.scope.allows(path)}
        )
        notes = _notes(sorted(replaced.keys() - {*changeset.paths}), base)
        notes += [] if session.scope.files else [f"{base} has no file in scope."]
        try:
            sidelines.prepare(bench, changed=bool(changeset.paths))
        except UsageError as error:
            raise UsageError("\n".join([f"The baseline is {base}. {error}", *notes])) from error
        # Stray files that are neither committed nor the measure's must not earn a new allowance.
        files = session.baseline.manifest.files
        counted = (path for path in files if path in blobs or session.scope.is_protected(path))
        subject = ascii((plan.problem.commands, session.baseline.digest_of(set(counted) - {FILE_NAME})))
        return _judged(bench, changeset, subject, base) | {"base": base, "commit": commit, "notes": notes}


def _committed(scope: Scope, blobs: dict[str, git.Blob]) -> sidelines.Versions:
    live = scope.baseline
    own = {path: blob for path, blob in blobs.items() if blob.mode != git.SUBMODULE}
    submodules = blobs.keys() - own.keys()
    added = (path for path in scope.files if path not in blobs and submodules.isdisjoint(parents(path)))
    return dict.fromkeys(added) | {
        path: blob.checked_out(live.root, path)
        for path, blob in own.items()
        # What exists but was left out of the snapshot, such as a shared folder, stays out.
        if (path in live.manifest.files or not (live.root / path).is_file())
        and not (live.is_shared(path) or path in live.manifest.extra or blob.matches(live.path(path)))
    }


def _notes(set_aside: list[str], base: str) -> list[str]:
    notes = []
    if files := [path for path in set_aside if path != FILE_NAME]:
        notes.append(
            f"Changes to {some(files, 5)} did not count: agents may not make them, so both sides ran with "
            f"the version in {base}."
        )
    if FILE_NAME in set_aside:
        notes.append(f"{FILE_NAME} differs from {base}. Both sides ran with its settings as they are now.")
    return notes


def _judged(bench: Bench, changeset: Changeset, subject: str, base: str) -> dict[str, Any]:
    state, read, objection = bench.session.state, 0, None
    if not changeset.paths:
        decision = sidelines.refusal(BASELINE, Reason.NO_CHANGE, f"No file in scope differs from {base}.")
    elif objection := bench.attempts.objection(tree := bring_in(bench.session, changeset, "user", "")):
        decision = sidelines.refusal(tree.id, Reason.NO_CHANGE, objection.replace(BASELINE, base))
    else:
        decision, read = sidelines.prove(bench, tree.id, subject)
        if decision.reason in _SETTLED_BY_RUNS:
            decision = sidelines.reestimated(bench, decision)
    found, improved = sidelines.findings(bench, decision), decision.passed
    return {
        "verdict": "improved" if improved else "no_gain",
        **found,
        "reason": Status.REJECTED.value if objection else found["reason"],
        "best": found["candidate" if improved else "baseline"],
        "files": [*changeset.paths],
        "test_reads": read,
        "method": state.closing.method if improved and state.closing else "",
        "optimistic": improved and bool(state.closing and state.closing.optimistic),
    }
