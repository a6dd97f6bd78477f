"""Each measure takes a `Bench` and yields rows of the table."""

import shutil
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from benchmarks.speed import workload
from benchmarks.speed.harness import COMMAND, Pace, Row, Unmeasured
from benchmarks.speed.peers import NAMESAKE, PEERS
from hillclimb.execution.sandbox import native_backends
from hillclimb.policies import POLICIES
from hillclimb.problem.settings import SearchSettings


def candidates(bench):
    paces = {}
    for peer in PEERS if bench.with_peers else ():
        measure = f"{peer}, per candidate over {peer.candidates(bench.sizes):,}"
        try:
            paces[peer] = peer.pace(bench)
            yield Row(measure, str(paces[peer]))
        except Unmeasured as error:
            yield Row(measure, f"not measured: {error}")
    half = min(pace.each for pace in paces.values()) / 2 if len(paces) == len(PEERS) else None
    fifth = paces[NAMESAKE].each / 5 if NAMESAKE in paces else None
    off, on = ("half the fastest peer's", half), (f"a fifth of {NAMESAKE.title}'s", fifth)
    ways = [(store, "off", *off) for store in ("files", "sqlite", "postgresql")]
    for store, sandbox, target, limit in [*ways, *(("files", name, *on) for name in native_backends())]:
        measure = f"Per candidate over {bench.sizes.candidates:,}: {store}, sandbox {sandbox}"
        try:
            pace = _pace(bench, store, sandbox)
        except Unmeasured as error:
            yield Row(measure, f"not measured: {error}", target)
        else:
            target += f": {1000 * limit:.1f} ms" if limit else ""
            yield Row(measure, str(pace), target, limit and pace.each <= limit)
    measure = f"Per candidate over {bench.sizes.candidates:,}: files, sandbox off, step by step from Python"
    yield Row(measure, str(_pace(bench, "files", "off", stepped=True)))


def _pace(bench, store, sandbox, stepped=False):
    with _postgres() if store == "postgresql" else nullcontext() as url:
        options = {"store": store, "sandbox": sandbox, "settings": {"store.url": url} if url else {}}
        _, run = bench.climb(bench.toy, bench.sizes.candidates, stepped=stepped, **options)
    return Pace.of(run, run.found["stamps"][0], bench.sizes.candidates)


@contextmanager
def _postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not (initdb and find_spec("psycopg")):
        raise Unmeasured("it needs PostgreSQL's initdb, and psycopg")
    from tests.support.postgres import Postgres

    class Durable(Postgres):
        def start(self):
            """With the server's own defaults, where the tests turn fsync off."""
            self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    with tempfile.TemporaryDirectory() as folder:
        server = Durable(Path(initdb).resolve().parent, Path(folder))
        try:
            server.start()
            yield server.new_database()
        finally:
            server.stop(check=False)


def growth(bench):
    total = bench.sizes.long_search
    tenth = total // 10
    for policy in POLICIES:
        if policy == SearchSettings().policy:
            _, run = bench.long_search
        else:
            _, run = bench.climb(bench.toy, total, policy=policy, sandbox="off", stop=True)
        stamps, megabytes = run.found["stamps"], run.found["megabytes"]
        first, last = (1000 * (stamps[end] - stamps[end - tenth]) / tenth for end in (tenth, total))
        yield Row(
            f"`{policy}`: candidates {total - tenth + 1:,} to {total:,} against the first {tenth:,}",
            f"{last / first:.2f}× ({last:.1f} against {first:.1f} ms); {megabytes:.0f} MB",
            "at most 1.3×; under 250 MB",
            last <= 1.3 * first and megabytes < 250,
        )


def repository(bench):
    home, run = bench.repository_search
    files, attempts = bench.sizes.files, bench.sizes.repository_attempts
    each, figure = _repository_pace(run)
    measure = f"{files:,} files, {files * workload.FILE_BYTES / 1e6:.0f} MB: per candidate"
    yield Row(measure, figure, "under 300 ms", each < 0.3)
    _, guarded = bench.climb(bench.repository, attempts, settings={"guard": "true"})
    yield Row(f"{measure}, with a guard", _repository_pace(guarded)[1])
    large, small = (_record_bytes(each) / attempts for each in (home, bench.climb(bench.toy, attempts)[0]))
    figure = f"{large / 1000:.1f} kB, against {small / 1000:.1f} kB on the toy"
    yield Row(
        f"{files:,} files: records per candidate", figure, "at most twice the toy's", large <= 2 * small
    )


def _repository_pace(run):
    # The first candidate pays for filling the agents' workspace, which counts as start-up.
    _, first, *later = run.found["stamps"]
    each = (later[-1] - first) / len(later)
    start_up, closing = first - each - run.start, run.end - later[-1]
    return each, f"{1000 * each:.0f} ms (start-up {start_up:.1f} s, closing {closing:.1f} s)"


