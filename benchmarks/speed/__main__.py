"""Prints the table of docs/speed.md. Exits 1 if a target is missed or something could not be measured."""

import argparse
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.speed.harness import CHECKOUT, QUICK, Bench, Row, Sizes, Unmeasured
from benchmarks.speed.measures import MEASURES

PAGE = CHECKOUT / "docs/speed.md"
HEADER = "| Measure | Figure | Target | Met |\n|---|---|---|---|"


def rows(bench, names):
    for name in names:
        try:
            yield from MEASURES[name](bench)
        except Unmeasured as error:
            yield Row(name, f"not measured: {error}")


def line(row):
    met = {True: "yes", False: "**no**", None: ""}[row.met]
    cells = (cell.replace("|", "\\|") for cell in (row.measure, row.figure, row.target, met))
    return f"| {' | '.join(cells)} |"


def hardware():
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def with_figures(page, figures):
    before, start, rest = page.partition("<!-- figures -->")
    return f"{before}{start}\n{figures}\n{rest[rest.index('<!-- end -->') :]}"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, metavar="NAME", help=", ".join(MEASURES))
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that everything works")
    parser.add_argument("--no-peers", action="store_true", help="install and run no other tool")
    parser.add_argument("--write-docs", action="store_true", help="put the table into docs/speed.md")
    options = parser.parse_args()
    if options.write_docs and (options.only or options.quick or options.no_peers):
        parser.error("--write-docs takes a full run: leave out --only, --quick and --no-peers")

    start, load, table = time.time(), os.getloadavg()[0], []
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        bench = Bench(Path(scratch).resolve(), QUICK if options.quick else Sizes(), not options.no_peers)
        # So that no measurement pays for compiling bytecode.
        bench.climb(bench.toy, 10, sandbox="off")
        print(HEADER)
        for row in rows(bench, options.only or MEASURES):
            table.append(row)
            print(line(row), flush=True)
    footer = (
        f"\n{hardware()}. Load average {load:.1f} at the start and {os.getloadavg()[0]:.1f} at the end. "
        f"The run took {(time.time() - start) / 60:.1f} minutes."
    )
    print(footer)
    if options.write_docs:
        figures = "\n".join([HEADER, *map(line, table), footer])
        PAGE.write_text(with_figures(PAGE.read_text("utf-8"), figures), "utf-8")
    return any(row.met is False or row.figure.startswith("not measured") for row in table)


if __name__ == "__main__":
    sys.exit(main())
