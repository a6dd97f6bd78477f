import pytest

from tests.support.dask import running_cluster


@pytest.fixture
def cluster(tmp_path_factory):
    """With no workers yet."""
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two workers that pass for two machines. Leave them alive."""
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add(*({"HILLCLIMB_MACHINE": name, "OWN_TOKEN": f"token-of-{name}"} for name in "ab"))
        yield cluster
