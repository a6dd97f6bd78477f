import os

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

KEPT_VARIABLES = (
    "PATH",
    "LANG",
    "TERM",
    "CI",
    "PIP_",
    "SSL_",
    "PYENV_",
    "PYTEST_",
    "OPENBLAS_",
    "RUST",
    "CARGO_",
)


@pytest.fixture(autouse=True)
def clean_environment(tmp_path_factory, monkeypatch):
    """No test sees the machine's credentials, settings or records."""
    real_home = os.path.expanduser("~")  # noqa: PTH111
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", f"{real_home}/.rustup"))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("HILLCLIMB_DIR", str(tmp_path_factory.mktemp("data")))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
