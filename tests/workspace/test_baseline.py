import os
import shutil

import pytest

from hillclimb.errors import UsageError
from hillclimb.workspace import Baseline, Changeset
from tests.support.toys import committed, git
from tests.support.trees import change, contents, link, pool_of, snapshot, write


def test_a_dirty_checkout_is_taken_whole_and_left_as_it_was(tmp_path):
    root = committed(write(tmp_path / "project", {"a.py": "1", "gone": "", "kept.log": "", "same": "s"}))
    write(
        root, {"a.py": "2", "same": "s", "new": "", ".gitignore": "*.log\ndist/", "x.log": "", "dist/y": ""}
    )
    write(root, {"__pycache__/a.pyc": "", "\udcff": ""})
    (root / "gone").unlink()
    os.mkfifo(root / "pipe")
    git(root, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    before = contents(root, with_git=True)
    baseline = snapshot(tmp_path)
    assert baseline.paths == (".gitignore", "a.py", "kept.log", "new", "same", "\udcff")
    assert baseline.read("a.py").content == b"2"
    assert baseline.ignored == ("dist", "x.log")
    assert root / ".git" in baseline.git_dirs
    assert contents(root, with_git=True) == before
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("outer", [None, "project/\n*.py\n"])
def test_gitignore_holds_with_no_repository_or_one_that_ignores_the_project(tmp_path, outer):
    if outer:
        committed(write(tmp_path, {".gitignore": outer}))
    files = {
        ".gitignore": ".env\n*.o",
        ".env": "",
        "a.py": "",
        "s/.gitignore": "!k.o",
        "s/k.o": "",
        "s/l.o": "",
    }
    assert snapshot(tmp_path, files).paths == (".gitignore", "a.py", "s/.gitignore", "s/k.o")


def test_a_subfolder_obeys_the_rules_above_it(tmp_path):
    committed(write(tmp_path, {".gitignore": "/project/.env", "project/a": "", "project/.env": ""}))
    write(tmp_path, {".git/info/exclude": "notes"})
    assert snapshot(tmp_path, {"notes": ""}).paths == ("a",)


def test_worktrees_and_nested_repositories_give_their_files_but_not_their_history(tmp_path):
    main = committed(write(tmp_path / "main", {"a": ""}))
    git(main, "worktree", "add", "-q", "../project")
    inner = committed(write(tmp_path / "project/lib", {"b.o": ""}))
    baseline = snapshot(tmp_path, {"lib/.gitignore": "*.o", "lib/c.o": ""})
    assert baseline.paths == ("a", "lib/.gitignore", "lib/b.o")
    assert {main / ".git", inner / ".git"} <= set(baseline.git_dirs)


def test_private_files_are_kept_even_if_ignored_and_reach_no_workspace(tmp_path):
    files = {
        ".gitignore": "data/",
        "data/key": "secret",
        "data/open": "",
        "real": "hidden",
        "alias": link("real"),
    }
    baseline = snapshot(tmp_path, files, private=["data/key", "alias"], share=["data"])
    assert baseline.private_paths == ("alias", "data/key", "real")
    assert baseline.shared == ("data/open",)
    with pool_of(baseline).lease(Changeset()) as workspace:
        assert set(contents(workspace.path)) == {".gitignore", "data/open"}
        assert "secret" not in git(workspace.path, "cat-file", "--batch-all-objects", "--batch")
    with pool_of(baseline, private=True).lease(Changeset()) as workspace:
        assert (workspace.path / "data/key").read_text() == "secret"


def test_a_moved_baseline_works_and_shows_what_was_altered(tmp_path):
    taken = snapshot(tmp_path, {"a": "1", "b": "1"})
    baseline = Baseline.open(shutil.move(taken.folder, tmp_path / "moved"))
    assert (baseline.manifest, baseline.altered()) == (taken.manifest, [])
    with pool_of(baseline).lease(change({"a": "2"})) as workspace:
        assert "-1" in git(workspace.path, "diff")
    baseline.path("b").write_text("2")
    assert baseline.altered() == ["b"]


def test_a_project_past_the_limit_is_refused_before_anything_is_copied(tmp_path):
    os.truncate(write(tmp_path / "project", {"data/big": ""}) / "data/big", 5 * 2**30)
    with pytest.raises(UsageError, match="mostly in 'data'"):
        snapshot(tmp_path)
    assert not (tmp_path / "baseline").exists()
