"""Which files a candidate may change."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property

from hillclimb.workspace import lines
from hillclimb.workspace.baseline import Baseline
from hillclimb.workspace.changeset import Changeset, File
from hillclimb.workspace.patterns import Patterns
from hillclimb.workspace.symlinks import unsafe_link

_KINDS = {
    "a test": """
        test/ tests/ __tests__/ __snapshots__/ __mocks__/ spec/ testdata/ conftest.py test.py tests.py
        test_*.* *_test.* *_tests.* *.test.* *.spec.* *_spec.rb *Test.java *Tests.java *Test.kt *Tests.cs
        tests.rs test.js
    """,
    "a lockfile": "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml npm-shrinkwrap.json go.sum pylock*.toml",
    "a manifest": """
        pyproject.toml setup.py setup.cfg requirements*.txt constraints*.txt Pipfile environment.yml
        package.json pnpm-workspace.yaml tsconfig*.json Cargo.toml rust-toolchain* go.mod go.work Gemfile
        *.gemspec pom.xml build.gradle* settings.gradle* *.csproj composer.json mix.exs Package.swift
        CMakeLists.txt meson.build Makefile makefile GNUmakefile justfile Dockerfile .gitattributes
        .gitmodules
    """,
    "a CI file": """
        .github/ .gitlab-ci.yml .gitlab/ .circleci/ .buildkite/ .ci/ .travis.yml Jenkinsfile
        azure-pipelines.yml .pre-commit-config.yaml .husky/
    """,
    "the problem's settings": "hillclimb.toml",
    "able to take over the commands that measure": """
        sitecustomize* usercustomize* *.pth *.dist-info/ *.egg-info/ *.pyc pyvenv.cfg pytest.ini .pytest.ini
        pytest.toml .pytest.toml tox.ini noxfile.py .python-version uv.toml .npmrc .yarnrc* .mocharc*
        jest.config.* vitest.config.* .cargo/ .envrc
    """,
}
_NAMED = "named in a command that measures or guards"
_SHADOW = "named like a module that the commands import"
_START, _END = b"EVOLVE-BLOCK-START", b"EVOLVE-BLOCK-END"


class Scope:
    """The files that `patterns` cover, less the protected ones.

    `commands` are the lines that time, measure and guard. No pattern can unlock what `frozen` matches.
    """

    def __init__(
        self,
        baseline: Baseline,
        patterns: Iterable[str],
        *,
        commands: Iterable[str] = (),
        frozen: Iterable[str] = (),
    ) -> None:
        self.baseline = baseline
        self.patterns = tuple(patterns)
        self._covered = Patterns(self.patterns)
        self._frozen = Patterns(frozen)
        self._named = {path for command in commands for path in _named_in(command, baseline)}
        self._script_folders = {"", *(posixpath.dirname(path) for path in self._named)}
        self._kinds = {kind: Patterns(names.split()) for kind, names in _KINDS.items()}
        # One expression first, since most of a large project's files are of no protected kind.
        self._any_kind = _any_name(" ".join(_KINDS.values()).split())

    @cached_property
    def _covered_files(self) -> dict[str, bool]:
        return {path: self.is_protected(path) for path in self.baseline.paths if self._covered.match(path)}

    @cached_property
    def files(self) -> tuple[str, ...]:
        """The baseline's files that may change."""
        return tuple(path for path, protected in self._covered_files.items() if not protected)

    @cached_property
    def protected(self) -> tuple[str, ...]:
        """The files that a pattern covers but protection holds."""
        return tuple(path for path, protected in self._covered_files.items() if protected)

    def allows(self, path: str) -> bool:
        if path in self._covered_files:
            return not self._covered_files[path]
        return self._covered.match(path) and not self.is_protected(path)

    def is_protected(self, path: str) -> bool:
        return self._protection(path) is not None

    def violation(self, changeset: Changeset) -> str | None:
        """Why this changeset is not allowed, if it is not."""
        for path in changeset.paths:
            if not self.allows(path):
                return self._refusal(path, deleted=path in changeset.deleted)
            fixed = _outside_blocks(self.baseline.read(path))
            if fixed and fixed != _outside_blocks(changeset.files.get(path)):
                return f"The change touches {path} outside its EVOLVE-BLOCK-START and EVOLVE-BLOCK-END lines."
        return unsafe_link(self.baseline, changeset)

    def _refusal(self, path: str, *, deleted: bool) -> str:
        known = path in self.baseline.manifest.files and not self.baseline.is_private(path)
        verb = "deletes" if deleted else "edits" if known else "adds"
        if kind := self._protection(path):
            return f"The change {verb} {path}, which is protected because it is {kind}."
        return f"The change {verb} {path}, which is outside the scope ({', '.join(self.patterns)})."

    def _protection(self, path: str) -> str | None:
        if self._frozen.match(path) or self.baseline.is_private(path):
            return "private to the measure"
        if self.baseline.shared and self.baseline.is_shared(path):
            return "in a shared folder"
        kinds = [_NAMED] * (path in self._named) + [_SHADOW] * self._shadows_a_module(path)
        if self._any_kind.search(f"/{path}"):
            kinds += [kind for kind, names in self._kinds.items() if names.match(path)]
        return next((kind for kind in kinds if not self._is_lifted(path, kind)), None)

    def _shadows_a_module(self, path: str) -> bool:
        """Python looks beside a script before it looks in its own library."""
        if path in self.baseline.manifest.files or not path.endswith((".py", ".so")):
            return False
        folder, name = posixpath.split(path.removesuffix("/__init__.py"))
        module = name.partition(".")[0]
        if posixpath.join(folder, f"{module}.py") in self._named:
            return True
        return folder in self._script_folders and (module in sys.stdlib_module_names or module == "pytest")

    def _is_lifted(self, path: str, kind: str) -> bool:
        """Whether an entry spells out this path, or can match nothing but files of its kind."""
        for entry in self.patterns:
            if entry.startswith("!") or not Patterns([entry]).match(path):
                continue
            spelled = entry.removeprefix("./").strip("/")
            if spelled.removeprefix("**/") in (path, posixpath.basename(path)):
                return True
            sample = re.sub(r"\*+|\?|\[.*?\]", "x", spelled)
            if kind in self._kinds and any(
                self._kinds[kind].match(sample, folder) for folder in (False, True)
            ):
                return True
        return False


