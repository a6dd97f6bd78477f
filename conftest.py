import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from hillclimb.testing.model_server import ModelServer

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

KEPT_VARIABLES = ("PATH", "LANG", "TERM", "CI", "PYENV_", "PYTEST_", "OPENBLAS_", "RUST", "CARGO_")
# Tests that install packages go through the machine's own index and certificates.
INSTALLER_VARIABLES = ("PIP_", "SSL_", "REQUESTS_CA_", "NODE_EXTRA_CA_")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail every test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = (
            "failed",
            f"Skipped, though --no-skips is set: {report.longrepr[-1]}",
        )
    return report


@pytest.fixture(autouse=True)
def clean_environment(tmp_path_factory, monkeypatch):
    """No test sees the machine's credentials, settings or records."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES + INSTALLER_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("HILLCLIMB_DIR", str(tmp_path_factory.mktemp("data")))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


@pytest.fixture
def server(monkeypatch):
    """A scripted model that every CLI is pointed at."""
    with ModelServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server
