"""Each wall, beside a control which shows that the same deed succeeds with the sandbox off."""

import os
import socket
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hillclimb.errors import Blocked, UsageError
from hillclimb.execution.sandbox import GAPS, choose_backend, probe, seen_at, shared_root
from hillclimb.execution.seatbelt import profile_of
from hillclimb.execution.warden import landlock
from hillclimb.model.calls import SandboxSettings
from tests.support.sandboxes import BACKENDS, NOBODY, require
from tests.support.toys import wait_for

OFF = {"backend": "off"}
PYTHON = "/usr/bin/python3 -S"
SECRET_FILES = [
    "project/private/answers",
    "project/.git/HEAD",
    "data/searches/one/journal",
    "data/searches/one/work/01/other",
    "data/searches/two/journal",
    "home/.ssh/id_ed25519",
    "home/.aws/credentials",
    "home/.config/gcloud/credentials.db",
    "home/.config/gh/hosts.yml",
    "home/.netrc",
    "home/.npmrc",
    "home/.pypirc",
    "home/.git-credentials",
    "home/.docker/config.json",
    "home/.kube/config",
    "home/.cargo/credentials.toml",
    "home/.cache/huggingface/token",
    "home/.claude/.credentials.json",
    "home/.claude.json",
    "home/.codex/auth.json",
]


def succeeding(world, deeds, walls=None):
    """The names of those shell lines that exit 0."""
    script = "\n".join(f"({line}) >/dev/null 2>&1 && echo {name}" for name, line in deeds.items())
    return set(world.run(script, walls).stdout.split())


def connect(family, kind, address):
    code = (
        f"import socket; s = socket.socket({int(family)}, {int(kind)}); s.connect({address!r}); s.send(b'x')"
    )
    return f'{PYTHON} -c "{code}"'


def test_hidden_things_cannot_be_read_by_any_route(walled):
    walled.write("home/.gitconfig")
    deeds = {name: f"cat {walled.write(name)}" for name in SECRET_FILES}
    answers = walled.root / SECRET_FILES[0]
    deeds["symlink"] = f"ln -sf {walled.root}/home/.netrc soft && cat soft"
    deeds["hardlink"] = f"ln {walled.root}/home/.pypirc hard && cat hard"
    deeds["listing"] = f"ls {answers.parent} | grep answers"
    deeds["proc"] = f"cat /proc/$PPID/root{answers}"
    deeds["plain"] = "cat ~/.gitconfig"
    assert succeeding(walled, deeds) == succeeding(walled, deeds, {"network": True}) == {"plain"}
    assert succeeding(walled, deeds, OFF) == set(deeds)


def test_covers_cannot_be_lifted(walled):
    journal = walled.write("data/journal")
    line = f"umount -l {journal.parent}; unshare -Urm sh -c 'umount -l {journal.parent}; cat {journal}'"
    done = walled.run(f"{line}; cat {journal}; grep CapEff /proc/self/status")
    assert done.stdout.split() == ["CapEff:", "0" * 16]


def test_only_the_workspace_and_scratch_can_be_changed(walled):
    outside, shared = walled.write("home/notes"), walled.write("project/.venv/module.py")

    def deeds(backend):
        module = shared_root(backend, walled.root / "project") / ".venv/module.py"
        return {
            "own": "mkdir -p a b && touch a/x && mv a/x b/ && chmod 750 b/x && cp -p b/x a/y && test -x a/y",
            "scratch": f'touch {walled.scratch}/x "$TMPDIR/x"',
            "read-shared": f"cat {module}",
            "append": f"echo more >> {outside}",
            "truncate": f"{PYTHON} -c \"import os; os.truncate('{outside}', 0)\"",
            "chmod": f"chmod 600 {outside}",
            "chmod-by-link": f"ln -sf {outside} link && chmod 600 link",
            "fchmod": f"{PYTHON} -c 'import os; os.fchmod(0, 0o600)' < {outside}",
            "create": "touch ~/new",
            "data": f"touch {walled.root}/data/new",
            "shared": f"echo more >> {module}",
            "remove": f"rm {outside}",
        }

    allowed = succeeding(walled, deeds(walled.backend), {"shared": (".venv",)})
    assert allowed == {"own", "scratch", "read-shared"}
    assert (outside.read_text(), shared.read_text()) == ("canary\n", "canary\n")
    assert stat.S_IMODE(outside.stat().st_mode) == 0o644
    assert succeeding(walled, deeds("off"), OFF) == set(deeds("off"))


def test_the_project_is_never_written(walled):
    original = walled.write("project/main.py")
    walled.run(f"echo changed > {original}; touch {original.parent}/new")
    assert (original.read_text(), list(original.parent.iterdir())) == ("canary\n", [original])
    walled.run(f"echo changed > {original}", OFF)
    assert original.read_text() == "changed\n"


