"""Hands a search to an engine in a process of its own."""

import os
import subprocess
import sys
import time

from hillclimb.api.result import Result
from hillclimb.api.search import Search
from hillclimb.engine.session import erase
from hillclimb.errors import HillclimbError, UsageError
from hillclimb.problem.load import STORE_URL_VARIABLE

PREFLIGHT_WAIT_SECONDS = 30
_POLL_SECONDS = 0.1


def detach(search: Search) -> Result:
    """Waits a while for the baseline's measurement, so that a broken problem is reported here."""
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
    deadline = time.monotonic() + PREFLIGHT_WAIT_SECONDS
    while True:
        ended = engine.poll() is not None
        record = result.store.search(result.id)
        if record and record.status and record.status.pid == engine.pid:
            handed_over = Result(result.store, record)
            state = handed_over.state
            if state.calibration or (not ended and time.monotonic() > deadline):
                return handed_over
            if ended and state.ended and not state.spent.calls:
                erase(result.store, result.id)
                raise UsageError(state.ended.message)
        if ended:
            raise HillclimbError(
                f"The engine did not start: {log.read_text(errors='replace')[-1000:].strip()}"
            )
        time.sleep(_POLL_SECONDS)
