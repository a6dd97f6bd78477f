"""A search as a reader sees it, whether it has ended or is running here or elsewhere."""

import os
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import evolve

from hillclimb import durable
from hillclimb.engine import lock
from hillclimb.engine.folders import SearchFolder
from hillclimb.engine.ledger import Ledger
from hillclimb.errors import RecordError, SearchFinished, UsageError
from hillclimb.model.candidate import BASELINE, Candidate
from hillclimb.model.comparison import Comparison
from hillclimb.model.evidence import Gain
from hillclimb.model.journal import Chain
from hillclimb.model.records import ControlCommand, SearchRecord, SearchState
from hillclimb.model.state import State
from hillclimb.model.summary import summarize
from hillclimb.model.text import printable
from hillclimb.protocols import DataStore
lazy from hillclimb import workspace
lazy from hillclimb.engine.shelf import Shelf
lazy from hillclimb.report.html import html_report, notebook_html
lazy from hillclimb.report.ledger import candidate_rows
lazy from hillclimb.report.markdown import markdown_report

NOTE_LIMIT = 4000
_ALIVE = (SearchState.RUNNING, SearchState.PARKED)
_SILENCE_SECONDS = 120


class Result:
    def __init__(self, store: DataStore, record: SearchRecord, ledger: Ledger | None = None) -> None:
        self.store = store
        self.meta = record.meta
        self.id = record.meta.key
        self._status = record.status
        self._ledger = ledger
        self._runs_here = ledger is not None

    def __repr__(self) -> str:
        summary = self.summary()
        return f"<Result {self.id}: {summary['state']}, {summary['verdict']}, best {summary['best']}>"

    def _repr_html_(self) -> str:
        return notebook_html(self.state, self.summary())

    @cached_property
    def folder(self) -> SearchFolder:
        return SearchFolder.of(self.id)

    @property
    def ledger(self) -> Ledger:
        if self._ledger is None:
            ledger = Ledger(self.id, self.store.journal(self.id))
            ledger.catch_up()
            if not ledger.written:
                raise RecordError(
                    f"The journal of search {self.id} is missing. Delete it with `hillclimb rm`."
                )
            self._ledger = ledger
        return self._ledger

    @property
    def state(self) -> State:
        """All that the journal tells, as of the first look or the last `refresh`."""
        return self.ledger.state

    def refresh(self) -> None:
        self._status = self.store.read_status(self.id)
        self.ledger.catch_up()

    def summary(self, *, verify: bool = True) -> dict[str, Any]:
        """What `--json` prints. Without `verify`, the engine's last word is taken unchecked."""
        if cached := self._cached_summary(verify):
            return cached
        with self.ledger.lock:
            summary = summarize(self.state, self.folder.path)
        if self._runs_here:
            return summary
        if summary["state"] in _ALIVE and not self.is_alive():
            # An engine that has just ended in order is not lost.
            self.refresh()
            summary = summarize(self.state, self.folder.path)
            if summary["state"] in _ALIVE:
                summary["state"] = SearchState.LOST.value
            if summary["patch"] and self.folder.baseline.exists():
                self._bring_patch_up_to_date()
        return summary

    def elapsed(self) -> float:
        """Seconds for which the search has run."""
        if self.state.ended:
            return self.state.spent.seconds
        beat = self._status
        return float(beat.summary["seconds"] + time.time() - beat.heartbeat) if beat else self.ledger.now()

    def is_alive(self) -> bool:
        """Whether an engine holds the search. From another machine, only its heartbeat can tell."""
        if self.folder.lock.exists() or self.folder.baseline.exists():
            return lock.is_held(self.folder)
        status = self.store.read_status(self.id)
        return bool(status and status.state in _ALIVE and time.time() - status.heartbeat < _SILENCE_SECONDS)

    @property
    def verdict(self) -> str:
        return str(self.summary()["verdict"])

    @property
    def best(self) -> Candidate:
        """With the score that the verdict rests on."""
        best = self.summary()["best"]
        return evolve(self.state.candidates[best["id"]], score=best["score"])

    @property
    def baseline(self) -> Candidate:
        return evolve(self.state.candidates[BASELINE], score=self.summary()["baseline"]["score"])

    @property
    def gain(self) -> Gain | None:
        gain = self.summary()["gain"]
        return Gain(**gain) if gain else None

    @property
    def patch(self) -> Path | None:
        return self.folder.patch if self.summary()["patch"] else None

    @property
    def candidates(self) -> list[Candidate]:
        return list(self.state.candidates.values())

    def rows(self) -> list[dict[str, Any]]:
        """One flat dict for each candidate, as a data frame takes them."""
        return candidate_rows(self.state)

    @cached_property
    def snapshot(self) -> workspace.Baseline:
        if not self.folder.baseline.exists():
            raise UsageError(f"The files of search {self.id} are on the machine that ran it.")
        return workspace.Baseline.open(self.folder.baseline)

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(self.folder, self.snapshot, self.state)

    def candidate(self, name: str) -> Candidate:
        """By its id, as in `c017`, `c17` or `17`."""
        digits = name.lower().removeprefix("c")
        if not digits.isdecimal() or (key := f"c{int(digits):03d}") not in self.state.candidates:
            raise UsageError(
                f"Search {self.id} has no candidate {name!r}. `hillclimb show {self.id}` lists them."
            )
        return self.state.candidates[key]

    def diff(self, candidate: str | None = None) -> bytes:
        """A patch for `git apply`: the best's, or any candidate's."""
        chosen = self.candidate(candidate) if candidate else self.state.best
        return self.shelf.patch(chosen.id) if chosen.change.digest else b""

    def change_of(self, candidate: str, since: str | None = None) -> str:
        """A diff to read, by default against the first parent. Empty if the files are on another machine."""
        return self.shelf.diff(self.candidate(candidate).id, since) if self.folder.baseline.exists() else ""

    def apply(self, *, branch: str | None = None) -> None:
        """Merge the best into the problem's folder, or commit it to a new branch; or else change nothing."""
        chosen = self.state.best
        if chosen.id == BASELINE:
            raise UsageError(
                f"Search {self.id} has no proven gain to apply. `hillclimb diff --leader` shows its leader."
            )
        message = f"{self.meta.goal}\n\n{chosen.hypothesis}".strip()
        workspace.apply(self.snapshot, self.shelf.get(chosen.id), branch=branch, message=message)

    def html(self, *, refresh: int | None = None, comparison: Comparison | None = None) -> str:
        """The report, as one self-contained page."""

        def diff_of(name: str) -> str:
            return self.change_of(self.state.best.id, BASELINE) if name == "best" else self.change_of(name)

        def image(name: str) -> bytes:
            return (self.folder.path / name).read_bytes()

        return html_report(
            self.state, self.summary(), diff_of, image=image, comparison=comparison, refresh=refresh
        )

    def markdown(self) -> str:
        return markdown_report(self.state, self.summary())

    def stop(self, *, finish: bool = False) -> None:
        """Ask the engine to stop resumably or, with `finish`, to close the search with what it has."""
        self._send("finish" if finish else "stop")

    def prune(self, candidate: str) -> None:
        """Nothing more is built on this candidate or its descendants, and none of them stays the best."""
        chosen = self.candidate(candidate)
        if chosen.id == BASELINE:
            raise UsageError("The baseline cannot be pruned.")
        self._send("prune", chosen.id)

    def note(self, text: str) -> None:
        """Add to every later prompt."""
        if not 0 < len(text.strip()) <= NOTE_LIMIT:
            raise UsageError(f"A note has from 1 to {NOTE_LIMIT:,} characters.")
        self._send("note", printable(text).strip())

    def approve(self, yes: bool = True) -> None:
        """Answer the brief or the review that the search is parked on."""
        if self.summary()["parked_on"] not in ("approval", "review"):
            raise UsageError(f"Search {self.id} is not waiting for an answer.")
        self._send("approve" if yes else "decline")

    def _send(self, name: str, argument: str = "") -> None:
        if self.summary(verify=False)["state"] == SearchState.FINISHED:
            raise SearchFinished(self.id)
        self.store.enqueue_command(self.id, ControlCommand(name, argument))

    def _cached_summary(self, verify: bool) -> dict[str, Any] | None:
        """The summary in the engine's heartbeat, where that is as good as a fold."""
        status = self._status
        if self._ledger or not status or (status.state in _ALIVE and not self.is_alive()):
            return None
        if verify:
            chain = Chain(self.id)
            for line in self.store.journal(self.id).read():
                chain.check(line)
            if chain.length != status.records and (status.state not in _ALIVE or chain.length < 1000):
                return None
        patch = status.summary["patch"] and os.fspath(self.folder.patch)
        return {**status.summary, "patch": patch}

    def _bring_patch_up_to_date(self) -> None:
        """An engine writes the patch with each heartbeat, so that of a lost one may lag behind."""
        path, patch = self.folder.patch, self.diff()
        if not (path.exists() and path.read_bytes() == patch):
            with suppress(OSError):
                durable.replace(path, patch)
