import pytest
from hypothesis import given
from hypothesis import strategies as st

from hillclimb.errors import RecordError, UsageError
from hillclimb.workspace import (
    AlreadyApplied,
    Changeset,
    apply,
    assemble,
    describe,
    diff,
    merge,
    parts,
    patch,
)
from tests.support.toys import committed, git
from tests.support.trees import change, contents, link, pool_of, snapshot, trees, write


def captured(baseline, files):
    with pool_of(baseline).lease(change(deleted=baseline.paths)) as workspace:
        write(workspace.path, files)
        return workspace.changes()


@given(trees, trees, st.sampled_from([None, "project", "."]), st.sampled_from(["warn", "error", "fix"]))
def test_git_apply_makes_exactly_the_candidate(tmp_path_factory, old, new, repository, whitespace):
    folder = tmp_path_factory.mktemp("patch")
    root = write(folder / "project", old)
    if repository:
        git(committed(folder / repository), "config", "apply.whitespace", whitespace)
    baseline = snapshot(folder)
    if (changeset := captured(baseline, new)).paths:
        git(root, "apply", stdin=patch(baseline, changeset))
    assert contents(root) == new


@given(trees, trees)
def test_a_changeset_survives_saving_splitting_and_applying(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("apply")
    baseline = snapshot(folder, old)
    changeset = captured(baseline, new)
    (folder / "saved").write_bytes(b"".join(changeset.packed()))
    assert Changeset.load(folder / "saved") == assemble(baseline, parts(baseline, changeset)) == changeset
    if changeset.paths:
        apply(baseline, changeset)
    assert contents(baseline.root) == new
    with pytest.raises(AlreadyApplied):
        apply(baseline, changeset)


def test_altered_files_and_unsafe_paths_are_refused(tmp_path):
    index, _ = change({"a": "1"}).packed()
    for content in (b"2", b"", b"11"):
        (tmp_path / "saved").write_bytes(index + content)
        with pytest.raises(RecordError, match="altered"):
            Changeset.load(tmp_path / "saved")
    for path in ("../a", "/a", "a/.GIT/config"):
        with pytest.raises(ValueError, match="plain path"):
            change({path: ""})


def test_crlf_files_apply_where_git_converts_line_endings(tmp_path):
    root = committed(write(tmp_path / "project", {".gitattributes": "* text=auto", "a": "1\r\n2\r\n"}))
    git(root, "apply", stdin=patch(snapshot(tmp_path), change({"a": "1\r\n3\r\n"})))
    assert (root / "a").read_bytes() == b"1\r\n3\r\n"


def test_a_large_file_gets_small_hunks(tmp_path):
    old = "".join(f"{n}\n" for n in range(5000))
    baseline = snapshot(tmp_path, {"a": old})
    changeset = change({"a": old.replace("\n7\n", "\n").replace("\n4990\n", "\n4990\nx\ny\n")})
    assert [part.label for part in parts(baseline, changeset)] == ["a:8", "a:4992"]
    assert (describe(baseline, changeset).added, describe(baseline, changeset).removed) == (2, 1)
    assert "@@ -5,7 +5,6 @@\n 4\n 5\n 6\n-7\n" in diff(baseline, Changeset(), changeset)
    git(baseline.root, "apply", stdin=patch(baseline, changeset))
    assert contents(baseline.root) == changeset.files


@pytest.mark.parametrize(
    ("ours", "theirs", "result"),
    [
        ("Abcd", "abcD", "AbcD"),
        ("Abcd", "aBcd", "ABcd"),
        ("ABcd", "aBCd", "ABCd"),
        ("xabcd", "abd", "xabd"),
        ("Abcd", "Xbcd", None),
        ("axbcd", "aybcd", None),
        ("Axbcd", "axBcd", None),
    ],
)
def test_changes_to_different_lines_merge(tmp_path, ours, theirs, result):
    def version(letters):
        return letters and change({"f": "\n".join(letters) + "\n"})

    baseline = snapshot(tmp_path, version("abcd").files)
    assert merge(baseline, Changeset(), version(ours), version(theirs)) == version(result)


def test_whole_files_merge_unless_they_collide(tmp_path):
    baseline, none = snapshot(tmp_path, {"a": "1", "b": "1"}), Changeset()
    assert merge(baseline, none, change({"a": "2"}), change(deleted=["b"])) == change({"a": "2"}, ["b"])
    assert merge(baseline, change({"a": "2"}), none, change({"a": "2"})) == none
    assert merge(baseline, none, change({"a": "2"}), change(deleted=["a"])) is None
    assert merge(baseline, none, change({"c": ""}), change({"c/d": ""})) is None


def test_apply_keeps_what_the_user_did_meanwhile(tmp_path):
    baseline = snapshot(tmp_path, {"a": "1\n2\n3\n"})
    (baseline.root / "a").write_text("1\n2\nmine\n")
    (baseline.root / "a").chmod(0o600)
    apply(baseline, change({"a": "best\n2\n3\n"}))
    assert (baseline.root / "a").read_text() == "best\n2\nmine\n"
    assert (baseline.root / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "meanwhile", [{"a": "mine"}, {"d/new": "mine"}, {"d": link("../out")}, {"d/new/x": ""}]
)
def test_apply_changes_nothing_on_a_conflict(tmp_path, meanwhile):
    baseline = snapshot(tmp_path, {"a": "1"})
    (tmp_path / "out").mkdir()
    write(baseline.root, meanwhile)
    before = contents(tmp_path)
    with pytest.raises(UsageError, match="conflicts"):
        apply(baseline, change({"a": "2", "d/new": "2"}))
    assert contents(tmp_path) == before


def test_a_branch_gets_the_change_alone_and_the_checkout_stays(tmp_path):
    top = committed(write(tmp_path / "top", {"project/a": "1\n2\n3\n", "project/b": "", "other": ""}))
    baseline = snapshot(top, {"a": "1\n2\ndirty\n"})
    before = contents(baseline.root), (top / ".git/index").read_bytes()
    changeset = change({"a": "best\n2\ndirty\n", "d/c": "new"}, ["b"])
    apply(baseline, changeset, branch="faster", message="Go faster")
    assert (contents(baseline.root), (top / ".git/index").read_bytes()) == before
    assert git(top, "show", "faster:project/a") == "best\n2\n3\n"
    assert git(top, "ls-tree", "-r", "--name-only", "faster").split() == ["other", "project/a", "project/d/c"]
    with pytest.raises(UsageError, match="exists already"):
        apply(baseline, changeset, branch="faster")
    with pytest.raises(UsageError, match="uncommitted"):
        apply(baseline, change({"a": "1\n2\nbest\n"}), branch="next")