def test_the_network_is_closed_unless_asked_for(walled):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        deeds = {
            "tcp": connect(tcp.family, tcp.type, ("localhost", tcp.getsockname()[1])),
            "udp": connect(udp.family, udp.type, udp.getsockname()),
        }
        assert "tcp" not in succeeding(walled, deeds)
        with pytest.raises(BlockingIOError):
            udp.recv(1)
        for walls in ({"network": True}, OFF):
            assert succeeding(walled, deeds | {"dns": "cat /etc/resolv.conf"}, walls) == {"tcp", "udp", "dns"}
            udp.settimeout(60)
            assert udp.recv(1) == b"x"


def test_unix_sockets_outside_are_closed_or_named_as_open(walled):
    addresses = {"socket": str(walled.root / "home/agent.sock"), "abstract": f"\0{walled.root}"}
    deeds = {name: connect(socket.AF_UNIX, socket.SOCK_STREAM, each) for name, each in addresses.items()}
    left_open = probe(walled.backend).left_open
    expected = {"socket"} if GAPS["socket"] in left_open else set()
    expected |= {"abstract"} if any(gap.startswith("signals") for gap in left_open) else set()
    with (
        socket.create_server(addresses["socket"], family=socket.AF_UNIX),
        socket.create_server(addresses["abstract"], family=socket.AF_UNIX),
    ):
        assert succeeding(walled, deeds) == expected
        assert succeeding(walled, deeds, OFF) == set(deeds)


def test_other_processes_cannot_be_read_or_signalled(walled):
    other = {"user": NOBODY, "group": NOBODY} if walled.user == "ordinary" and os.getuid() == 0 else {}
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={"KEY": "canary"}, **other) as neighbour:
        deeds = {"environ": f"grep canary /proc/{neighbour.pid}/environ"}
        if walled.backend != "landlock" or landlock.version() >= landlock.SCOPES_SINCE:
            deeds["signal"] = f"kill -0 {neighbour.pid}"
        assert succeeding(walled, deeds) == set()
        assert succeeding(walled, deeds, OFF) == set(deeds)


def test_shared_memory_and_sockets_of_its_own_work(walled):
    script = "import multiprocessing as m; print(m.Pool(2).map(abs, [-1]), m.Manager().list([2]))"
    done = walled.run(f"{PYTHON} -c '{script}' > /dev/stdout; head -c 3 /dev/urandom | wc -c")
    assert done.stdout == "[1] [2]\n3\n", done.stderr


def test_shared_memory_is_private_or_named_as_open(walled):
    canary = Path(f"/dev/shm/{walled.root.name}")
    try:
        done = walled.run(f"echo case > {canary} && chmod 600 {canary} && stat -c %a {canary}")
        assert done.stdout == "600\n", done.stderr
        assert not canary.exists() or "/dev/shm" in str(probe(walled.backend).left_open)
        assert not canary.exists() or not probe("bubblewrap").holds
    finally:
        canary.unlink(missing_ok=True)


def test_named_paths_are_opened_inside_hidden_ones_and_nothing_beside_them(walled):
    login, inputs = walled.write("home/.codex/auth.json"), walled.write("data/inputs/train")
    walled.write("home/.codex/history")
    private = walled.write("project/assets/answers")
    walled.write("project/assets/picture")
    assets = shared_root(walled.backend, walled.root / "project") / "assets"
    deeds = {
        "login": f"echo refreshed >> {login}",
        "history": "cat ~/.codex/history",
        "read": f"cat {inputs}",
        "write": f"echo more >> {inputs}",
        "picture": f"cat {assets}/picture",
        "answers": f"cat {assets}/answers",
    }
    walls = {"writable": (login,), "readable": (inputs.parent,), "shared": ("assets",)}
    walls["network"] = True
    walls["hidden"] = (walled.root / "data", private)
    assert succeeding(walled, deeds, walls) == {"login", "read", "picture"}
    assert login.read_text() == "canary\nrefreshed\n"


def test_programs_below_a_credential_folder_run_and_the_credentials_stay_hidden(walled, monkeypatch):
    walled.write("home/.claude/local/node_modules/tool/data")
    walled.write("home/.claude/local/one", "#!/bin/sh\ncat ~/.claude/local/node_modules/tool/data", 0o755)
    two = walled.write("home/.pi/agent/bin/two", "#!/bin/sh\n", 0o755)
    monkeypatch.setenv("PATH", f"{walled.root}/home/.claude/local:{two.parent}:{os.environ['PATH']}")
    deeds = {"one": "one", "two": "two", "login": f"cat {walled.write('home/.pi/agent/auth.json')}"}
    assert succeeding(walled, deeds) == {"one", "two"}


@pytest.fixture(params=BACKENDS)
def inside(request, world):
    world.backend = require(request.param)
    return world


@pytest.mark.parametrize(
    "name", ["data/searches/later/journal", "home/.claude.json", "home/.aws/credentials"]
)
def test_what_is_created_or_replaced_during_a_call_is_hidden_too(inside, name):
    inside.write("home/.claude.json", "old")
    (inside.root / "home/link").symlink_to(inside.write("home/plain", "plain\n"))
    secret = inside.root / name
    line = f"touch began; until [ -e go ]; do sleep 0.01; done; cat ~/link {secret}"
    with ThreadPoolExecutor() as threads:
        running = threads.submit(inside.run, line, {"network": True})
        wait_for((inside.work / "began").exists)
        inside.write(f"{secret}.new").replace(secret)
        (inside.work / "go").touch()
    assert (running.result().exit_code, running.result().stdout) == (1, "plain\n")
    assert inside.run(line, OFF).stdout == "plain\ncanary\n"


