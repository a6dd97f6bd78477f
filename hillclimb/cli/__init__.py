"""The `hillclimb` command: parse, call the API, print."""

import io
import json
import os
import sys
from typing import Any

import click

import hillclimb
from hillclimb.cli import cases, judge, look, search, start, take
from hillclimb.cli.shared import WANTS_JSON
from hillclimb.errors import HillclimbError
from hillclimb.model.text import printable

SECTIONS = {
    "Start": start.COMMANDS,
    "Search": search.COMMANDS,
    "Look": look.COMMANDS,
    "Take the result": [*take.COMMANDS, judge.trim],
    "Judge": [*judge.COMMANDS, start.audit, cases.cases],
}


class Main(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:8}", each.get_short_help_str(64)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if ctx.meta.get(WANTS_JSON):
                click.echo(json.dumps({"error": error.format_message()}))
            raise
        except BrokenPipeError:
            raise
        except (HillclimbError, OSError) as error:
            message = printable(str(error))
            click.echo(f"Error: {message}", err=True)
            if ctx.meta.get(WANTS_JSON):
                click.echo(json.dumps({"error": message}))
            ctx.exit(getattr(error, "exit_code", 1))
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            sys.stdout.flush()
            # Threads may still be waiting on commands, which end by themselves once this process has.
            os._exit(130)


@click.group(
    cls=Main,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(hillclimb.__version__, prog_name="hillclimb")
def main() -> None:
    """Point coding agents at a number. Get back a patch, and evidence that it is really better."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
