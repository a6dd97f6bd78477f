"""The live view. A frame reads only what fits on the screen, however large the search."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from rich.console import Group, RenderableType
from rich.text import Text

from hillclimb.model.candidate import BASELINE, Candidate, Status
from hillclimb.model.evidence import Gain, Stage
from hillclimb.model.state import State
from hillclimb.model.text import count
from hillclimb.report import explain
from hillclimb.report.columns import fit
from hillclimb.report.figures import Scale, duration, money
from hillclimb.report.ledger import scale_of
from hillclimb.report.verdict import Summary, verdict_of

_STATE_STYLES = {"running": "cyan", "finished": "green", "parked": "yellow", "stopped": "yellow"}


def dashboard(state: State, summary: Summary, *, elapsed: float, width: int, height: int) -> RenderableType:
    """At most `height` lines of `width` columns. `elapsed` is the search's clock now."""
    scale = scale_of(state)
    lines = [*_standing(summary), Text(), *_budget(state, summary, elapsed, width)]
    slots, decisions, tree = _divide(height - len(lines) - 3, state)
    for title, rows in (
        (_slots_title(state), _slots(state, summary, slots) if slots else []),
        ("Last decisions", _decisions(state, scale, decisions)),
        (f"Tree of {count(len(state.candidates) - 1, 'candidate')}", _tree(state, scale, tree)),
    ):
        if rows:
            lines += [_line((f"{title} ", "bold"), ("─" * (width - len(title) - 1), "dim")), *rows]
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return Group(*lines[:height])


def _line(*parts: str | tuple[str, str]) -> Text:
    """Text is never parsed as markup, and loses its escapes here."""
    line = Text(no_wrap=True)
    for part in parts:
        text, style = (part, "") if isinstance(part, str) else part
        line.append(fit(text[:500], 500) + " " * (len(text) - len(text.rstrip(" "))), style)
    return line


