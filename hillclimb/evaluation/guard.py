"""Runs the guard, and learns from pytest itself which tests passed: an exit status is easy to forge."""

import os
import shlex
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.parsers import expat

from hillclimb.evaluation.builds import SCRATCH, Copy
from hillclimb.evaluation.scores import read_file
from hillclimb.evaluation.steps import Job, Steps, require_success, tail
from hillclimb.evaluation.values import Buggy

REPORT_LIMIT = 64 << 20
_THROUGH_TOX = ";".join(
    f"{table}.pass_env+=PYTEST_ADDOPTS" for table in ("testenv", "env_run_base", "tool.tox.env_run_base")
)


def run_guard(line: str, copy: Copy, job: Job, steps: Steps) -> tuple[frozenset[str], int]:
    """The tests that passed, and how many were skipped. Raises Buggy unless the baseline's all pass."""
    place = copy.prepare(job)
    try:
        with place.spot("junit.xml") as pipe, _listening(pipe) as received:
            options = f"{place.env.get('PYTEST_ADDOPTS', '')} --junitxml={shlex.quote(str(pipe))}"
            variables = {"PYTEST_ADDOPTS": options, "TOX_OVERRIDE": _THROUGH_TOX}
            done = require_success("guard", steps.run("guard", line, place, job, variables))
        reports = [f"<?xml{report}" for report in received.decode(errors="replace").split("<?xml")[1:]]
        if not reports and (job.is_first or job.standard.passed_tests):
            reports = _own_reports(copy)
        passed, skipped = _outcomes(reports)
    finally:
        copy.tidy(job, bare=True)
    if missing := sorted(job.standard.passed_tests - passed):
        names = ", ".join(dict.fromkeys(name.rpartition("#")[0] for name in missing[:5]))
        reason = f"`guard` exited 0 but did not pass {len(missing)} of the tests that the baseline passes"
        raise Buggy(reason, f"Not passed: {names}\n{tail(done)}")
    return passed, skipped


@contextmanager
def _listening(pipe: Path) -> Iterator[bytearray]:
    """All that is written to a named pipe. In a file, each start of pytest would replace the last report."""
    received = bytearray()
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    held_open = os.open(pipe, os.O_WRONLY)
    os.set_blocking(reader, True)

    def receive() -> None:
        while chunk := os.read(reader, 1 << 16):
            received.extend(chunk[: REPORT_LIMIT - len(received)])

    thread = threading.Thread(target=receive, daemon=True)
    thread.start()
    try:
        yield received
    finally:
        os.close(held_open)
        thread.join()
        os.close(reader)


def _own_reports(copy: Copy) -> list[str]:
    """The reports of a guard whose own `--junitxml` overrides ours."""
    names = (name for name in copy.leftovers() if name.endswith(".xml") and not name.startswith(SCRATCH))
    return [read_file(copy.place.path / name, "a test report", REPORT_LIMIT) or "" for name in names]


def _outcomes(reports: list[str]) -> tuple[frozenset[str], int]:
    """Passed tests go by name and count, since their parameters may hold times or random values."""
    passes: list[str] = []
    skips: list[bool] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag == "testcase":
            name = attributes.get("name", "").partition("[")[0]
            passes.append(name and f"{attributes.get('classname', '')}::{name}")
        elif tag in ("failure", "error", "skipped") and passes:
            passes[-1] = ""
            skips.append(tag == "skipped" and attributes.get("type") != "pytest.xfail")

    for report in reports:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        with suppress(expat.ExpatError):
            parser.Parse(report, True)
    counts = Counter(filter(None, passes))
    return frozenset(f"{name}#{n}" for name, count in counts.items() for n in range(count)), sum(skips)
