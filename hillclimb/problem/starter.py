"""The `hillclimb.toml` that `hillclimb init` writes."""

import json
from pathlib import Path

_SOURCE_FOLDERS = ("src", "lib", "app", "cmd", "internal", "pkg")
_SOURCE_SUFFIXES = (".py", ".go", ".js", ".ts", ".c", ".cpp", ".rs")
_NOT_PACKAGES = ("test", "bench", "doc", "example", "script")
_GUARDS = {
    "Cargo.toml": "cargo test --quiet",
    "go.mod": "go test ./...",
    "test*/*.py": "pytest -q",
    "test*/*/test_*.py": "pytest -q",
    "test_*.py": "pytest -q",
    "package.json": "npm test",
}

_TEMPLATE = """\
# 1. Say what should get better, as you would to a colleague.
goal = ""

# 2. Say what agents may change, in gitignore patterns. Tests, manifests and the files
#    named in the commands below stay protected unless you list them here.
scope = {scope}

# 3. Choose one way to score, and uncomment it.
#
# The wall time of a command; lower is better:
# time = "python bench.py"
#
# Or the number on the last line that a command prints:
# measure = "python score.py"
# direction = "max"            # or "min"
#
# Or checks on the answers to a file of cases, some of which agents never see:
# cases = "cases.jsonl"        # id, input, expected
# run = "python answer.py"     # input on stdin, answer on stdout
# per_case = true

# A change counts only if this passes. `time` needs it.
{guard}

# setup = "make"               # builds each candidate, untimed
# share = ["data"]             # ignored paths that the commands need
# target = 0.95                # stop at this score

# Then check it with `hillclimb verify`, and search with `hillclimb run`.

[search]
# agents = ["claude-code"]     # or "codex", or "dummy", which needs no model
# parallel = 2

[budget]
# attempts = 20
# time = "2h"
# cost = 10                    # dollars
"""


def starter_toml(root: Path) -> str:
    """A commented file, with `scope` and `guard` guessed from what is in `root`."""
    guard = _guard(root)
    return _TEMPLATE.format(
        scope=json.dumps(_scope(root), ensure_ascii=False),
        guard=f'guard = "{guard}"' if guard else '# guard = "make test"',
    )


def _scope(root: Path) -> list[str]:
    packages = sorted(path.parent.name for path in root.glob("[!.]*/__init__.py"))
    folders = [name for name in packages if not name.startswith(_NOT_PACKAGES)]
    folders += [name for name in _SOURCE_FOLDERS if (root / name).is_dir() and name not in folders]
    loose = [f"*{suffix}" for suffix in _SOURCE_SUFFIXES if any(root.glob(f"*{suffix}"))]
    return [f"{name}/**" for name in folders] or loose


def _guard(root: Path) -> str | None:
    return next((command for pattern, command in _GUARDS.items() if any(root.glob(pattern))), None)
