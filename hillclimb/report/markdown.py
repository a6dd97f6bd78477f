"""The verdict and the ledger, for a pull request."""

import re
from collections.abc import Iterable, Sequence

from hillclimb.model.evidence import Stage
from hillclimb.model.state import State
from hillclimb.model.text import count, one_line
from hillclimb.report import explain, ledger
from hillclimb.report.verdict import Summary, verdict_of

MOST_ROWS = 100
"""GitHub takes 65,536 characters in a pull request."""

_MARKUP = re.compile(r"[\\`*_~\[\]#$]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;"})
# GitHub finds mentions, issues, links and emoji after it has undone escapes. A zero-width space parts them.
_AUTOLINKS = re.compile(r"[@#:](?=\S)|www(?=\.)|\bGH(?=-\d)", re.IGNORECASE)


def _text(text: str, limit: int = 600) -> str:
    line = _AUTOLINKS.sub("\\g<0>\u200b", one_line(text.replace("\n", " "), limit))
    return _MARKUP.sub(r"\\\g<0>", line).translate(_ENTITIES)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], limit: int = 160) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell, limit) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if lines[2:] else ""


def _bullets(facts: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{label}:** {_text(text)}" for label, text in facts if text)


def markdown_report(state: State, summary: Summary) -> str:
    verdict, entries, scale = verdict_of(summary), ledger.entries(state), ledger.scale_of(state)
    facts = [("Goal", summary["goal"]), *verdict.facts, ("Search", summary["search"])]
    gates = [
        (held.candidate, explain.heading(held), f"{explain.why(held)} {explain.evidence(held, scale.timed)}")
        for held in state.decisions
        if held.stage is not Stage.LEAD
    ]
    candidates = [ledger.row(entry, scale) for entry in ledger.notable(entries, MOST_ROWS)]
    rates = [
        (facet, rate.name, f"{rate.kept} of {rate.tried}", rate.share)
        for facet, rows in ledger.keep_rates(entries).items()
        for rate in rows
    ]
    sections = {
        "Decisions on the best": _table(("Candidate", "Decision", "Evidence"), gates[-20:], 400)
        + _left_out(len(gates) - 20, "earlier decision"),
        "Candidates": _table(("Id", "From", "Score", "Outcome", "Hypothesis"), candidates)
        + _left_out(len(entries) - MOST_ROWS, "other candidate"),
        "Keep rates": _table(("By", "Name", "Kept", "Rate"), rates),
        "Findings": _bullets([*explain.measure_facts(state), *explain.findings(state)][-30:]),
    }
    blocks = [f"## {_text(verdict.headline)}", _bullets(facts)]
    blocks += [f"### {title}\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join(blocks) + "\n"


def _left_out(how_many: int, noun: str) -> str:
    return f"\n\nLeft out: {count(how_many, noun)}. `hillclimb show` lists them all." if how_many > 0 else ""