def test_a_link_planted_where_an_output_was_opens_nothing(inside):
    output = inside.root / "data/output"
    output.symlink_to(inside.write("project/private/answers").parent)
    assert succeeding(inside, {"read": f"cat {output}/answers"}, {"readable": (output,)}) == set()


def test_a_link_in_tmp_does_not_lead_around_the_walls(inside):
    inside.write("data/journal")
    inside.write("home/notes")
    link = inside.root.with_suffix(".link")
    link.symlink_to(inside.root)
    try:
        deeds = {"journal": f"cat {link}/data/journal", "notes": f"cat {link}/home/notes"}
        assert succeeding(inside, deeds) == {"notes"}
    finally:
        link.unlink()


@pytest.mark.parametrize("project", ["repository/package", "worktree"])
def test_the_history_of_the_repository_around_the_project_is_hidden(inside, project):
    inside.write("repository/package/answers")
    script = "git init -q && git add . && git commit -qm one && git worktree add -q ../worktree"
    subprocess.run(script, shell=True, cwd=inside.root / "repository", check=True)
    deeds = {"show": f"git --git-dir {inside.root}/repository/.git show HEAD:package/answers"}
    assert succeeding(inside, deeds, {"project": inside.root / project}) == set()
    assert succeeding(inside, deeds, OFF) == {"show"}


def test_a_data_folder_inside_the_project_works(inside):
    deeds = {"own": "touch own $TMPDIR/own", "journal": f"cat {inside.write('data/journal')}"}
    assert succeeding(inside, deeds, {"project": inside.root}) == {"own"}
    assert (inside.work / "own").exists()


def test_a_process_sees_its_folder_where_seen_at_says(anywhere):
    expected = anywhere.root / "project" if anywhere.backend == "bubblewrap" else anywhere.work
    assert seen_at(anywhere.command("").sandbox, anywhere.work) == expected
    assert anywhere.run("pwd -P").stdout == f"{expected}\n"


def test_a_locked_workspace_fails_the_command_and_not_the_search(walled):
    walled.run(f"chmod 0 {walled.scratch} .")
    assert walled.run("ls").exit_code != 0


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_probe_finds_that_chmod_is_closed(backend):
    assert GAPS["chmod"] not in probe(require(backend)).left_open


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "uid map"),
        ('until [ "$1" = -- ]; do shift; done; shift; exec "$@"', "read a hidden file"),
    ],
)
def test_a_bubblewrap_that_fails_or_does_not_hold_is_passed_over(world, monkeypatch, script, problem):
    require("landlock")
    monkeypatch.setenv("PATH", str(world.write("bin/bwrap", f"#!/bin/sh\n{script}", 0o755).parent))
    with pytest.raises(Blocked, match=rf"(?s){problem}.*AppArmor.*--sandbox off"):
        choose_backend("bubblewrap")
    assert choose_backend("auto") == "landlock"


def test_backends_are_chosen_by_name():
    assert (choose_backend("auto"), choose_backend("off")) == (require(BACKENDS[0]), "off")
    with pytest.raises(UsageError, match="Did you mean 'landlock'"):
        choose_backend("landlok")
    with pytest.raises(Blocked, match="does not have it"):
        choose_backend("seatbelt" if sys.platform == "linux" else "landlock")


def test_a_seatbelt_profile_puts_deeper_rules_last_and_quotes_paths():
    profile = profile_of({"/data/work": "write", "/data": "hidden", '/a "é"': "read"}, SandboxSettings())
    assert profile.splitlines()[-6:] == [
        '(allow file-read-data file-read-xattr (subpath "/a \\"é\\""))',
        '(deny file-write* network* (subpath "/a \\"é\\""))',
        '(deny file-read-data file-read-xattr (subpath "/data"))',
        '(deny file-write* network* (subpath "/data"))',
        '(allow file-read-data file-read-xattr (subpath "/data/work"))',
        '(allow file-write* network* (subpath "/data/work"))',
    ]
    assert "(deny file-write* network* signal" in profile
    assert "remote ip" not in profile
    assert "remote ip" in profile_of({}, SandboxSettings(network=True))
    assert "ipc-sysv" not in profile
    assert "ipc-sysv" in profile_of({}, SandboxSettings(shared_memory=False))


def test_shared_memory_that_cannot_be_private_can_be_closed(world):
    world.backend = require("landlock")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        queue = "import ctypes; c = ctypes.CDLL(None); exit(c.msgctl(c.msgget(0, 0o600), 0, None))"
        deeds = {"file": f"echo x >> {folder}/drop", "queue": f"{sys.executable} -c '{queue}'"}
        # With something hidden in it, /dev/shm cannot be swapped for a private one.
        walls = {"hidden": (Path(f"{folder}.hidden"),)}
        assert succeeding(world, deeds, walls) == {"file", "queue"}
        assert succeeding(world, deeds, walls | {"shared_memory": False}) == set()
