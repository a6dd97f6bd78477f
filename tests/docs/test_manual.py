"""The manual's examples run, or at least name things that exist."""

import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest

from hillclimb.cli import main
from hillclimb.problem.load import parse_override
from tests.support.toys import write

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.parent.name == "docs" and blocks(page, "python")]
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"mine.py": "from hillclimb.policies.beam import Beam as Mine\n"}))
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "manual"}
    for block in blocks(page, "python"):
        # The arena's example takes a minute at its own size.
        code = re.sub(r"budgets=.*instances=\d+", "budgets=[5], instances=2", block)
        exec(compile(code, str(page), "exec"), names)
    if page.name == "python.md":
        assert (tmp_path / "guess/number.txt").read_text() != "0" and (tmp_path / "report.html").exists()
    assert len(names) > 2


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


@every_page
def test_every_command_and_flag_exists(page):
    shell = "\n".join(blocks(page, "(?:sh|console)")).replace("\\\n", "")
    lines = re.findall(r"^(?:\$ )?hillclimb (.*)", shell, re.MULTILINE)
    for line in lines + re.findall(r"`hillclimb ([a-z][^`]*)`", page.read_text()):
        words, command = shlex.split(line, comments=True), main
        while isinstance(command, click.Group) and words:
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        flags = {
            flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        assert {word for word in words if re.fullmatch("--[a-z-]+", word)} <= flags | {"--help"}, line


@every_page
def test_every_setting_exists(page):
    for block in blocks(page, "toml"):
        for key, value in tomllib.loads(block).items():
            inner = [f'{key}."{name}"' for name in value] if isinstance(value, dict) else [key]
            for dotted in inner if key != "project" else ():
                assert parse_override(f"{dotted}=1")[0] == dotted


def test_every_command_is_in_the_reference_and_every_page_in_the_readme():
    reference, readme = (ROOT / "docs/commands.md").read_text(), (ROOT / "README.md").read_text()
    assert [name for name in main.commands if f"`{name}" not in reference] == []
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_plugin_walk_throughs_quote_files_that_run_as_tests():
    text = (ROOT / "CONTRIBUTING.md").read_text()
    quoted = re.findall(r"<!-- (\S+) -->\n```python\n(.*?)```", text, re.DOTALL)
    assert len(quoted) == text.count("```python") > 0
    for name, code in quoted:
        assert code in (ROOT / name).read_text(), name


def test_a_package_adds_a_plugin_through_an_entry_point(tmp_path, monkeypatch):
    from hillclimb import policies

    files = {
        "my_package.py": "from hillclimb.policies.beam import Beam as MyPolicy\n",
        "my_package-1.dist-info/METADATA": "Name: my_package\nVersion: 1\n",
        "my_package-1.dist-info/entry_points.txt": "[hillclimb.policies]\nmine = my_package:MyPolicy\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path, files))
    assert policies.create("mine", {"width": 2}).params == {"width": 2}