def _any_name(patterns: Iterable[str]) -> re.Pattern[str]:
    names = (re.escape(pattern.rstrip("/")).replace(r"\*", "[^/]*") for pattern in patterns)
    return re.compile(f"/(?:{'|'.join(names)})(?:/|$)")


def _named_in(command: str, baseline: Baseline) -> Iterator[str]:
    """The baseline's files that a shell line names, and every place where it may look for a `-m` module."""
    command = command.replace(f"{baseline.root}/", "")
    command = re.sub(r"\$\{?PWD\}?\"?/|\$\(pwd\)\"?/", "", command).replace("\\ ", "\0")
    quoted = re.findall(r"\"([^\"]*)\"|'([^']*)'", command)
    bare = re.findall(r"[^\s\"'`;&|<>()=:,]+", command)
    words = [word.replace("\0", " ") for word in [*bare, *map("".join, quoted)]]
    folders = ["", *re.findall(r"(?:\bcd\s|\s-C\s|PYTHONPATH=)\s*[\"']?([^\s\"';&|):]+)", command)]
    for folder in folders:
        paths = (posixpath.normpath(posixpath.join(folder, word)) for word in words)
        yield from (path for path in paths if path in baseline.manifest.files)
        for module in re.findall(r"\s-[A-Za-z]*m\s*([A-Za-z_][\w.]*)", command):
            for top in (folder, posixpath.join(folder, "src")):
                stem = posixpath.normpath(posixpath.join(top, *module.split(".")))
                yield from (f"{stem}.py", f"{stem}/__main__.py")


def _outside_blocks(file: File | None) -> list[bytes] | None:
    """The lines that may not change, markers included. None if the file has no block."""
    if not file or _START not in file.content or _END not in file.content:
        return None
    fixed = []
    inside = closed = False
    for line in lines.split(file.content.rstrip()):
        if inside and _END in line and _START not in line:
            inside, closed = False, True
        if not inside:
            fixed.append(line)
        inside = inside or (_START in line and _END not in line)
    return fixed if closed else None
