"""Runs a search's jobs on Dask workers, which need share no disk with the engine.

`crew` chooses a worker for each job, `post` is the engine's line to one worker, and `station` is what
answers there. `local` is the cluster that `executor = "dask"` starts.
"""

from importlib.util import find_spec

from hillclimb.errors import UsageError


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise UsageError(
            "`search.executor` needs the extra `dask`. Install it: pip install 'distributed>=2024.8'"
        )
