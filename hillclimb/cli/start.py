"""Commands for getting started."""

import shlex
import sys
from typing import Any

import click
lazy from attrs import asdict

import hillclimb
from hillclimb.cli import shared
from hillclimb.cli.progress import conclude, drive
lazy from hillclimb.api.health import Finding
lazy from hillclimb.report.columns import wrap


@click.command()
@click.option("--attempts", type=int, help="How many changes to try.")
@click.option("--seed", type=int, help="Makes the draws repeatable.")
@shared.sandbox_option
@shared.set_option
@shared.json_option
def demo(as_json: bool, **flags: Any) -> None:
    """Run a small search that needs no model, key or network."""
    search = hillclimb.demo(**shared.options_from(flags))
    conclude(drive(search), as_json, interrupted=search.interrupted)


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False))
@click.option(
    "--example", is_flag=False, flag_value="", metavar="[NAME]", help="Copy an example, or list them."
)
@click.option("--skill", is_flag=True, help="Teach your interactive Claude Code or Codex to drive hillclimb.")
def init(folder: str, example: str | None, skill: bool) -> None:
    """Write a commented hillclimb.toml, or copy an example."""
    if example == "":
        for name, path in hillclimb.examples().items():
            title = (path / "README.md").read_text("utf-8").partition("\n")[0].lstrip("# ")
            click.echo(f"{name:12} {title}")
        return
    for path in hillclimb.init(folder, example=example, skill=skill):
        click.echo(f"Wrote {path}")
    if not skill:
        click.echo(
            f"See {path}/README.md." if example else "Fill it in, then check it with `hillclimb verify`."
        )


@click.command()
@shared.problem_argument
@click.option("--repeat", type=click.IntRange(0), default=0, help="Take this many more runs.")
@shared.problem_options
@shared.budget_options
@shared.json_option
def verify(problem: str, repeat: int, as_json: bool, **flags: Any) -> None:
    """Measure the baseline, and say what a search could prove."""
    options = shared.options_from(flags)
    found = hillclimb.verify(problem, repeat=repeat, **options)
    command = "hillclimb run" + ("" if problem == "." else f" {shlex.quote(problem)}")
    advice = f"To search, run `{command}`{' with the same flags' if options['settings'] else ''}."
    shared.emit(as_json, found, lambda: f"{found['text']}\n{advice}")


@click.command()
@shared.search_argument
@shared.json_option
def audit(search: str | None, as_json: bool) -> None:
    """Check a search's journal, instrument and candidates."""
    report_findings(hillclimb.audit(search), as_json)


@click.command()
@shared.json_option
def doctor(as_json: bool) -> None:
    """Check the agents, their logins and the sandbox."""
    report_findings(hillclimb.doctor(), as_json)


def report_findings(findings: list[Finding], as_json: bool) -> None:
    healthy = all(finding.ok or not finding.needed for finding in findings)
    marks = ["ok" if finding.ok else "FAIL" if finding.needed else "-" for finding in findings]
    lines = [
        wrap(each.detail, f"{mark:5}{each.subject:20}") for mark, each in zip(marks, findings, strict=True)
    ]
    shared.emit(as_json, {"ok": healthy, "findings": [*map(asdict, findings)]}, lambda: "\n".join(lines))
    sys.exit(0 if healthy else 2)


COMMANDS: list[click.Command] = [demo, init, verify, doctor]
