"""Hands a search to an engine in a process of its own."""

import os
import subprocess
import sys
import time

from hillclimb.api.result import Result
from hillclimb.api.search import Search
from hillclimb.errors import HillclimbError, UsageError
from hillclimb.problem.load import STORE_URL_VARIABLE

_POLL_SECONDS = 0.02


def detach(search: Search) -> Result:
    """Returns once the new engine holds the search. That engine outlives this process."""
    result, url = search.result, search.settings.store.url
    search.close()
    if result.meta.in_process:
        raise UsageError(
            f"The {result.meta.in_process[0]} is a Python object, so the search cannot be detached."
        )
    log = result.folder.path / "engine.log"
    with log.open("ab") as output:
        engine = subprocess.Popen(
            [sys.executable, "-P", "-m", "hillclimb", "resume", result.id],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, STORE_URL_VARIABLE: url} if url else None,
            start_new_session=True,
        )
    while True:
        ended = engine.poll() is not None
        record = result.store.search(result.id)
        if record and record.status and record.status.pid == engine.pid:
            return Result(result.store, record)
        if ended:
            raise HillclimbError(
                f"The engine did not start: {log.read_text(errors='replace')[-1000:].strip()}"
            )
        time.sleep(_POLL_SECONDS)