def _divide(room: int, state: State) -> tuple[int, int, int]:
    """Rows for the slots, the decisions and the tree."""
    wanted = max(state.terms.parallel, len(state.board.in_flight) + bool(_activity(state)))
    slots = min(wanted, max(1, room // 3)) if not state.ended else 0
    decisions = max(0, min(len(state.decisions), (room - slots) * 2 // 5))
    return slots, decisions, room - slots - decisions


def _standing(summary: Summary) -> Iterator[Text]:
    verdict, gain = verdict_of(summary), summary["gain"]
    phase = (f"{summary['state']}  ", f"bold {_STATE_STYLES.get(summary['state'], 'red')}")
    unsafe = ("sandbox off  " if summary["sandbox"] == "off" else "", "yellow")
    yield _line((f"{summary['search']}  ", "dim"), phase, unsafe, summary["goal"])
    yield _line((verdict.headline, "bold green" if verdict.improved else "bold"))
    if gain:
        exact = ", exact" if gain["low"] == gain["high"] else ""
        pending = "" if summary["closed"] else "; not yet closed"
        yield _line(f"Gain {Scale(summary['timed']).interval(Gain(**gain))}{exact}", (pending, "dim"))
    else:
        yield _line((verdict.certainty, "dim"))
    if summary["state"] != "running":
        yield _line((verdict.ending, "" if summary["state"] == "finished" else "yellow"))
        yield _line(*((f"{command}   ", "cyan") for command, _ in verdict.commands[:1]))


def _budget(state: State, summary: Summary, elapsed: float, width: int) -> Iterator[Text]:
    limits, whole = state.budget, "{:,.0f}".format
    meters = (
        ("attempts", state.attempts, limits.attempts, whole),
        ("time", elapsed, limits.time, duration),
        ("cost", state.spent.cost_usd, limits.cost, money),
        ("measure runs", state.spent.measure_runs, limits.measure_runs, whole),
        ("test reads", state.spent.test_reads, limits.test_reads, whole),
    )
    length = max(5, min(50, width - 38))
    for name, spent, limit, write in meters:
        if limit:
            full = round(length * min(1.0, spent / limit))
            bar = ("━" * full, "yellow" if spent >= 0.9 * limit else "cyan"), ("┄" * (length - full), "dim")
            yield _line(f"{name:13}", *bar, f"  {write(spent)} of {write(limit)}")
    cost = money(summary["cost_usd"], summary["known_cost_usd"])
    yield _line(
        f"{'spent':13}{cost} · {count(state.spent.measure_runs, 'run')} · {duration(elapsed)}",
        (_time_left(state, elapsed) if summary["state"] == "running" else "", "bold"),
    )


def _time_left(state: State, elapsed: float) -> str:
    """By whichever budget binds, at the pace so far."""
    share, limit = state.budget_left().share, state.budget.time
    estimates = [(limit - elapsed, "")] if limit else []
    if state.settled and 0 < share < 1:
        estimates.append((elapsed * share / (1 - share), "about "))
    if not estimates:
        return ""
    seconds, hedge = min(estimates)
    return f" · {hedge}{duration(seconds)} left"


def _slots_title(state: State) -> str:
    doing = Counter(state.candidates[key].status.value for key in state.board.in_flight)
    tally = "".join(f", {number} {status}" for status, number in sorted(doing.items(), reverse=True))
    return count(state.terms.parallel, "slot") + tally


def _activity(state: State) -> str:
    """What is being measured outside the slots, if anything."""
    series, plan = state.measuring, state.calibration
    number = series.taken + 1 if series else 1
    if not plan:
        return f"measuring the baseline, run {number}"
    if not series:
        return "" if state.board.in_flight or state.budget_left().attempts else "closing"
    unit = "pair" if series.paired else "run"
    if series.purpose == Stage.GATE:
        return f"{series.candidate} at the gate, {unit} {number}"
    total = f" of {plan.closing_pairs}" if state.noisy and number <= plan.closing_pairs else ""
    return f"closing, {unit} {number}{total}"


def _slots(state: State, summary: Summary, room: int) -> list[Text]:
    busy, rows = state.board.in_flight, []
    if summary["state"] == "running" and (activity := _activity(state)):
        heading, filler, room = [_line((activity, "cyan"))], [], room - 1
    else:
        heading, filler = [], [_line(("idle", "dim"))] * room
    for key in islice(busy, room):
        candidate = state.candidates[key]
        doing = "cut short" if summary["state"] == "lost" else candidate.status.value
        rows.append(
            _line(f"{key}  ", (f"{doing:11}", "cyan"), candidate.hypothesis or explain.provenance(candidate))
        )
    if len(busy) > room > 1:
        rows[-1] = _line((f"and {len(busy) - room + 1} more", "dim"))
    return heading + (rows + filler)[:room]


def _decisions(state: State, scale: Scale, room: int) -> list[Text]:
    return [
        _line(
            f"{held.candidate}  ",
            (f"{held.stage.value:8}", "dim"),
            (f"{held.reason.value:12}  ", "green" if held.passed else ""),
            (explain.briefly(held, scale.timed), "" if held.passed else "dim"),
        )
        for held in (state.decisions[-room:] if room else ())
    ]


def _tree(state: State, scale: Scale, room: int) -> list[Text]:
    """The leader's path first; the rows that are left go to the latest branches off it."""
    if room < 3 or len(state.candidates) == 1:
        return []
    path: list[str] = []
    step = state.leader
    while step.id != BASELINE and len(path) < room - 2:
        path.append(step.id)
        step = state.candidates[step.parent or BASELINE]
    path = [BASELINE, *reversed(path)]
    gap = step.id != BASELINE
    spare = room - len(path) - gap
    offshoots = [
        key
        for parent in path
        for key in state.board.children.get(parent, [])[-spare - 1 :]
        if key not in path and state.candidates[key].parent == parent
    ]
    latest = sorted(offshoots, key=lambda key: -int(key[1:]))[:spare]
    rows = []
    for key in path:
        rows.append(_node(state, scale, state.candidates[key], "●   "))
        branches = [
            state.candidates[child] for child in reversed(latest) if state.candidates[child].parent == key
        ]
        for branch in branches:
            is_last = key == path[-1] and branch is branches[-1]
            rows.append(_node(state, scale, branch, "╰─○ " if is_last else "├─○ "))
        if gap and key == BASELINE:
            rows.append(_line(("┊   earlier steps", "dim")))
    return rows


def _node(state: State, scale: Scale, candidate: Candidate, twig: str) -> Text:
    on_path = twig.startswith("●")
    roles = {
        state.leaders[-1]: ("leader", "cyan"),
        state.kept[-1]: ("best", "bold green"),
        BASELINE: ("baseline", ""),
    }
    if candidate.id in roles:
        role, style = roles[candidate.id]
    elif candidate.usable:
        role, style = "", ""
    else:
        role = candidate.barred or candidate.status.value
        style = "red" if candidate.status is Status.BUGGY or candidate.barred else "dim"
    return _line(
        (twig, "green" if on_path else "dim"),
        (f"{candidate.id:5} {scale(candidate.score):>9}  ", "" if on_path else "dim"),
        (f"{role:10}", style),
        (explain.gist(candidate), "" if on_path else "dim"),
    )
