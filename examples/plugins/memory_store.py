"""A whole store, kept in memory: for searches that need not outlive their process.

Use it with `hillclimb run --set store.backend=memory_store.py:MemoryStore`.
"""

import threading
from collections import defaultdict

from hillclimb.model.records import SearchRecord
from hillclimb.stores.codec import refuse_newer


class MemoryJournal:
    def __init__(self):
        self._lines = []

    def append(self, records):
        self._lines.extend(records)

    def read(self, after=0):
        return self._lines[after:]


class MemoryStore:
    def __init__(self, folder=None, url=None):
        self._runs, self._searches, self._statuses = {}, {}, {}
        self._journals = defaultdict(MemoryJournal)
        self._commands = defaultdict(list)
        self._lock = threading.Lock()

    def record_run(self, meta):
        self._runs[meta.id] = meta

    def record_search(self, meta):
        self._searches[meta.key] = meta

    def runs(self):
        return sorted(self._runs.values(), key=lambda run: run.created)

    def searches(self, problem_key=None, run_id=None):
        return [
            SearchRecord(meta, self.read_status(meta.key))
            for meta in sorted(self._searches.values(), key=lambda meta: meta.created)
            if problem_key in (None, meta.problem_key) and run_id in (None, meta.run_id)
        ]

    def search(self, key):
        if (meta := self._searches.get(key)) is None:
            return None
        refuse_newer(f"Search {key}", meta.format)
        return SearchRecord(meta, self.read_status(key))

    def journal(self, key):
        with self._lock:
            return self._journals[key]

    def write_status(self, key, status):
        self._statuses[key] = status

    def read_status(self, key):
        return self._statuses.get(key)

    def enqueue_command(self, key, cmd):
        with self._lock:
            self._commands[key].append(cmd)

    def drain_commands(self, key):
        with self._lock:
            return self._commands.pop(key, [])

    def clear_stale_stops(self, key):
        with self._lock:
            self._commands[key] = [cmd for cmd in self._commands[key] if cmd.name != "stop"]

    def erase(self, key):
        """Optional: it lets `hillclimb rm` work."""
        for records in (self._searches, self._statuses, self._journals, self._commands):
            records.pop(key, None)

    def close(self):
        pass
