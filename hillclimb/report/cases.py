"""What the `cases` commands print, from the documents that they give with `--json`."""

from collections.abc import Iterator

from hillclimb.model.text import as_text, clipped
from hillclimb.report.columns import fit, labelled, table, wrap
from hillclimb.report.figures import money
from hillclimb.report.verdict import Summary


def draft_lines(found: Summary) -> Iterator[str]:
    for row in found["drafts"]:
        yield table([[str(row.get(name, "")) for name in ("id", "kind", "origin", "source")]])
        shown = (name for name in ("input", "expected", "checks") if name in row)
        yield labelled((name, clipped(as_text(row[name]), 400)) for name in shown)
    yield f"Drafts, all model-labelled: {len(found['drafts'])}.{_spend(found)}"
    if found.get("dropped"):
        yield f"Dropped as repeats, or for want of an answer: {found['dropped']}."
    if found.get("skipped"):
        yield wrap(f"Skipped, as they are not UTF-8 text: {', '.join(found['skipped'])}")
    if found.get("unread"):
        yield wrap(f"{found['stopped']} Not read to the end: {', '.join(found['unread'])}")


def validation_lines(found: Summary) -> Iterator[str]:
    sizes = ", ".join(f"{size} {split}" for split, size in found["splits"].items())
    yield f"The structure is sound. Cases: {sizes}."
    for each in found["misjudged"]:
        did = "fail" if each["marked"] == "pass" else "pass"
        yield fit(f"Misjudged: case {each['id']} is marked {each['marked']}, but the checks {did} it.")
        yield from (fit(f"  {name}: {each[name]}") for name in ("output", "why") if each[name])
    for each in found["flips"]:
        verdicts = ", ".join("yes" if verdict else "no" for verdict in each["verdicts"])
        yield fit(f"Flips: on case {each['id']} the judge said {verdicts}.")
        yield from (fit(f"  {name}: {each[name]}") for name in ("claim", "output"))
    if found["claims"]:
        yield f"Claims that flipped: {len(found['flips'])} of {found['claims']}.{_spend(found)}"
    if found["agreement"] is None:
        yield wrap("Nothing tests the checks. Put outputs in the columns should_pass and should_fail.")
        return
    agreed = found["exemplars"] - len(found["misjudged"])
    yield f"Agreement: {found['agreement']:.2f} ({agreed} of {found['exemplars']} exemplars)."
    if not found["ok"]:
        yield f"That is under {found['least_agreement']}. Fix the checks or the marks before a search."


def case_text(found: Summary) -> str:
    names = (name for name in ("input", "expected", "output", "why") if found[name] is not None)
    outcome = "passes" if found["passed"] else "fails"
    title = fit(f"Case {found['id']} ({found['split']}) {outcome}, with {found['score']:g}.{_spend(found)}")
    return f"{title}\n{labelled((name.capitalize(), clipped(as_text(found[name]), 2000)) for name in names)}"


def _spend(found: Summary) -> str:
    if not found.get("calls") and not found.get("cost_usd"):
        return ""
    return f" Calls: {found['calls']}. Cost: {money(found['cost_usd'])}."
