import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from hillclimb.execution.environment import environment, redact, secret_values
from hillclimb.execution.sandbox import shared_root
from hillclimb.model.calls import SandboxSettings

SECRET = {
    "OPENAI_API_KEY": "x",
    "GH_TOKEN": "x",
    "AWS_SECRET_ACCESS_KEY": "x",
    "PGPASSWORD": "x",
    "SSH_AUTH_SOCK": "x",
    "npm_config__authToken": "x",
    "DATABASE_URL": "postgresql://me:word@db.example/main",
    "INNOCENT": "ghp_" + "a" * 36,
    "HILLCLIMB_RESULT": "x",
    "GIT_DIR": "x",
}
PLAIN = {"TOKENIZERS_PARALLELISM": "1", "MAX_TOKENS": "9", "GIT_AUTHOR_NAME": "A", "API_URL": "http://a:1/b"}
FINDER = """
import importlib.util, sys
MAPPING = {"found": %r}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + ".py")
sys.meta_path.append(Finder)
"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def test_secret_looking_variables_are_kept_only_when_passed(monkeypatch, tmp_path):
    for name, value in (SECRET | PLAIN).items():
        monkeypatch.setenv(name, value)
    env = environment(SandboxSettings(), tmp_path, passed=["GH_TOKEN"])
    assert env.keys() & SECRET.keys() == {"GH_TOKEN"}
    assert env.items() >= PLAIN.items()


def test_the_environment_follows_changes_and_is_the_callers_own(monkeypatch, tmp_path):
    environment(SandboxSettings(), tmp_path)["MINE"] = "1"
    assert "MINE" not in environment(SandboxSettings(), tmp_path)
    monkeypatch.setenv("LATER", "1")
    assert environment(SandboxSettings(), tmp_path)["LATER"] == "1"


def test_secrets_are_masked_also_in_json_but_plain_values_are_not(monkeypatch):
    for name, value in {"A_KEY": 'pass"word', "DEBUG": "1", "ROWS": "1000000"}.items():
        monkeypatch.setenv(name, value)
    secrets = secret_values(["A_KEY", "DEBUG", "ROWS", "UNSET"])
    assert redact('pass"word "pass\\"word" 0.1000000', secrets) == '*** "***" 0.1000000'


@pytest.mark.parametrize("place", ["project/.venv", "home/environment"])
def test_editable_installs_and_search_paths_run_the_candidate(anywhere, monkeypatch, place):
    project, prefix = anywhere.root / "project", anywhere.root / place
    venv.create(prefix, symlinks=True)
    (site,) = prefix.glob("lib/*/site-packages")
    for name in ("src/listed.py", "found.py", "extra/searched.py"):
        anywhere.write(project / name, "print('original')")
        anywhere.write(anywhere.work / name, "print('candidate')")
    anywhere.write(project / "bin/tool", "echo original", 0o755)
    anywhere.write(anywhere.work / "bin/tool", "echo candidate", 0o755)
    anywhere.write(site / "__editable__.demo.pth", f"{project}/src\nimport __editable___demo_finder\n")
    anywhere.write(site / "__editable___demo_finder.py", FINDER % str(project / "found"))
    anywhere.write(site / "dependency.py", "")
    anywhere.write(site / "sitecustomize.py", "print('customised')")
    script = f"#!{prefix}/bin/python\nimport dependency, listed, found, searched"
    anywhere.write(prefix / "bin/console", script, 0o755)
    shared = (".venv",) if place == "project/.venv" else ()
    for name in shared:
        (anywhere.work / name).symlink_to(shared_root(anywhere.backend, project) / name)
    monkeypatch.setenv("PATH", f"{project}/bin:{prefix}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(project / "extra"))

    done = anywhere.run("console && tool", {"shared": shared})

    assert done.stdout.split() == ["customised", *["candidate"] * 4], done.stderr
    assert list(anywhere.work.glob("src/__pycache__/listed.*"))
    assert not list(project.rglob("dependency.*.pyc"))


def test_temporary_files_land_in_scratch_under_a_path_short_enough_for_sockets(anywhere):
    script = "import socket, tempfile; socket.socket(socket.AF_UNIX).bind(tempfile.mkdtemp('x' * 40) + '/s')"
    done = anywhere.run(f'{sys.executable} -c "{script}"')
    assert list(anywhere.scratch.glob("tmp/*/s")), done.stderr


def test_npm_keeps_its_cache_in_scratch(anywhere):
    anywhere.write("home/.npmrc", "fund=false\n")
    anywhere.write(anywhere.work / "package.json", '{"name": "demo", "version": "1.0.0"}')
    done = anywhere.run(f"{program('npm')} pack --offline --no-update-notifier")
    assert done.exit_code == 0, done.stderr
    assert list(anywhere.scratch.glob("cache/npm_config_cache/_cacache"))
    assert not (anywhere.root / "home/.npm").exists()


def download_crate(world):
    """Fills the cargo folder with `cargo fetch`, from a registry that then goes away."""
    world.write("crate/leaf-1.0.0/Cargo.toml", '[package]\nname = "leaf"\nversion = "1.0.0"\n')
    world.write("crate/leaf-1.0.0/src/lib.rs", "pub const N: u8 = 7;")
    archive = world.write("registry/leaf/1.0.0/download")
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(world.root / "crate/leaf-1.0.0", "leaf-1.0.0")
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    entry = {"name": "leaf", "vers": "1.0.0", "deps": [], "features": {}, "cksum": digest}
    world.write("registry/le/af/leaf", json.dumps(entry))
    handler = partial(SimpleHTTPRequestHandler, directory=world.root / "registry")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        world.write("registry/config.json", json.dumps({"dl": url}))
        world.write("home/.cargo/config.toml", f'[registries.mine]\nindex = "sparse+{url}/"\n')
        Thread(target=server.serve_forever, args=(0.01,)).start()
        fetch = subprocess.run([program("cargo"), "fetch"], cwd=world.work)
        server.shutdown()
    assert fetch.returncode == 0


@pytest.mark.parametrize("network", [False, True])
def test_cargo_builds_from_crates_that_the_user_has_downloaded(anywhere, network):
    manifest = '[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n'
    anywhere.write(anywhere.work / "Cargo.toml", manifest + 'leaf = { version = "1", registry = "mine" }')
    anywhere.write(anywhere.work / "src/main.rs", 'fn main() { print!("{}", leaf::N) }')
    download_crate(anywhere)
    done = anywhere.run("cargo run -q", {"network": network})
    assert done.stdout == "7", done.stderr
    assert bool(list(anywhere.scratch.glob("cache/cargo_home/registry/src/*/leaf-1.0.0"))) == network


def test_headless_chromium_takes_a_screenshot(anywhere):
    anywhere.write(anywhere.work / "page.html", "<h1>Hello</h1>")
    options = "--headless --no-sandbox --disable-gpu --host-resolver-rules='MAP * ~NOTFOUND'"
    done = anywhere.run(f"{program('chromium')} {options} --screenshot=shot.png page.html")
    assert (anywhere.work / "shot.png").exists(), done.stderr
