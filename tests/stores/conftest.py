import pytest

from tests.support.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def url(request, name):
    """For the store called `name`."""
    return request.getfixturevalue("postgres").new_database() if name == "postgresql" else None
