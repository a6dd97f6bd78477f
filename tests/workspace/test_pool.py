import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hillclimb.workspace import Changeset, Scope, TooLarge, Workspace
from tests.support.toys import git
from tests.support.trees import change, contents, link, pool_of, snapshot, trees, write


def sh(folder, line):
    return subprocess.run(line, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


MESSES = [
    "true",
    "rm -rf ./* .git",
    "mkdir -p x/y ../t/tmp/z; touch x/y/z; chmod 000 x/y x ../t/tmp",
    'for name in *; do rm -rf -- "$name"; ln -s "$OUTSIDE" "./$name"; done',
    'cd ..; rm -rf w t; ln -s "$OUTSIDE" w; ln -s "$OUTSIDE" t',
    "git add -A; git commit -qm mine --allow-empty; git config alias.x y; mkfifo .git/pipe",
    "find . -type f -exec chmod 500 {} +",
]


@given(trees, st.lists(st.tuples(trees, st.sampled_from(MESSES)), min_size=2, max_size=3))
def test_a_lease_holds_the_candidate_and_nothing_from_before(tmp_path_factory, start, rounds):
    folder = tmp_path_factory.mktemp("reset")
    outside = write(folder / "outside", {"a": "mine"})
    pool = pool_of(snapshot(folder, start))
    with pool.lease(Changeset()) as workspace:
        dot_git = contents(workspace.path / ".git")
    for files, mess in rounds:
        changeset = change({p: f for p, f in files.items() if start.get(p) != f}, start.keys() - files.keys())
        with pool.lease(changeset) as workspace:
            assert contents(workspace.path) == files
            assert contents(workspace.path / ".git") == dot_git
            assert list(workspace.scratch.rglob("*")) == [workspace.scratch / "tmp"]
            assert workspace.changes() == changeset
            sh(workspace.path, f"OUTSIDE={outside}; {mess}")
            workspace.restore(changeset)
            assert contents(workspace.path).items() >= files.items()
    assert contents(outside) == change({"a": "mine"}).files


def test_a_rewrite_that_keeps_size_and_mtime_is_seen_and_undone(tmp_path):
    pool = pool_of(snapshot(tmp_path, {"a": "1"}))
    for _ in range(100):
        with pool.lease(Changeset()) as workspace:
            path = workspace.path / "a"
            before = path.stat()
            assert path.read_text() == "1"
            path.write_text("2")
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            assert workspace.changes() == change({"a": "2"})


def test_folders_nested_without_end_are_refused_and_removed(tmp_path):
    pool = pool_of(snapshot(tmp_path, {"a": "1"}))
    with pool.lease(Changeset()) as workspace:
        sh(workspace.path, "mkdir -p " + "deep/" * 1100)
        with pytest.raises(TooLarge):
            workspace.changes()
    assert not (pool.acquire(Changeset()).path / "deep").exists()


def test_git_shows_the_baseline_alone_and_paths_have_one_length(tmp_path):
    files = {".gitattributes": "* text=auto", "a": "1", "crlf": "x\r\n", "node_modules/m/i.js": ""}
    pool = pool_of(snapshot(tmp_path, files))
    workspaces = [pool.acquire(change({"a": "2"})) for _ in range(17)]
    assert git(workspaces[0].path, "status", "-s") == " M a\n"
    assert git(workspaces[0].path, "log", "--format=%s") == "Baseline\n"
    assert len({len(str(path)) for each in workspaces for path in (each.path, each.scratch)}) == 1
    pool.close()
    assert not pool.folder.exists()


def test_the_baseline_s_rules_decide_what_is_captured(tmp_path):
    baseline = snapshot(tmp_path, {".gitignore": "*.log\nkey", ".venv/bin/x": ""}, private=["key"])
    with pool_of(baseline).lease(Changeset()) as workspace:
        counted = {".gitignore": "*.py", "new.py": "", "key": ""}
        write(
            workspace.path, counted | dict.fromkeys(["a.log", "__pycache__/a", ".venv/y", "v/pyvenv.cfg"], "")
        )
        assert workspace.changes() == Workspace(baseline, workspace.path).changes() == change(counted)
        assert "private" in Scope(baseline, ["**", "key"]).violation(workspace.changes())
        os.truncate(workspace.path / "new.py", 2**30)
        with pytest.raises(TooLarge, match="100 MB"):
            workspace.changes()


def test_dependencies_are_linked_and_links_back_lead_to_the_candidate(tmp_path):
    files = dict.fromkeys(
        ["node_modules/dep/i.js", "node_modules/.cache/c", "s/env/pyvenv.cfg", "lib/i.js"], ""
    )
    baseline = snapshot(tmp_path, files | {"node_modules/@my/lib": link("../../lib")})
    assert (baseline.paths, baseline.shared) == (("lib/i.js",), ("node_modules", "s/env"))
    with pool_of(baseline, shared_root=tmp_path / "absent").lease(change({"lib/i.js": "new"})) as workspace:
        modules = workspace.path / "node_modules"
        assert (modules / "dep").readlink() == tmp_path / "absent/node_modules/dep"
        assert (modules / "@my/lib/i.js").read_text() == "new"
        assert not os.path.lexists(modules / ".cache")


def test_make_rebuilds_only_what_changed_and_never_keeps_another_candidate_s_build(tmp_path):
    rules = "all: out/a out/b\nout/%: %\n\t@mkdir -p out; cp $< $@; echo $<\n"
    pool = pool_of(snapshot(tmp_path, {"Makefile": rules, "a": "1", "b": "1"}, cache=["out"]))
    with pool.lease(Changeset()) as workspace:
        sh(workspace.path, "make -s")
        pool.keep_build(workspace)
    for files, output in [({"a": "2"}, "a\n21"), ({"b": "3"}, "b\n13"), ({}, "11")]:
        with pool.lease(change(files)) as workspace:
            assert sh(workspace.path, "make -s; cat out/a out/b") == output
            assert workspace.changes() == change(files)


def test_a_heap_of_files_is_removed_without_following_its_links(tmp_path):
    outside = write(tmp_path / "outside", {"a": "mine"})
    pool = pool_of(snapshot(tmp_path, {"a": "1"}))
    with pool.lease(Changeset()) as workspace:
        sh(workspace.path, f"mkdir heap; cd heap; seq 2500 | xargs touch; ln -s {outside} way")
    assert not (pool.acquire(Changeset()).path / "heap").exists()
    assert (outside / "a").read_text() == "mine"


def test_a_folder_gets_its_mode_back(tmp_path):
    pool = pool_of(snapshot(tmp_path, {"a/b": "1"}))
    for _ in range(3):
        with pool.lease(Changeset()) as workspace:
            assert (workspace.path / "a").stat().st_mode & 0o777 == 0o755
            (workspace.path / "a").chmod(0o777)
            assert workspace.changes(final=True) == Changeset()
