"""Loads prompt templates, with the filters that keep quoted text from passing for instructions."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from hillclimb.errors import UsageError
from hillclimb.model.text import as_text, clipped

_BUILTIN = Path(__file__).with_name("templates")


def _fence(text: str, shortest: int) -> str:
    if "`" not in text:
        return "`" * shortest
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _quoted(text: str, limit: int = 12_000) -> str:
    """A fenced block that nothing in the text can close."""
    text = clipped(text.strip("\n"), limit)
    fence = _fence(text, 3)
    return f"{fence}\n{text}\n{fence}"


def _code(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _fields(values: Mapping[str, Any], limit: int = 1500) -> str:
    shown = {key: value for key, value in values.items() if value not in (None, "") or key == "output"}
    return "\n".join(f"{key}: {clipped(as_text(value), limit)}" for key, value in shown.items())


def _environment(overrides: Path | None) -> jinja2.Environment:
    builtin = jinja2.FileSystemLoader(_BUILTIN)
    loaders = [builtin, jinja2.PrefixLoader({"builtin": builtin})]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(overrides), *loaders] if overrides else loaders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(quoted=_quoted, code=_code, fields=_fields, figure="{:.10g}".format)
    return environment


_builtin_environment = cache(lambda: _environment(None))


class Templates:
    """A file in `overrides` replaces the built-in one of its name, which stays at `builtin/NAME`."""

    def __init__(self, overrides: Path | None = None) -> None:
        self._environment = _environment(overrides) if overrides else _builtin_environment()

    def compile(self, *names: str) -> None:
        for name in names:
            with _blamed(name):
                self._environment.get_template(f"{name}.md.j2")

    def render(self, name: str, **values: Any) -> str:
        with _blamed(name):
            return self._environment.get_template(f"{name}.md.j2").render(values)


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except (jinja2.TemplateError, RecursionError) as error:
        raise UsageError(f"The prompt template {name}.md.j2 is broken: {error}") from error
