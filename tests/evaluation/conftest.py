from tests.support.bench import bench  # noqa: F401
