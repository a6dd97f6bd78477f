import pytest

from hillclimb.workspace import Changeset, Scope
from tests.support.trees import change, link, snapshot

BLOCK = "head\n# EVOLVE-BLOCK-START\nx = 1\n# EVOLVE-BLOCK-END\ntail\n"
FILES = [
    "src/a.py",
    "src/a_test.py",
    "tests/conftest.py",
    "bench.sh",
    "pkg/run.py",
    "sub/go.py",
    "uv.lock",
    "key",
]
COMMANDS = ["./bench.sh && python -m pkg.run src", "cd sub; python go.py"]


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    files = dict.fromkeys(FILES, "") | {
        "block.py": BLOCK,
        ".gitignore": ".env",
        ".env": "",
        "src/up": link(".."),
    }
    return snapshot(tmp_path_factory.mktemp("scope"), files, private=["key"])


@pytest.mark.parametrize(
    "path",
    [
        *FILES[1:],
        "sitecustomize.py",
        "src/x.pth",
        "pytest.ini",
        ".github/ci.yml",
        "hillclimb.toml",
        "sub/json.py",
    ],
)
def test_a_broad_pattern_does_not_reach_the_instrument(baseline, path):
    assert f"{path}, which is protected" in Scope(baseline, ["**"], commands=COMMANDS).violation(
        change({path: "x"})
    )


@pytest.mark.parametrize(
    ("entry", "path", "allowed"),
    [
        ("./src", "src/a.py", True),
        (".", "src/json.py", True),
        ("app/[id].js", "app/[id].js", True),
        ("bench.sh", "bench.sh", True),
        ("tests/**", "tests/conftest.py", True),
        ("*.lock", "uv.lock", True),
        ("tests/**", "tests/sitecustomize.py", False),
        ("src/*.py", "src/a_test.py", False),
        ("src/**", "block.py", False),
        ("key", "key", False),
    ],
)
def test_an_entry_that_names_a_protected_file_lifts_that(baseline, entry, path, allowed):
    assert Scope(baseline, [entry], commands=COMMANDS).allows(path) is allowed


def test_only_the_text_between_markers_may_change(baseline):
    scope = Scope(baseline, ["*.py"], commands=COMMANDS)
    assert scope.files == ("block.py", "src/a.py")
    assert scope.violation(change({"block.py": BLOCK.replace("x = 1", "y = 2\nz = 3")})) is None
    for text in (BLOCK + "more\n", "x = 2\n", BLOCK.replace("x = 1", "# EVOLVE-BLOCK-END\nx")):
        assert "EVOLVE-BLOCK" in scope.violation(change({"block.py": text}))


@pytest.mark.parametrize(
    "target", ["/etc/hosts", "../../x", "up/..", "../key", "../.env", "../.git/config", "l"]
)
def test_a_symlink_may_lead_only_to_public_files(baseline, target):
    scope = Scope(baseline, ["src/**"])
    assert "symlink src/l" in scope.violation(change({"src/l": link(target)}))
    assert scope.violation(change({"src/l": link("up/block.py")})) is None


@pytest.mark.parametrize(
    ("path", "old", "new", "same"),
    [
        ("a.py", "if x:\n    y = 1\n", "if  x:  \n\n  y=1\r\n\n", True),
        ("a.py", "if x:\n  y\n  z\n", "if x:\n  y\nz\n", False),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n", False),
        ("a.py", 'x = """a\nb"""\n', 'x = """a\n\nb"""\n', False),
        ("a.py", "x = 1\n", "x = 1  # why\n", False),
        ("a.c", "int f() {\n  return 1;\n}\n", "int f(){\n\treturn 1 ;\n\n}", True),
        ("a.c", "a - -b;", "a --b;", False),
        ("a.js", "/a b/.test(x)", "/a  b/.test(x)", False),
        ("a.js", "f( a , b );\n" * 20, "f(a,b);\n" * 20, False),
        ("prompt.md", "a b\nc\n", "a   b  \r\n\nc", True),
        ("a.yaml", "a:\n  b: 1\n", "a:\nb: 1\n", False),
        ("a.sh", "echo 'a b'\n", "echo 'a  b'\n", False),
    ],
)
def test_the_gist_ignores_only_whitespace_without_meaning(tmp_path, path, old, new, same):
    baseline = snapshot(tmp_path, {path: old})
    assert (baseline.gist(change({path: new})) == baseline.gist(Changeset())) is same
