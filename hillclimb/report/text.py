"""Plain text for a terminal. It imports neither rich nor Jinja, so `status` and `ls` start fast."""

import time
from collections.abc import Sequence

from hillclimb.model.candidate import BASELINE, Candidate
from hillclimb.model.comparison import Comparison
from hillclimb.model.evidence import CouncilRound, Decision, Stage
from hillclimb.model.state import State
from hillclimb.model.text import clipped, count, printable
from hillclimb.report import explain, ledger
from hillclimb.report.columns import MARGIN, WIDTH, fit, labelled, table, wrap
from hillclimb.report.figures import Scale, money, number
from hillclimb.report.verdict import Summary, share_gained, verdict_of


def _blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _section(title: str, body: str) -> str:
    return body and f"{fit(title)}\n{body}"


def verdict_text(summary: Summary) -> str:
    """The lines that a search ends on; also its status in any state."""
    if summary["state"] == "damaged":
        return wrap(f"Search {summary['search']} is damaged. {summary['message']}")
    verdict = verdict_of(summary)
    lines = [wrap(verdict.headline), labelled(verdict.facts)]
    room = max((len(command) for command, _ in verdict.commands), default=0)
    for position, (command, purpose) in enumerate(verdict.commands):
        lead = ("" if position else "  Next").ljust(MARGIN)
        lines.append(wrap(f"{command:{room}}  # {purpose}", lead))
    return "\n".join(lines)


def status_text(summary: Summary, root: str) -> str:
    title = fit(f"Search {summary['search']}: {summary['goal']}")
    return f"{title}\n{'  Folder':{MARGIN}}{printable(root)}\n{verdict_text(summary)}"


def searches_text(summaries: Sequence[Summary], width: int = WIDTH) -> str:
    if not summaries:
        return "No searches yet. Start one with `hillclimb run`, or try `hillclimb demo`."
    return table([("SEARCH", "AGE", "STATE", "RESULT", "COST", "GOAL"), *map(_search_row, summaries)], width)


def _search_row(summary: Summary) -> tuple[str, ...]:
    age = ""
    if created := summary.get("created"):
        seconds = max(0, time.time() - created)
        units = (("d", 86400), ("h", 3600), ("m", 60))
        age = next((f"{seconds // size:.0f}{unit}" for unit, size in units if seconds >= size), "now")
    if summary["state"] == "damaged":
        return summary["search"], age, "damaged", "", "", summary["goal"] or summary["message"]
    result = share_gained(summary) or summary["verdict"].replace("_", " ")
    return summary["search"], age, summary["state"], result, money(summary["cost_usd"]), summary["goal"]


def search_text(state: State, summary: Summary) -> str:
    """`show` for a whole search."""
    entries, scale, terms = ledger.entries(state), ledger.scale_of(state), state.terms
    setup = f"{terms.policy} with {', '.join(terms.agents)}; seed {terms.seed}; sandbox {terms.sandbox}."
    header = "", "ID", "FROM", "TRAIN" if state.has_cases else "SCORE", "OUTCOME", "HYPOTHESIS"
    candidates = [("", *ledger.row(entry, scale)) for entry in entries.values()]
    rates = [
        ("" if position else f"  {facet}", fit(rate.name, 40), f"{rate.kept} of {rate.tried}", rate.share)
        for facet, rows in ledger.keep_rates(entries).items()
        for position, rate in enumerate(rows)
    ]
    gates = [
        _explained(state, held, f"{held.candidate}  ") for held in state.decisions if held.stage != Stage.LEAD
    ]
    return _blocks(
        wrap(f"Search {terms.search}: {terms.goal}")
        + "\n"
        + labelled([("Policy", setup), *explain.measure_facts(state)]),
        _section("Candidates", table([header, *candidates])),
        _section("Decisions on the best", "\n".join(gates)),
        _section("Keep rates", table(rates)),
        _section("Findings", labelled(explain.findings(state), 15)),
        verdict_text(summary),
    )


def _explained(state: State, decision: Decision, subject: str = "") -> str:
    sentences = f"{explain.why(decision)} {explain.evidence(decision, state.terms.timed)}"
    return (
        wrap(explain.heading(decision), f"  {subject}")
        + "\n"
        + wrap(sentences, " " * (len(subject) or 2) + "  ")
    )


def candidate_text(state: State, candidate_id: str, diff: str) -> str:
    """`show` for one candidate; `diff` is against its first parent."""
    entry = ledger.entries(state)[candidate_id]
    rounds = [_round_text(held) for held in state.rounds if held.candidate == candidate_id]
    return _blocks(
        f"{candidate_id}: {entry.outcome}\n{labelled(_candidate_facts(state, entry.candidate), 14)}",
        _section("Decisions", "\n".join(_explained(state, decision) for decision in entry.decisions)),
        _section("Council", "\n".join(rounds)),
        _section(f"Diff against {entry.candidate.parent or BASELINE}", printable(diff.rstrip("\n"))),
    )


def _candidate_facts(state: State, candidate: Candidate) -> list[tuple[str, str]]:
    scale, change, check = ledger.scale_of(state), candidate.change, state.spot_checks.get(candidate.id)
    error = f" ± {Scale(scale.timed, 2)(candidate.stderr)}" if candidate.stderr else ""
    where = " on train" if state.has_cases else ""
    score = f"{scale(candidate.score)}{error}{where}, from {count(len(candidate.trials), 'run')}"
    moved = ledger.case_changes(state, candidate, candidate.parent or BASELINE)
    return [
        ("Hypothesis", candidate.hypothesis),
        ("Origin", explain.provenance(candidate)),
        ("Inspired by", ", ".join(candidate.inspirations)),
        ("Hint", candidate.hint),
        ("Score", "" if candidate.score is None else score),
        ("Metrics", ", ".join(f"{name} {number(value)}" for name, value in candidate.metrics.items())),
        ("Failure", clipped(candidate.reason, 4000)),
        ("Barred", candidate.barred and f"Nothing may build on it: {candidate.barred}."),
        (
            "Files",
            (change.paths and f"{', '.join(change.paths)} (+{change.added} -{change.removed} in all)") or "",
        ),
        *explain.moved_cases(moved, 40),
        ("Spot check", explain.spot_check(check) if check else ""),
    ]


def _round_text(council_round: CouncilRound) -> str:
    lines = []
    for ballot in council_round.ballots:
        scores = ", ".join(f"{category} {score:g}" for category, score in ballot.scores.items())
        lines.append(
            wrap(f"Asking {council_round.asking}, {ballot.judge} {explain.vote(ballot)}: {scores}", "  ")
        )
        if ballot.critique:
            lines.append(wrap(ballot.critique, "    "))
    return "\n".join(lines)


def comparison_text(comparison: Comparison) -> str:
    arms = [
        wrap(arm.label)
        + "\n"
        + labelled(
            [
                ("Mean gain", f"{Scale().interval(arm.mean)} over {count(len(arm.gains), 'repeat')}"),
                ("Cost", money(arm.cost_usd)),
                ("Standing", explain.arm_verdict(arm, comparison)),
            ],
            13,
        )
        for arm in comparison.arms
    ]
    return _blocks(wrap(f"Run {comparison.run}: gain in {comparison.metric}, under equal budgets"), *arms)
