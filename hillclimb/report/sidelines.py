"""What `try`, `check`, `trim` and `survey` print, from the documents that they give with `--json`."""

from collections.abc import Sequence

from hillclimb.model.evidence import Gain
from hillclimb.model.text import clipped, count
from hillclimb.report.columns import WIDTH, fit, labelled, table, wrap
from hillclimb.report.figures import Scale, money, percent
from hillclimb.report.verdict import Summary

_DETAIL = 2000
_TRIM_MARGINS = 15  # the table's first two columns, and the gap before its last


def _duel_text(title: str, found: Summary, *facts: tuple[str, str]) -> str:
    before, after, gain = found["baseline"]["score"], found["candidate"]["score"], found["gain"]
    scale, scores = Scale.apart(found["timed"], before, after), ""
    if after is not None:
        scores = f": {found['metric']} " + (
            f"stays at {scale(after)}" if before == after else f"{scale(before)} → {scale(after)}"
        )
    if gain and gain["estimate"] and (share := percent(abs(gain["estimate"]), before)):
        scores += f", {share} {'higher' if after > before else 'lower'}"
    spent = f"{count(found['measure_runs'], 'measure run')}, cost {money(found['cost_usd'])}."
    rows = [
        ("Gain", _gain(found, gain) if gain else ""),
        ("Reason", clipped(found["detail"], _DETAIL).rstrip()),
        *facts,
        ("Spent", spent),
    ]
    return f"{wrap(title + scores)}\n{labelled(rows)}"


def _gain(found: Summary, gain: Summary) -> str:
    return Scale(found["timed"]).interval(Gain(**gain))


def check_text(found: Summary) -> str:
    title = "Regressed" if found["regressed"] else "No regression"
    return _duel_text(title, found, ("Against", f"The best of search {found['search']}, measured afresh."))


def try_text(found: Summary) -> str:
    notes = list(found["notes"])
    if found["optimistic"]:
        notes.append("The estimate is optimistic, as the same data decided the verdict.")
    if (tries := found["test_reads"]) > 1:
        notes.append(f"This is try {tries} against this base. Each needs more evidence than the one before.")
    improved, gain = found["verdict"] == "improved", found["gain"]
    if improved and gain and gain["low"] <= 0:
        notes.append("It passed the gate, but the interval spans zero: size uncertain.")
    title = (
        "Improved on"
        if improved
        else "No proven gain over"
        if gain and gain["estimate"] > 0
        else "No gain over"
    )
    return _duel_text(f"{title} {found['base']}", found, *(("Note", note) for note in notes))


def _changes_table(found: Summary) -> str:
    changes, scale = found["changes"], Scale(found["timed"])
    losses = [
        scale.interval(Gain(**change["gain"]), "") if change["gain"] else "the rest fails without it"
        for change in changes
    ]
    title = "LOST WITHOUT IT" + (" (95% INTERVAL)" if any("(" in loss for loss in losses) else "")
    room = WIDTH - _TRIM_MARGINS - max(map(len, [title, *losses]))
    rows = [
        (
            "" if change["kept"] else "drop",
            f"{change['share']:.0%}" if change["share"] else "–",
            _tail(change["label"], room),
            loss,
        )
        for change, loss in zip(changes, losses, strict=True)
    ]
    if found["unattributed"] >= 0.005:
        rows.append(("", f"{found['unattributed']:.0%}", "unattributed", ""))
    return table([("", "SHARE", "CHANGE", title), *rows])


def trim_text(found: Summary) -> str:
    changes, search, where = found["changes"], found["search"], " on train" if found["has_cases"] else ""
    head = wrap(
        f"The best of search {search} gains {_gain(found, found['total'])} in {found['metric']}{where}."
    )
    if found["patch"]:
        kept = sum(change["kept"] for change in changes)
        ending = _duel_text(f"With {kept} of {len(changes)} changes it passes the gate", found)
        ending += f"\n  Patch     {found['patch']}"
    elif found["tried_without"]:
        ending = _duel_text(
            f"A patch with {count(found['tried_without'], 'change')} less is not proven", found
        )
    else:
        ending = "There is no smaller patch: no change could be left out."
    if found["applied"]:
        ending += f"\nApplied the {'smaller' if found['patch'] else 'whole'} patch."
    elif found["patch"]:
        ending += f"\nTake it with `git apply`, or run `hillclimb trim --apply {search}`."
    else:
        ending += f"\nTake the whole patch with `hillclimb apply {search}`."
    return f"{head}\n\n{_changes_table(found)}\n\n{ending}"


def _tail(text: str, width: int) -> str:
    return text if len(text) <= width else f"…{text[1 - width :]}"


def survey_text(rows: Sequence[Summary]) -> str:
    cells = [
        (
            _tail(row["problem"], 30),
            "holds" if row["regressed"] is False and row["status"] == "ok" else row["status"],
            Scale(row.get("timed", False))(row["score"]),
            "–" if row["failing"] is None else f"{row['failing']} of {row['cases']}",
            "–" if row["headroom"] is None else percent(row["headroom"], 1),
        )
        for row in rows
    ]
    reasons = [
        wrap(fit(f"{row['problem']}: {row['reason']}", 400), indent="  ") for row in rows if row["reason"]
    ]
    listing = table([("PROBLEM", "STATUS", "SCORE", "FAILING", "HEADROOM"), *cells])
    return "\n\n".join(filter(None, [listing, "\n".join(reasons)]))
