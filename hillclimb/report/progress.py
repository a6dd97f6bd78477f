"""The lines that a running search prints, one event at a time."""

from hillclimb.model import events
from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Decision
from hillclimb.model.state import State
from hillclimb.model.text import count
from hillclimb.report import explain
from hillclimb.report.columns import fit, labelled, wrap
from hillclimb.report.figures import Scale, duration, money


def preflight_text(state: State) -> str:
    """What the baseline's runs say about the search to come."""
    found = state.calibration
    assert found
    price = f" and costs {money(found.cost_usd)}" if found.cost_usd else ""
    pace = f"One run takes {Scale(timed=True, digits=2)(found.seconds)}{price}."
    if found.guard_seconds:
        pace += (
            f" Building and guarding a candidate takes {Scale(timed=True, digits=2)(found.guard_seconds)}."
        )
    attempts = state.budget_left().attempts
    # Under noise a candidate meets the leader in about two pairs, and the gate reads about twice.
    runs = (
        attempts + 2 + found.repeats
        if found.deterministic
        else 4 * attempts + found.pair_cap + 2 * found.closing_pairs
    )
    runs = min(runs, state.budget.measure_runs or runs)
    bill = f" and {money(runs * found.cost_usd)}" if found.cost_usd else ""
    seconds = runs * found.seconds + attempts * found.guard_seconds
    outlook = f"Measuring {count(attempts, 'attempt')} should take about {duration(seconds)}{bill}"
    facts = [*explain.measure_facts(state), ("Pace", f"{pace} {outlook}, on top of the agents' calls.")]
    return labelled(facts + [("Note", notice) for notice in found.notices])


def event_line(state: State, event: events.Event) -> str | None:
    """Plain progress, once `event` has been applied; None if it is not worth a line."""
    match event:
        case events.Settled():
            return _settled_line(state, event)
        case events.Decided(decision):
            return _decision_line(state, decision)
        case events.Closed(closing) if not closing.decision.passed and closing.decision.candidate != BASELINE:
            return _decision_line(state, closing.decision)
        case events.Calibrated():
            return preflight_text(state)
        case events.Balloted(council_round):
            ayes = sum(ballot.ship for ballot in council_round.ballots)
            return f"{council_round.candidate}  council: {ayes} of {len(council_round.ballots)} would ship"
    sentence = _announcement(state, event)
    return wrap(sentence, indent="  ") if sentence else None


def _announcement(state: State, event: events.Event) -> str | None:
    match event:
        case events.Opened():
            return f"Search {event.search}: {fit(event.goal, 200)}"
        case events.Resumed():
            return f"Resuming {state.terms.search} after {count(state.attempts, 'attempt')}."
        case events.SpotChecked():
            return f"Spot check: {fit(explain.spot_check(event), 300)}"
        case events.Diagnosed(cause, advice):
            return f"Stalled, diagnosed as {cause}. {fit(advice, 300)}"
        case events.Noticed(text):
            return f"Note: {text}"
        case events.Pruned(candidate):
            return f"Pruned {candidate} and all that builds on it."
        case events.Parked():
            return f"Parked: {event.message}"
        case events.Unparked():
            return "Going on."
    return None


def _settled_line(state: State, event: events.Settled) -> str:
    candidate, decision = state.candidates[event.candidate], event.decision
    scale = Scale.apart(state.terms.timed, event.score, decision.against_score if decision else None)
    outcome = decision.reason.value if decision else event.status.value
    words = event.reason.partition("\n")[0] or explain.gist(candidate)
    return fit(f"{candidate.id}  {scale(event.score):>9}  {outcome:12}  {words}")


def _decision_line(state: State, decision: Decision) -> str:
    words = explain.briefly(decision, state.terms.timed)
    return fit(f"{decision.candidate}  {decision.stage.value:>9}  {decision.reason.value:12}  {words}")