def _record_bytes(home):
    """All that a search left behind, but for its one snapshot of the baseline."""
    files = (path for path in home.rglob("*") if "baseline" not in path.relative_to(home).parts)
    return sum(path.stat().st_size for path in files if path.is_file())


def cases(bench):
    counts = bench.sizes.cases, bench.sizes.cases // 10
    roots = (workload.case_project(bench.folder(), count) for count in counts)
    large, small = (bench.climb(root, bench.sizes.attempts)[1].found for root in roots)
    for what, key, unit in (("time", "seconds", "s"), ("memory", "megabytes", "MB")):
        ratio = large[key] / small[key]
        figure = f"{ratio:.1f}× ({large[key]:.1f} against {small[key]:.1f} {unit})"
        yield Row(f"{counts[0]:,} cases against {counts[1]:,}: {what}", figure, "at most 12×", ratio <= 12)


def commands(bench):
    def seconds(home, *command):
        bench.seconds(home, *command)
        return bench.seconds(home, *command, repeats=bench.sizes.repeats)

    limit = None
    if bench.with_peers:
        limit = seconds(bench.folder(), NAMESAKE.program("hillclimb"), "--help") / 2
        yield Row(f"{NAMESAKE}, `--help`", f"{2 * limit:.3f} s")
    taken = seconds(bench.folder(), COMMAND, "--help")
    target = f"half of {NAMESAKE.title}'s" + (f": {limit:.3f} s" if limit else "")
    yield Row("`--help`", f"{taken:.3f} s", target, limit and taken <= limit)

    taken = seconds(bench.long_search[0], COMMAND, "status")
    yield Row(f"`status` on {bench.sizes.long_search:,} candidates", f"{taken:.2f} s", "0.3 s", taken <= 0.3)

    home, searches = _copy(bench, bench.small_search[0]), bench.sizes.searches
    if bench.job(home, "multiply", searches=searches).found != searches:
        raise Unmeasured(f"`ls` does not list {searches} finished searches")
    taken = seconds(home, COMMAND, "ls")
    yield Row(f"`ls` on {searches:,} searches", f"{taken:.2f} s", "0.5 s", taken <= 0.5)


def slots(bench):
    count, sleep = bench.sizes.slots, bench.sizes.sleep
    for executor in ("threads", "dask"):
        share = bench.job(bench.folder(), "busy", slots=count, executor=executor, seconds=sleep).found
        measure = f"{count} slots of agents that sleep {sleep} s, on {executor}"
        yield Row(measure, f"{share:.1%} busy", "at least 95%", share >= 0.95)


# A command, and the statement that does the same. The first resumes, so the others find a finished search.
ON_RECORDS = {
    "resume": "assert hillclimb.resume().summary()['closed']",
    "show": "hillclimb.load().rows()",
    "diff": "assert hillclimb.load().diff()",
    "report": "hillclimb.load().html()",
    "audit": "assert all(finding.ok for finding in hillclimb.audit())",
}
ON_PROJECTS = {
    "verify": "hillclimb.verify(root)",
    "apply": "hillclimb.load().apply()",
    "try": "assert hillclimb.try_change(root)['verdict'] == 'improved'",
}


def features(bench):
    def library(home, statement):
        return bench.seconds(home, sys.executable, "-c", f"import hillclimb; {statement}")

    def row(measure, by_command, by_library):
        return Row(measure, f"command {by_command:.2f} s, library {by_library:.2f} s")

    demo = bench.seconds(bench.folder(), COMMAND, "demo"), library(bench.folder(), "hillclimb.demo().run()")
    yield row("`demo`", *demo)
    small = bench.climb(bench.toy, bench.sizes.attempts, sandbox="off", stop=True)
    for home, run in (small, bench.long_search):
        one, other = _copy(bench, home), _copy(bench, home)
        for name, statement in ON_RECORDS.items():
            measure = f"`{name}` on {len(run.found['scores']):,} candidates"
            yield row(measure, bench.seconds(one, COMMAND, name), library(other, statement))
    for size, root, (home, _) in (
        ("the toy", bench.toy, bench.small_search),
        (f"{bench.sizes.files:,} files", bench.repository, bench.repository_search),
    ):
        try:
            for name, statement in ON_PROJECTS.items():
                by_command = bench.seconds(home, COMMAND, name, *([root] if "root" in statement else []))
                if name == "apply":
                    workload.git(root, "restore", "solution.py")
                yield row(
                    f"`{name}` on {size}", by_command, library(home, f"root = {str(root)!r}; {statement}")
                )
        finally:
            workload.git(root, "restore", "solution.py")


def _copy(bench, home):
    return shutil.copytree(home, bench.folder(), symlinks=True, dirs_exist_ok=True)


MEASURES = {
    each.__name__: each for each in (candidates, growth, repository, cases, commands, slots, features)
}
