"""What a search came to, in the words that every view shares."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from hillclimb.model.candidate import BASELINE
from hillclimb.model.evidence import Gain
from hillclimb.model.text import count
from hillclimb.report.figures import Scale, duration, money, percent

Summary = Mapping[str, Any]

_STOPS = {
    "target": "It reached its target.",
    "attempts": "It used all of its attempts.",
    "time": "It used all of its time.",
    "cost": "It reached its cost limit.",
    "measure_runs": "It used all of its measure runs.",
    "test_reads": "It used all of its test reads.",
    "plateau": "It reached a plateau: varied attempts kept missing.",
    "exhausted": "Its policy had nothing more to try.",
    "saturated": "It saturated the train cases; harder ones would let it go on.",
    "stopped": "It was stopped on request.",
    "blocked": "It is blocked.",
    "tampered": "Its instrument changed, so later scores could not be compared.",
    "error": "It ended on an error.",
}
_UNENDED = {"running": "It is still running.", "parked": "It is parked.", "lost": "Its engine died."}


@frozen
class Verdict:
    improved: bool
    title: str
    scores: str
    """Such as `time 2.41 s → 1.62 s`."""
    share: str
    """Such as `32.8% lower`; empty where the baseline allows no percentage."""
    certainty: str
    spent: str
    ending: str
    caveats: tuple[str, ...]
    commands: tuple[tuple[str, str], ...]
    """What to type next, each with what it does."""

    @property
    def headline(self) -> str:
        return f"{self.title}: {', '.join(filter(None, (self.scores, self.share)))}"

    @property
    def facts(self) -> list[tuple[str, str]]:
        notes = [("Note", caveat) for caveat in self.caveats]
        return [("Evidence", self.certainty), ("Spent", self.spent), ("State", self.ending), *notes]


def verdict_of(summary: Summary) -> Verdict:
    improved = summary["verdict"] == "improved"
    scores, certainty = _scores(summary), _certainty(summary) if improved else _unproven(summary)
    share = share_gained(summary)
    if council := summary.get("council"):
        first, best = council["first"], council["best"]
        vote = "Every judge would ship it." if council["ship"] else "Not every judge would ship it."
        if improved and None not in (first, best) and (best > first or not share):
            measured = f"On the measure, {scores}. {certainty}" if share else "The measure held."
            scores, share, certainty = f"lowest council score {first:g} → {best:g}", "", f"{vote} {measured}"
        else:
            certainty = f"{certainty} {vote}".strip()
    ending = _UNENDED.get(summary["state"]) or _STOPS.get(summary["stop_reason"], "")
    return Verdict(
        improved=improved,
        title=_title(summary),
        scores=scores,
        share=share,
        certainty=certainty,
        spent=_spent(summary),
        ending=f"{ending} {summary['message']}".strip(),
        caveats=tuple(_caveats(summary)),
        commands=tuple(_commands(summary)),
    )


def _title(summary: Summary) -> str:
    if summary["baseline"]["score"] is None:
        return "Starting" if summary["state"] == "running" else "No result"
    if _awaits_first_keep(summary):
        return f"{summary['leader']['id']} awaits the gate"
    so_far = "" if summary["state"] in ("finished", "failed") else " so far"
    return ("Improved" if summary["verdict"] == "improved" else "No gain") + so_far


def _awaits_first_keep(summary: Summary) -> bool:
    return (
        summary["state"] == "running"
        and summary["verdict"] != "improved"
        and bool(summary.get("awaits_gate"))
    )


def _scores(summary: Summary) -> str:
    before, after, metric = summary["baseline"]["score"], summary["best"]["score"], summary["metric"]
    if before is None:
        return "measuring the baseline" if summary["state"] == "running" else "the baseline has no score"
    if _awaits_first_keep(summary):
        return f"no proven gain yet over {metric} {Scale.apart(summary['timed'])(before)}"
    if summary["verdict"] != "improved" or after is None:
        return f"{metric} stays at {Scale.apart(summary['timed'])(before)}"
    # Telling a tenth of the way apart too keeps rounding from misstating the gap.
    scale = Scale.apart(summary["timed"], before, after, after + (before - after) / 10)
    return f"{metric} {scale(before)} → {scale(after)}"


def share_gained(summary: Summary) -> str:
    gain = summary["gain"]
    share = gain and gain["estimate"] > 0 and percent(gain["estimate"], summary["baseline"]["score"])
    return f"{share} {'higher' if summary['direction'] == 'max' else 'lower'}" if share else ""


def _certainty(summary: Summary) -> str:
    best = summary["best"]["id"]
    if not summary["gain"]:
        return f"{best} passed the gate. These scores chose it: the whole gain is measured at the closing."
    gain = Gain(**summary["gain"])
    claim = f"{best} gains {Scale(summary['timed']).interval(gain).removeprefix('+')}"
    if gain.low == gain.high and summary["deterministic"] and not summary["holdout_reads"]:
        claim += " exactly: the measure is deterministic."
    else:
        claim += f", measured on {summary['method']}." if summary["method"] else "."
        if gain.low <= 0:
            claim += " It passed the gate, but this interval spans zero: size uncertain."
    if summary["optimistic"]:
        claim += " The estimate is optimistic, as the same data helped to choose it."
    return claim if summary["closed"] else f"{claim} The search is not yet closed."


def _unproven(summary: Summary) -> str:
    leader, before = summary["leader"], summary["baseline"]["score"]
    if leader["id"] == BASELINE:
        return "No candidate beat the baseline." if summary["attempts"] else ""
    score = Scale.apart(summary["timed"], leader["score"], before)(leader["score"])
    where, doubt = (" on train", "luck or overfitting") if summary.get("has_cases") else ("", "luck")
    return f"{leader['id']} leads{where} with {score}, but is unproven: that may be {doubt}."


def _spent(summary: Summary) -> str:
    parts = [count(summary["attempts"], "attempt"), count(summary["measure_runs"], "measure run")]
    if summary["test_reads"]:
        parts.append(count(summary["test_reads"], "test read"))
    parts += [duration(summary["seconds"]), f"cost {money(summary['cost_usd'], summary['known_cost_usd'])}"]
    return ", ".join(parts) + "."


def _caveats(summary: Summary) -> Iterator[str]:
    if summary["sandbox"] == "off":
        yield "The sandbox was off: agents and candidates could reach any file."
    if reads := summary["holdout_reads"]:
        wear = " Each read wears it; add fresh cases." if reads > 2 else ""
        yield f"This problem's holdout has been read {'once' if reads == 1 else f'{reads} times'}.{wear}"
    if summary["faults"]:
        yield f"{count(summary['faults'], 'infrastructure fault')} led to reruns and touched no score."


def _commands(summary: Summary) -> Iterator[tuple[str, str]]:
    search, state = summary["search"], summary["state"]
    if state == "parked" and summary["parked_on"] in ("approval", "review"):
        yield f"hillclimb approve {search}", "say yes"
    if state in ("running", "parked"):
        yield f"hillclimb watch {search}", "follow it"
    elif summary["stop_reason"] == "tampered":
        yield f"hillclimb audit {search}", "see what changed"
    elif state != "finished":
        yield f"hillclimb resume {search}", "go on from here"
    if summary["verdict"] == "improved":
        yield f"hillclimb diff {search}", "read the patch"
        if (
            state == "finished"
            and summary.get("stepwise")
            and not (summary["deterministic"] or summary["council"])
        ):
            yield f"hillclimb trim {search}", "drop the steps that were luck"
        yield f"hillclimb apply {search}", "take it"
    elif summary["leader"]["id"] != BASELINE:
        yield f"hillclimb diff --leader {search}", "read it (unproven)"
    if summary["attempts"]:
        yield f"hillclimb report {search}", "see the evidence"
