"""Decisions, findings and comparisons as plain sentences."""

from collections.abc import Iterator, Sequence

from hillclimb.model.candidate import BASELINE, Candidate, Status
from hillclimb.model.comparison import Arm, Comparison
from hillclimb.model.events import SpotChecked
from hillclimb.model.evidence import Ballot, Decision, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.text import count, some
from hillclimb.report.figures import Scale, money, number, percent

_STAGES = {
    Stage.LEAD: "For the lead",
    Stage.GATE: "At the gate",
    Stage.COUNCIL: "Before the council",
    Stage.CLOSING: "At the closing",
}
_REASONS = {
    Reason.LEADS: "It took the lead, which is not yet proof.",
    Reason.KEPT: "The gain held.",
    Reason.SIMPLER: "It only removes material, and scores no worse.",
    Reason.NO_CHANGE: "It scored no better.",
    Reason.WITHIN_NOISE: "Noise alone could explain the difference.",
    Reason.TOO_SMALL: "The gain is smaller than keep.min_gain.",
    Reason.WORSE: "It scored worse.",
    Reason.OVERFIT: "Its gain on train did not carry over to held-out cases.",
    Reason.BAD_TAIL: "Its typical run is better, but rare bad runs make its mean worse.",
    Reason.MUST_PASS: "It fails a must-pass case that the baseline passed.",
    Reason.NOT_HELD: "A metric that has to hold got worse by more than its margin.",
    Reason.MISMATCH: "A repeat gave another score, so the measure now counts as noisy.",
    Reason.BUGGY: "It crashed, timed out or gave no score.",
    Reason.GUARD_FAILED: "It failed the guard.",
    Reason.FLAGGED: "A spot check found that it games the measure.",
    Reason.DECLINED: "It was declined in review.",
    Reason.SLIPPED: "A judge's score or vote slipped.",
    Reason.NO_RISE: "No judge's score rose on being asked twice.",
}


_IN_SENTENCE = ("pairs", "units", "better", "worse")


def heading(decision: Decision) -> str:
    against = "the baseline" if decision.against == BASELINE else decision.against
    return f"{_STAGES[decision.stage]}, against {against}: {decision.reason.value}"


def why(decision: Decision) -> str:
    return decision.detail or _REASONS[decision.reason]


def briefly(decision: Decision, timed: bool) -> str:
    """For one line: the gain if there is one to tell, else the reason."""
    if decision.passed and decision.gain and decision.stage is not Stage.COUNCIL:
        return Scale(timed).interval(decision.gain)
    return why(decision)


def evidence(decision: Decision, timed: bool) -> str:
    """What a decision's own sentence leaves out: how sure it is. An exact one needs no more."""
    sentences, gain = [], decision.gain
    scale = Scale.apart(timed and decision.stage is not Stage.COUNCIL, decision.score, decision.against_score)
    if None not in (decision.score, decision.against_score) and not (gain and gain.low == gain.high):
        sentences.append(f"Scored {scale(decision.score)} against {scale(decision.against_score)}.")
    if gain and gain.low < gain.high:
        sentences.append(f"The gain's 95% interval is {scale.span(gain)}.")
    figures = {
        name: number(value, 3) for name, value in decision.evidence.items() if name not in _IN_SENTENCE
    }
    if figures.keys() >= {"wealth", "bar"}:
        sentences.append(f"Evidence reached {figures.pop('wealth')}; a pass needs {figures.pop('bar')}.")
    if figures.keys() >= {"p", "level"}:
        chance, level = figures.pop("p"), figures.pop("level")
        sentences.append(f"Chance does as well with p = {chance}; a pass needs {level} or less.")
    if "level" in figures:
        sentences.append(f"This read's error allowance was {figures.pop('level')}.")
    sentences += [f"{name.replace('_', ' ').capitalize()}: {figure}." for name, figure in figures.items()]
    return " ".join(sentences)


