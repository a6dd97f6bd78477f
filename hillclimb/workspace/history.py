"""The git history that an agent sees: one commit of the baseline's public files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from hillclimb.workspace import disk, git
from hillclimb.workspace.changeset import SYMLINK, File
from hillclimb.workspace.patterns import LITTER, literal

_HEAD = b"ref: refs/heads/main\n"
_COMMIT = b"commit refs/heads/main\ncommitter hillclimb <> 946684800 +0000\ndata 9\nBaseline\n"
_CONFIG = b"""\
[core]
\trepositoryformatversion = 0
\tfilemode = true
[user]
\tname = hillclimb
\temail = hillclimb@localhost
[gc]
\tauto = 0
"""
# The commit holds the files' exact bytes, so no conversion may make them look changed.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"


def record(repository: Path, tree: Path, paths: Iterable[str]) -> None:
    """Commit `paths` of `tree` to a new bare repository."""
    for name in ("objects", "refs"):
        (repository / name).mkdir(parents=True)
    (repository / "HEAD").write_bytes(_HEAD)
    env = {**git.NO_USER_CONFIG, "GIT_DIR": str(repository)}
    # Compression would be most of a snapshot's time.
    options = ("-c", "pack.compression=0", "-c", "fastimport.unpackLimit=0", "-c", "core.bigFileThreshold=1m")
    with git.start(repository, *options, "fast-import", "--quiet", "--depth=0", env=env) as process:
        assert process.stdin
        with suppress(BrokenPipeError):  # `finish` then reports git's own complaint.
            process.stdin.write(_COMMIT)
            for path in paths:
                _send(process.stdin, path, f"{tree}/{path}")
        git.finish(process)
    git.run(repository, "-c", "core.protectNTFS=false", "read-tree", "main", env=env)


def _send(stream: IO[bytes], path: str, source: str) -> None:
    status = os.lstat(source)
    mode = disk.git_mode(status)
    stream.write(b"M %o inline %b\ndata %d\n" % (mode or 0, git.quoted(path), status.st_size))
    if mode == SYMLINK:
        stream.write(os.readlink(os.fsencode(source)))
    else:
        stream.writelines(disk.chunks(source))


def dot_git(repository: Path, shared: Iterable[str]) -> dict[str, File]:
    """A workspace's own small `.git`, which borrows the objects of `repository`."""
    contents = {
        "HEAD": _HEAD,
        "config": _CONFIG,
        "index": (repository / "index").read_bytes(),
        "refs/heads/main": (repository / "refs/heads/main").read_bytes(),
        "objects/info/alternates": os.fsencode(repository / "objects") + b"\n",
        "info/attributes": _ATTRIBUTES,
        "info/exclude": os.fsencode("\n".join([*LITTER, *map(literal, shared), ""])),
    }
    return {f".git/{name}": File(content) for name, content in contents.items()}
