"""Commands that build a case file and test it."""

import json
import sys
from pathlib import Path
from typing import Any

import click

import hillclimb
from hillclimb.cli import shared
lazy from hillclimb.problem.files import read_text
lazy from hillclimb.report.cases import case_text, draft_lines, validation_lines

_INPUT_LIMIT_MB = 10

_call_options = shared.stacked(
    click.option("--max-cost", type=float, metavar="USD", help="Dollars."),
    shared.sandbox_option,
    shared.set_option,
    shared.json_option,
)
_judge_option = shared.plugin_option(
    "--judge", multiple=True, metavar="NAME[:MODEL]", help="Who judges claims."
)


@click.group()
def cases() -> None:
    """Add, mine, validate and try the cases of a problem."""


@cases.command()
@shared.problem_argument
@click.option("--input", "given", metavar="TEXT", help="What the system was given.")
@click.option("--input-file", type=click.Path(dir_okay=False, path_type=Path), help="The same, from a file.")
@click.option("--expected", metavar="TEXT", help="The right output.")
@click.option("--claim", multiple=True, metavar="TEXT", help="What a judge must find true of the output.")
@click.option("--check", multiple=True, metavar="JSON", help='Such as {"type": "contains", "value": "42"}.')
@click.option("--should-fail", multiple=True, metavar="TEXT", help="A wrong output, such as the one you got.")
@click.option("--should-pass", multiple=True, metavar="TEXT", help="A right output.")
@click.option("--id", help="By default, a hash of the input.")
@click.option("--split", metavar="NAME", help="train, test or holdout. By default, by a hash.")
@click.option("--group", metavar="NAME", help="Cases of one group share a split.")
@click.option("--must-pass", is_flag=True, default=None, help="No change may break it.")
@click.option("--source", metavar="TEXT", help="Where it happened.")
@shared.json_option
def add(
    problem: str,
    given: str | None,
    input_file: Path | None,
    claim: tuple[str, ...],
    check: tuple[str, ...],
    as_json: bool,
    **columns: Any,
) -> None:
    """Turn one real miss into a case."""
    if (given is None) == (input_file is None):
        raise hillclimb.UsageError("Give the input with either --input or --input-file.")
    added = hillclimb.add_case(
        problem,
        input=read_text(input_file, _INPUT_LIMIT_MB).removesuffix("\n") if input_file else given,
        checks=[*map(_check, check), *({"type": "claim", "value": text} for text in claim)],
        **{name: columns.pop(name) for name in ("expected", "should_pass", "should_fail")},
        columns=columns,
    )
    text = "Added case {id} to the {split} split of {file}. Run it: hillclimb cases try {id}".format(**added)
    shared.emit(as_json, added, lambda: text)


def _check(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise hillclimb.UsageError(f'--check takes JSON such as {{"type": "contains"}}: {error}.') from None


@cases.command()
@click.argument("logs", required=False, type=click.Path())
@click.option("--problem", default=".", type=click.Path(), help="By default, the current folder.")
@click.option("--count", type=click.IntRange(1), default=100, show_default=True, help="The most to draft.")
@shared.plugin_option("--agent", "judge", metavar="NAME[:MODEL]", help="Who drafts. By default, the judge.")
@click.option("--budget", metavar="DURATION", help="Wall time, such as 10m.")
@click.option(
    "--accept",
    is_flag=False,
    flag_value="all",
    metavar="[ID,...]",
    help="Move these drafts, or all, into the case file.",
)
@_call_options
def mine(logs: str | None, problem: str, count: int, accept: str | None, as_json: bool, **flags: Any) -> None:
    """Have an agent draft cases from LOGS, a folder or a file. Without LOGS, list the drafts."""
    options = shared.options_from(flags)
    if logs:
        found = hillclimb.mine_cases(logs, problem, count=count, **options)
    else:
        found = hillclimb.draft_cases(problem, **options)
    lines = [*draft_lines(found)] if logs or accept is None else []
    if accept is not None:
        ids = None if accept.lower() == "all" else accept.replace(",", " ").split()
        found |= hillclimb.accept_cases(problem, ids, **options)
        lines.append(
            f"Added {len(found['accepted'])} to {found['file']}; {len(found['waiting'])} still wait."
        )
    elif found["drafts"]:
        lines.append(f"Read and correct them in {found['drafts_file']}")
        lines.append("Then run `hillclimb cases mine --accept`, with ids or for all.")
    shared.emit(as_json, found, lambda: "\n".join(lines))


@cases.command()
@shared.problem_argument
@click.option("--repeat", type=click.IntRange(0), default=2, help="Ask each claim this many more times.")
@_judge_option
@_call_options
def validate(problem: str, repeat: int, as_json: bool, **flags: Any) -> None:
    """Test the checks on outputs that you marked pass or fail."""
    found = hillclimb.validate_cases(problem, repeat=repeat, **shared.options_from(flags))
    shared.emit(as_json, found, lambda: "\n".join(validation_lines(found)))
    sys.exit(0 if found["ok"] else 1)


@cases.command("try")
@click.argument("case")
@shared.problem_argument
@_judge_option
@_call_options
def try_(case: str, problem: str, as_json: bool, **flags: Any) -> None:
    """Run one case end to end. The exit status is 1 if it fails."""
    found = hillclimb.try_case(case, problem, **shared.options_from(flags))
    shared.emit(as_json, found, lambda: case_text(found))
    sys.exit(0 if found["passed"] else 1)