def provenance(candidate: Candidate) -> str:
    """Such as `improve from c003, by codex, kind knob, bold`."""
    source = (
        f"{candidate.origin} from {' + '.join(candidate.parents)}" if candidate.parents else candidate.origin
    )
    traits = (candidate.agent and f"by {candidate.agent}", candidate.kind and f"kind {candidate.kind}")
    cost = candidate.paid and candidate.settled and f"cost {money(candidate.cost_usd)}"
    return ", ".join(part for part in (source, *traits, candidate.reach, candidate.persona, cost) if part)


def gist(candidate: Candidate) -> str:
    """The few words that stand for a candidate in a list."""
    reason = candidate.reason.partition("\n")[0]
    if reason and candidate.status is Status.REJECTED:
        return reason
    return candidate.hypothesis or reason or ", ".join(candidate.change.paths[:3])


def moved_cases(changes: Sequence[tuple[str, float, float, bool]], named: int) -> Iterator[tuple[str, str]]:
    """The train cases that got better and worse, of which the first few are `named`."""
    for label, better in (("Better on", True), ("Worse on", False)):
        if cases := [change[0] for change in changes if change[3] == better]:
            yield label, f"{count(len(cases), 'case')}: {some(cases, named)}"


def spot_check(check: SpotChecked) -> str:
    finding = "games the measure" if check.games_measure else "does not game the measure"
    return f"{check.candidate} {finding}. {check.reason}".strip()


def vote(ballot: Ballot) -> str:
    trailing = "" if ballot.leads_references else ", trails a reference"
    return ("would ship" if ballot.ship else "would not ship") + trailing


def measure_facts(state: State) -> Iterator[tuple[str, str]]:
    """What the preflight found, each fact with a label."""
    if not (found := state.calibration):
        return
    scale = Scale(state.terms.timed)

    def with_share(amount: float) -> str:
        share = percent(amount, found.score)
        return f"{scale(amount)} ({share})" if share else scale(amount)

    better = "higher" if state.sign > 0 else "lower"
    baseline = Scale.apart(scale.timed, found.score, state.terms.target)
    target = "" if state.terms.target is None else f"; the target is {baseline(state.terms.target)}"
    yield "Baseline", f"{state.terms.metric} {baseline(found.score)}; {better} is better{target}."
    if found.deterministic:
        yield "Noise", "None in the baseline: repeats gave the same score."
    else:
        sticky = f", and {scale(found.copy_noise)} between fresh copies" if found.copy_noise else ""
        yield "Noise", f"{with_share(found.noise)} from run to run{sticky}."
    if found.detectable:
        yield "Detects", f"Gains of about {with_share(found.detectable)} or more."
    if sizes := [f"{size:,} {split}" for split, size in found.split_sizes.items() if size]:
        yield "Cases", ", ".join(sizes) + "."


def findings(state: State) -> Iterator[tuple[str, str]]:
    """What else a reader of the result should know, each with a label."""
    for check in state.spot_checks.values():
        yield "Spot check", spot_check(check)
    if not state.spot_checks:
        yield "Spot check", "None took place."
    elif state.kept[-1] not in (BASELINE, *state.spot_checks):
        yield "Spot check", f"None took place for the best, {state.kept[-1]}."
    for diagnosis in state.diagnoses:
        yield "Stall", f"Diagnosed as {diagnosis.cause}. {diagnosis.advice}"
    if judges := {
        call.agent: None for call in state.spent.calls if call.purpose in ("spot check", "diagnosis")
    }:
        yield "Judged by", ", ".join(judges)
    if state.closing and (flaky := state.closing.flaky):
        yield "Flaky cases", some(flaky, 50)
    yield from (("Notice", notice) for notice in dict.fromkeys(state.notices))
    yield from (("Your note", note) for note in state.notes)


def arm_verdict(arm: Arm, comparison: Comparison) -> str:
    first, difference = comparison.arms[0], arm.versus_first
    if difference is None:
        return "The others are compared with this one." if arm is first else "Too few repeats to compare."
    standing = (
        "Better than" if difference.low > 0 else "Worse than" if difference.high < 0 else "Within noise of"
    )
    return f"{standing} {first.label}: {Scale().interval(difference)}."
