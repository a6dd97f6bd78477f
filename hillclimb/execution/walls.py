"""What a sandboxed process may read and write, in terms that every backend can follow."""

import os
import pwd
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from hillclimb.execution.warden.job import HIDDEN, READ, WRITE, Job
from hillclimb.model.calls import SandboxSettings

SHARED_MOUNT = Path("/run/hillclimb/shared")
REDIRECT = Path(__file__).resolve().parent / "redirect"

CREDENTIALS = {
    ("HOME", ""): """
        .ssh .gnupg .aws .azure .oci .kube .docker .netrc .npmrc .yarnrc.yml .pypirc .git-credentials .pgpass
        .my.cnf .s3cfg .boto .vault-token .kaggle .password-store .gem/credentials .m2/settings.xml
        .gradle/gradle.properties .terraform.d/credentials.tfrc.json .huggingface .claude .claude.json
        .claude.json.backup .codex .pi .gemini .mozilla .Xauthority .bash_history .zsh_history
        Library/Keychains Library/Cookies""",
    ("XDG_CONFIG_HOME", ".config"): """
        gcloud gh hub glab-cli git/credentials github-copilot containers/auth.json rclone op sops
        pypoetry/auth.toml claude anthropic opencode google-chrome chromium""",
    ("XDG_DATA_HOME", ".local/share"): "keyrings kwalletd python_keyring uv/credentials opencode",
    ("XDG_CACHE_HOME", ".cache"): "huggingface/token huggingface/stored_tokens",
    ("HF_HOME", ".cache/huggingface"): "token stored_tokens",
    ("CARGO_HOME", ".cargo"): "credentials credentials.toml",
}
"""Credential stores, below the folder that a variable names and below its usual place in the home folder."""
CREDENTIAL_VARIABLES = """
    CLAUDE_CONFIG_DIR CODEX_HOME PI_CODING_AGENT_DIR GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG CLOUDSDK_CONFIG
    AZURE_CONFIG_DIR KUBECONFIG NETRC NPM_CONFIG_USERCONFIG HF_TOKEN_PATH AWS_SHARED_CREDENTIALS_FILE
    GOOGLE_APPLICATION_CREDENTIALS PGPASSFILE XAUTHORITY""".split()  # noqa: SIM905
"""Each names a credential store, which stays readable only for a command that is passed the variable."""
PLAIN_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
GPU_DEVICES = ("nvidia*", "dri", "kfd", "dxg", "accel*")
PROGRAMS_AMONG_CREDENTIALS = (".claude/local", ".codex/packages", ".docker/cli-plugins")
NEEDED_IN_RUN = ("/etc/resolv.conf", "/run/media", "/run/udev", "/run/nvidia")


@cache
def gpus() -> list[str]:
    return [str(device) for pattern in GPU_DEVICES for device in Path("/dev").glob(pattern)]


def shared_root(backend: str, project: Path) -> Path:
    """A process finds each of the project's `shared` paths at `shared_root / relative`."""
    return SHARED_MOUNT if backend == "bubblewrap" else project


def seen_at(sandbox: SandboxSettings, workdir: Path) -> Path:
    """The path at which a process sees its working folder."""
    return sandbox.project if sandbox.backend == "bubblewrap" and sandbox.project else workdir


def within(path: str, *folders: str) -> bool:
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


def real(path: str | Path) -> str:
    """`os.path.realpath`, but several times faster where the kernel can say."""
    if sys.platform == "linux":
        with suppress(OSError):
            handle = os.open(path, os.O_PATH)
            try:
                return os.readlink(f"/proc/self/fd/{handle}")  # noqa: PTH115
            finally:
                os.close(handle)
    return os.path.realpath(path)


def access_to(path: str, rules: dict[str, str]) -> str:
    while path and path not in rules:
        path = path.rpartition("/")[0]
    return rules.get(path, READ)


def walls(job: Job, sandbox: SandboxSettings) -> dict[str, str]:
    """The access to each real path and all below it. The deepest rule wins, and the rest is read-only."""
    stores = _existing(_credentials(job))
    project = (sandbox.project, *_git_data(sandbox.project)) if sandbox.project else ()
    private = [real(path) for path in (*sandbox.hidden, *project)]
    rules = dict.fromkeys([*_existing(["/run"]), *stores, *private], HIDDEN)
    for path in _existing([*NEEDED_IN_RUN, *_programs(job, stores)]):
        if path not in rules and access_to(path, rules) == HIDDEN and not within(path, *private):
            rules[path] = READ
    if sandbox.project:
        shared = _existing(f"{sandbox.project}/{relative}" for relative in sandbox.shared)
        rules |= {path: READ for path in shared if path not in private}
    own = [job.cwd, *([str(sandbox.scratch)] if sandbox.scratch else [])]
    for paths, access in ((sandbox.readable, READ), (sandbox.writable, WRITE)):
        rules |= dict.fromkeys(_granted(paths, own, sandbox.hidden), access)
    return rules | dict.fromkeys(map(real, own), WRITE)


def _granted(paths: Iterable[Path], own: list[str], hidden: tuple[Path, ...]) -> Iterator[str]:
    """Leaves out a path that an earlier command could have swapped for a link to somewhere else."""
    for path in paths:
        planted = path.is_symlink() and within(str(path.parent), *map(str, hidden))
        if not planted and not within(str(path), *own):
            yield from _existing([str(path)])


def _existing(paths: Iterable[str]) -> list[str]:
    return [real(path) for path in paths if os.access(path, os.F_OK)]


def homes() -> set[str]:
    return {home for home in (os.environ.get("HOME"), _account_home(os.getuid())) if home}


@lru_cache
def _account_home(uid: int) -> str | None:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_dir
    return None


def _credentials(job: Job) -> Iterator[str]:
    folders = homes()
    for (variable, usual), names in CREDENTIALS.items():
        for folder in {os.environ.get(variable), *(f"{home}/{usual}".rstrip("/") for home in folders)}:
            if folder:
                yield from (f"{folder}/{name}" for name in names.split())
    for variable in CREDENTIAL_VARIABLES:
        if (value := os.environ.get(variable)) and job.env.get(variable) != value:
            yield from (
                path for path in value.split(os.pathsep) if path != os.devnull and path not in folders
            )


def _programs(job: Job, stores: list[str]) -> Iterator[str]:
    """Programs that are installed inside a credential store, with the packages around them."""
    yield from (f"{home}/{folder}" for home in homes() for folder in PROGRAMS_AMONG_CREDENTIALS)
    inside = tuple(f"{store}/" for store in stores)
    for path in program_paths(job.env.get("PATH", ""), job.argv[0]):
        if path.startswith(inside):
            yield "".join(path.partition("/node_modules/")[:2])


@lru_cache
def program_paths(search_path: str, program: str) -> list[str]:
    """Where the folders on PATH, the program, and the Pythons that may run it really are."""
    folders = [folder for folder in search_path.split(os.pathsep) if folder.startswith("/")]
    programs = [str(Path(folder, name)) for folder in ["/", *folders] for name in (program, "python3")]
    return _existing([*folders, *programs, sys.executable, sys.prefix, sys.base_prefix])


def _git_data(project: Path) -> Iterator[Path]:
    """The history of the repository around the project, also where that is a worktree or a submodule."""
    for git in map(Path, _existing(f"{folder}/.git" for folder in (project, *project.parents))):
        if git.is_file():
            git = git.parent / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        yield git.parents[1] if git.parent.name == "worktrees" else git
