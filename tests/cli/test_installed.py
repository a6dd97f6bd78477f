"""The package as users get it, and on a repository that is not ours."""

import hashlib
import json
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

from tests.support.toys import cli_json, committed, git, write

CHECKOUT = Path(__file__).parents[2]


def pip(*args):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, args)], check=True, capture_output=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_when_installed_outside_the_checkout(tmp_path, source):
    clone = tmp_path / "clone"
    for name in ("hillclimb", "examples"):
        shutil.copytree(CHECKOUT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, clone)
    if source == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{committed(clone).as_uri()}"
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip("--python", venv / "bin/python", "install", "--no-deps", package)
    shutil.rmtree(clone)
    # The dependencies are borrowed, to spare the download. Their folder's own .pth files are not read.
    (site,) = venv.glob("lib/*/site-packages")
    write(site, {"dependencies.pth": sysconfig.get_path("purelib")})
    done = subprocess.run(
        [venv / "bin/hillclimb", "demo", "--attempts", "15", "--json"], cwd=venv, capture_output=True
    )
    assert json.loads(done.stdout)["verdict"] == "improved", done.stderr
    assert (site / "hillclimb/py.typed").exists()


def fingerprint(root):
    paths = sorted(root.rglob("*"))
    return [
        (
            path,
            path.stat().st_mode,
            path.stat().st_mtime_ns,
            path.is_file() and hashlib.sha256(path.read_bytes()).digest(),
        )
        for path in paths
    ]


def test_a_search_leaves_a_dirty_checkout_byte_for_byte_as_it_was(tmp_path):
    pip("download", "--no-deps", "--no-binary", "sqlparse", "--dest", tmp_path, "sqlparse==0.5.3")
    with tarfile.open(tmp_path / "sqlparse-0.5.3.tar.gz") as sdist:
        sdist.extractall(tmp_path, filter="data")
    root = committed(tmp_path / "sqlparse-0.5.3")
    module = root / "sqlparse/utils.py"
    module.write_text(f"{module.read_text()}\nSTAGED = 1\n")
    git(root, "add", "-A")
    module.write_text(f"{module.read_text()}UNSTAGED = 2\n")
    write(
        root, {"size.py": "import sqlparse.utils as u\nprint(u.STAGED + u.UNSTAGED)\n", "dist/ignored": "x"}
    )
    before = fingerprint(root)

    edit = (
        "sed -i.bak 's/^UNSTAGED = /&1/' sqlparse/utils.py && rm sqlparse/utils.py.bak && git commit -qam x"
    )
    problem = "--goal", "Up", "--scope", "sqlparse/**", "--measure", "python3 size.py", "--maximize"
    guard = "--guard", "python3 -m pytest -q tests/test_utils.py"
    summary = cli_json(
        "run", root, *problem, *guard, "--agent", "command", "--set", f"agent.command={edit}", "--attempts", 1
    )

    assert (summary["baseline"]["score"], summary["best"]["score"]) == (3, 13)
    assert fingerprint(root) == before
    git(root, "apply", "--check", summary["patch"])
