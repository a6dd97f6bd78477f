"""Measures the baseline, and refuses a search that could prove nothing, before any agent is paid."""

from attrs import evolve

from hillclimb.engine.meter import Gauge
from hillclimb.engine.session import Session
from hillclimb.errors import Cancelled, InfrastructureFault, UsageError
from hillclimb.evaluation import advice
from hillclimb.evaluation.rig import Rig
from hillclimb.model.events import Calibrated, Spent, StopReason
from hillclimb.model.journal import converter


def calibrate(session: Session, gauge: Gauge) -> None:
    problem = session.problem
    try:
        _establish(session, gauge)
        standard, calibration = gauge.standard, session.referee.calibrate(gauge.meter("preflight"))
        depends = gauge.errand(Rig.depends_on_scope, standard, calibration.score, calibration.deterministic)
    except Cancelled:
        if session.brake.ending and session.brake.ending.reason is StopReason.TIME:
            raise UsageError(
                "The time budget ran out while the baseline was being measured. Raise it."
            ) from None
        raise
    except InfrastructureFault as fault:
        raise UsageError(f"The baseline cannot be measured reliably. {fault}") from fault
    session.ledger.record(Spent(runs=1 if session.scope.files else 0))
    if not depends:
        protected = ", ".join(session.scope.protected[:3])
        raise UsageError(
            f"The measure does not depend on the files in scope ({', '.join(problem.scope)}): it runs the "
            "same when they are garbled or gone. Check `scope`, and that the commands use the files in their "
            "working folder, not an installed copy or an absolute path."
            + (f" {protected} is protected; to free it, name it in `scope`." if protected else "")
        )
    notices = [*calibration.notices, advice.skipped_tests(standard.skipped_tests, session.baseline)]
    if not session.scope.files:
        notices.append("No file matches `scope` yet, so agents can only add new ones.")
    calibration = evolve(
        calibration, notices=tuple(filter(None, notices)), guard_seconds=standard.guard_seconds
    )
    gauge.standard = evolve(standard, deterministic=calibration.deterministic)
    session.ledger.record(Calibrated(calibration, converter().unstructure(gauge.standard)))


def _establish(session: Session, gauge: Gauge) -> None:
    """An empty scope suits a problem that starts from nothing, but there is then no code to make faster."""
    if session.problem.time and not session.scope.files:
        raise UsageError(advice.empty_scope(session.scope))
    try:
        gauge.establish()
    except UsageError as error:
        if session.scope.files:
            raise
        raise UsageError(f"{error}\n{advice.empty_scope(session.scope)}") from None
