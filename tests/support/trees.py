"""Small projects on disk, for the tests of the workspace package."""

import os
from pathlib import Path

from hypothesis import strategies as st

from hillclimb.workspace import Baseline, Changeset, File, Pool
from hillclimb.workspace.changeset import EXECUTABLE, REGULAR, SYMLINK, folders_of


def as_file(value):
    return File(value.encode()) if isinstance(value, str) else value


def link(target):
    return File(target.encode(), SYMLINK)


def change(files=(), deleted=()):
    return Changeset({path: as_file(value) for path, value in dict(files).items()}, deleted)


def write(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for path, value in files.items():
        file, target = as_file(value), root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if file.is_link:
            target.symlink_to(os.fsdecode(file.content))
        else:
            target.write_bytes(file.content)
            target.chmod(file.mode & 0o777)
    return root


def contents(root, with_git=False):
    found = {}
    for path in root.rglob("*"):
        name = path.relative_to(root)
        if ".git" in name.parts and not with_git:
            continue
        if path.is_symlink():
            found[str(name)] = link(str(path.readlink()))
        elif path.is_file():
            found[str(name)] = File(path.read_bytes(), EXECUTABLE if path.stat().st_mode & 0o100 else REGULAR)
    return found


def snapshot(folder: Path, files=(), **options):
    """A baseline of `folder/project`, after writing these files there."""
    return Baseline.take(write(folder / "project", dict(files)), folder / "baseline", **options)


def pool_of(baseline, **options):
    return Pool(baseline, baseline.folder.with_name("pool"), **{"shared_root": baseline.root, **options})


_NAMES = st.sampled_from(["a", "b.py", "c d", 'q"\\', "é", "-x", "t\tn\n", "[z]", " "])
_PIECES = [b"a\n", b"b\n", b"c\r\n", b"\n", b"d \n", b"-- e\n", b"\xff\r", b"\\ f", b"g\n" * 8]
_TEXT = st.lists(st.sampled_from(_PIECES), max_size=12).map(b"".join)
_FILES = st.one_of(
    st.builds(File, _TEXT),
    st.builds(File, _TEXT | st.binary(max_size=120), st.sampled_from([REGULAR, EXECUTABLE])),
    st.sampled_from(["nowhere", "no where"]).map(link),
)
trees = st.dictionaries(st.lists(_NAMES, min_size=1, max_size=2).map("/".join), _FILES, max_size=7).map(
    lambda files: {path: file for path, file in files.items() if path not in folders_of(files)}
)
