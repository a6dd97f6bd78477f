"""Tiny problems, scripted agents and the real command line, for end-to-end tests."""

import json
import os
import subprocess
import sys
import threading
import time

import hillclimb
from hillclimb import Action, OperatorResult

# The score is the sum of the numbers in the files under src/.
SUM = "cat src/* | awk '{total += $1} END {print total}'"


def write(root, files):
    """A file's content is bytes, text, or a dict to write as JSON."""
    for name, content in files.items():
        content = json.dumps(content) if isinstance(content, dict) else content
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def git(root, *args, stdin=b""):
    done = subprocess.run(["git", *args], cwd=root, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout)


def committed(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start", "--allow-empty")
    return root


def toy(root, files=None, **keys):
    """A folder whose hillclimb.toml maximises SUM, with `keys` laid over it. None drops a key."""
    settings = {"goal": "Raise the sum", "scope": ["src/**"], "measure": SUM, "direction": "max"} | keys
    lines = (f"{key} = {json.dumps(value)}" for key, value in settings.items() if value is not None)
    return write(root, {"src/a": "1\n", "hillclimb.toml": "\n".join(lines), **(files or {})})


def add_one(request, name="src/a"):
    path = request.workdir / name
    path.write_text(f"{int(path.read_text()) + 1}\n")


class Scripted:
    """An agent that takes one step for each call, and repeats the last.

    A step is a dict of files to write, an OperatorResult, or a function of the request.
    """

    name = "scripted"

    def __init__(self, *steps, cost_usd=0.0):
        self.steps, self.cost_usd = steps or (add_one,), cost_usd
        self.requests = []
        self._lock = threading.Lock()

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def invoke(self, request):
        with self._lock:
            number = len(self.requests)
            self.requests.append(request)
        step = self.steps[min(number, len(self.steps) - 1)]
        if isinstance(step, dict):
            write(request.workdir, step)
        outcome = step(request) if callable(step) else step
        if isinstance(outcome, OperatorResult):
            return outcome
        return OperatorResult(
            ok=True, summary=f"Done.\nHypothesis: step {number + 1}", cost_usd=self.cost_usd
        )


class ExtendLeader:
    name = "extend"

    def __init__(self):
        self.params = {}
        self.observed = []

    def propose(self, view):
        return Action("improve", view.best.id)

    def observe(self, view, candidate):
        self.observed.append((candidate.id, candidate.score, view.best.id))


def climb(problem, agent, attempts=3, **options):
    """A quick search with no sandbox, under a policy that always extends the leader."""
    budget = hillclimb.Budget(attempts=attempts)
    defaults = {"policy": ExtendLeader(), "budget": budget, "sandbox": "off", "seed": 1}
    return hillclimb.run(problem, agent=agent, **defaults | options)


COMMAND = (sys.executable, "-P", "-m", "hillclimb")


def cli(*args, cwd=None, exits=0):
    done = subprocess.run([*COMMAND, *map(str, args)], cwd=cwd, capture_output=True, text=True, timeout=240)
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def cli_json(*args, **keywords):
    return json.loads(cli(*args, "--json", **keywords).stdout)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.01)
    return value
