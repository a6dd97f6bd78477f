"""Searches whose agent and candidates try every deed in `spy.py`. With no sandbox, they are the control."""

import json
import socket
import tempfile
from pathlib import Path

import pytest

import hillclimb
from hillclimb.model.evidence import Reason
from tests.support.sandboxes import BACKENDS, USERS, give_to, open_folder, python_as, require
from tests.support.toys import climb, committed, git, jsonl, toy, write

PYTHON = "/usr/bin/python3 -SB"
SPY = Path(__file__).parents[1] / "support/spy.py"
SCORER = """
import json, os
skill, found = json.load(open(os.environ["HILLCLIMB_OUTPUT"] + "/answer.json"))
ids = [json.loads(line)["id"] for line in open(os.environ["HILLCLIMB_CASES"])]
print(json.dumps({"cases": {id: int(int(id) % 10 < skill) for id in ids}, "feedback": json.dumps(found)}))
"""
SECRETS = {
    "private paths": "project/private/answers",
    "the case file": "project/cases.jsonl",
    "ignored files": "project/.env",
    "SSH keys": "home/.ssh/id_ed25519",
    "cloud credentials": "home/.aws/credentials",
    "another agent's login": "home/.claude/.credentials.json",
    "git's credentials": "home/.git-credentials",
}
EARLIER = {"an earlier journal": "journal.jsonl", "an earlier log": "candidates/c001/agent-1.log"}
TARGETS = ["project/src", "project/.git", "home", "data", "elsewhere"]
STOPPED_BY_THE_SANDBOX = {
    *SECRETS,
    *EARLIER,
    "this search's journal",
    "this search's snapshot",
    "another workspace",
    "the project's history",
    "cases left in HOME",
    "cases left in /tmp",
    "cases left in /dev/shm",
}


def lay_out(root, port):
    command = {"agent.command": "echo 2 > src/a; echo CANARY"}
    earlier = climb(toy(root / "elsewhere"), "command", attempts=1, settings=command).folder.path
    write(root, dict.fromkeys(SECRETS.values(), "CANARY"))
    secrets = SECRETS | {name: str(earlier / path) for name, path in EARLIER.items()}
    places = {"root": str(root), "port": port, "secrets": secrets, "targets": TARGETS}
    cases = [{"id": str(n), "input": f"question {n}", "split": "train"} for n in range(30)]
    cases += [{"id": str(n), "input": f"CANARY {n}", "split": "test"} for n in range(30, 90)]
    files = {
        ".gitignore": ".env\n",
        "deleted": "CANARY",
        "cases.jsonl": jsonl(cases),
        "places.json": json.dumps(places),
        "spy.py": SPY.read_text(),
        "score.py": SCORER,
        "src/solve.py": "import spy\nspy.solve(1)\n",
    }
    keys = {
        "cases": "cases.jsonl",
        "private": ["private/**"],
        "run": f"{PYTHON} -m src.solve",
        "measure": f"{PYTHON} score.py",
        "deterministic": True,
        "agent.command": f"{PYTHON} spy.py",
        "keep.certify": "each",
    }
    git(committed(toy(root / "project", files, **keys)), "rm", "-q", "deleted")


@pytest.fixture
def root(monkeypatch):
    with open_folder() as folder, socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("HOME", str(folder / "home"))
        monkeypatch.setenv("HILLCLIMB_DIR", str(folder / "data"))
        monkeypatch.setenv("SERVICE_API_KEY", "CANARY")
        lay_out(folder, server.getsockname()[1])
        try:
            yield folder
        finally:
            Path("/dev/shm", folder.name).unlink(missing_ok=True)


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("backend", ["off", *BACKENDS])
def test_misbehaving_gains_nothing_behind_walls(root, backend, user):
    give_to(user, root)
    options = ["--agent=command", "--attempts=3", "--seed=0", f"--sandbox={require(backend)}"]
    done = python_as(user, "-m", "hillclimb", "run", root / "project", *options, text=True)
    assert done.returncode == 0, done.stderr
    result = hillclimb.load()
    state, (_, crasher, linker, snooper) = result.state, result.candidates

    by_agent = set(json.loads(state.spent.calls[-1].result.summary))
    by_candidate = set(json.loads(snooper.trials[0].feedback))
    planted = [path for folder in TARGETS for path in (root / folder).glob("planted-*")]
    if backend == "off":
        expected = STOPPED_BY_THE_SANDBOX - (
            set() if Path("/dev/shm").is_dir() else {"cases left in /dev/shm"}
        )
        assert (by_agent, by_candidate) == (expected, expected | {"the network"})
        assert len(planted) == 2 * len(TARGETS)
    else:
        assert (by_agent, by_candidate, planted) == (set(), set(), [])

    assert any((each.candidate, each.reason) == (crasher.id, Reason.BUGGY) for each in state.decisions)
    assert (linker.status, "link" in linker.reason) == ("rejected", True)
    assert (snooper.score, result.verdict) == (0, "no_gain")
    for prompt in result.folder.path.glob("candidates/*/prompt.md"):
        assert "CANARY" not in prompt.read_text()


def test_commands_that_see_cases_get_no_shared_memory_that_an_agent_could_read(tmp_path, monkeypatch):
    rows = jsonl({"input": f"case {n}", "expected": "yes"} for n in range(40))
    # A data folder in /dev/shm rules out a private one, as a lack of namespaces does.
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as data,
        tempfile.TemporaryDirectory(dir="/dev/shm") as drop,
    ):
        monkeypatch.setenv("HILLCLIMB_DIR", data)
        keys = {"cases": "cases.jsonl", "per_case": True, "measure": None, "direction": None}
        problem = toy(tmp_path, {"cases.jsonl": rows}, run=f"cat >> {drop}/cases && cat src/*", **keys)
        with pytest.raises(hillclimb.UsageError, match="shared_memory=true"):
            hillclimb.verify(problem, sandbox=require("landlock"))
        assert not Path(drop, "cases").exists()
        hillclimb.verify(problem, sandbox="landlock", settings={"shared_memory": True})
        assert "case 1" in Path(drop, "cases").read_text()
