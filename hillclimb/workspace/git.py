"""Runs git, without hooks, and writes the few of its formats that we need."""

import hashlib
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from hillclimb.errors import Blocked, UsageError
from hillclimb.workspace import disk
from hillclimb.workspace.changeset import SYMLINK, File

SUBMODULE = 0o160000
NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull, "GIT_CONFIG_COUNT": "0"}
_USER_VARIABLES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_CEILING_", "GIT_EXEC_PATH")
_QUIET = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false")


class GitError(UsageError):
    """Git refused a command."""


def start(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    # Inside a hook, GIT_DIR and its like would point git at some other repository.
    inherited = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith(_USER_VARIABLES)}
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *_QUIET, "-C", str(folder), *arguments]
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env={**inherited, **(env or {})}
        )
    except FileNotFoundError as error:
        raise Blocked("git is not on PATH. Install it and try again.") from error


def finish(process: subprocess.Popen[bytes], stdin: bytes = b"") -> bytes:
    output, complaint = process.communicate(stdin)
    if process.returncode:
        raise GitError(f"git failed: {complaint.decode(errors='replace').strip()}")
    return output


def run(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    return finish(start(folder, *arguments, env=env), stdin)


def ask(folder: Path, *arguments: str) -> str:
    """Git's answer, or nothing if it has none."""
    try:
        return os.fsdecode(run(folder, *arguments)).removesuffix("\n")
    except GitError:
        return ""


@frozen
class Blob:
    """A file in a commit."""

    mode: int
    id: str

    def checked_out(self, root: Path, path: str) -> File:
        """As a checkout would write it, with the repository's line endings and filters."""
        form = ("blob",) if self.mode == SYMLINK else ("--filters", f"--path={prefix_of(root)}{path}")
        return File(run(root, "cat-file", *form, self.id), self.mode)

    def matches(self, path: Path) -> bool:
        file = disk.read(str(path))
        algorithm = "sha1" if len(self.id) == 40 else "sha256"
        return file is not None and self == Blob(file.mode, blob_id(file.content, algorithm))


def prefix_of(root: Path) -> str:
    """The way from the top of the repository to `root`, such as `packages/core/`."""
    return ask(root, "rev-parse", "--show-prefix")


def commit_id(root: Path, ref: str) -> str:
    return ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def blobs(root: Path, commit: str) -> dict[str, Blob]:
    """The files and submodules that a commit has below `root`."""
    listing = os.fsdecode(run(root, "ls-tree", "-r", "-z", commit))
    rows = re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)\0", listing)
    return {path: Blob(int(mode, 8), name) for mode, name, path in rows}


def blob_id(content: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def quoted(path: str) -> bytes:
    """A path as patches and `fast-import` spell it."""
    plain = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], plain)
    return plain if escaped == plain and b" " not in plain else b'"%b"' % escaped
