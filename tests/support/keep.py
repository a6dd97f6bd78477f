"""A search held in memory: real events on a real state, with a function in place of the commands."""

import json
import math
import random
import tempfile
from pathlib import Path

from hillclimb.evaluation.keep import Crashed, Referee
from hillclimb.model import events
from hillclimb.model.budget import Budget
from hillclimb.model.candidate import BASELINE, Candidate, Change, Status
from hillclimb.model.evidence import Stage
from hillclimb.model.state import State
from hillclimb.model.trial import Split, Trial
from hillclimb.problem.cases import read_cases
from hillclimb.problem.settings import KeepSettings
from hillclimb.problem.spec import Problem


class Run:
    """What a measure is told: the candidate's content, and the run's cases, seed and copy."""

    def __init__(self, content, ids, seed, copy):
        self.content, self.ids, self.seed, self.copy = content, ids, seed, copy


class Climb:
    """Plays the engine, and is its own meter."""

    def __init__(
        self, measure, baseline=0, *, rows=None, budget=None, keep=None, seconds=0.0, seed=0, **problem
    ):
        self.measure, self.seconds, self.rng = measure, seconds, random.Random(seed)
        self.problem = Problem(
            **{"root": Path(), "goal": "g", "scope": ["x"], "measure": measure, "direction": "max"} | problem
        )
        self.keep, self.cases = KeepSettings(**keep or {}), rows and case_set(rows)
        self.contents, self.journal, self.purpose, self.reserved = {BASELINE: baseline}, [], "preflight", 0
        self.resume()
        self.record(events.Opened(direction=self.problem.direction, budget=budget or Budget()))
        self.plan = self.referee.calibrate(self)
        self.record(events.Calibrated(self.plan))

    def resume(self):
        self.state = State()
        for event in self.journal:
            self.state.apply(event)
        self.referee = Referee(self.state, self.problem, self.keep, self.cases)

    def record(self, event):
        self.journal.append(event)
        self.state.apply(event, self.state.spent.measure_runs * self.seconds)

    def run(self, candidate, split=Split.TRAIN, *, seed=None, fresh_copy=False):
        return self._take([candidate], split, fresh_copy)[0]

    def pair(self, challenger, holder, split=Split.TRAIN, *, fresh_copy=False):
        return self._take([challenger, holder], split, fresh_copy)

    def runs_left(self):
        budget = self.state.budget
        limit = min(budget.measure_runs or math.inf, budget.time / self.seconds if budget.time else math.inf)
        return limit - self.state.spent.measure_runs - self.reserved

    def _take(self, candidates, split, fresh_copy):
        seed, trials = self.rng.getrandbits(31), {}
        ids = self.cases and [case.id for case in self.cases.split(split)]
        for index in self.rng.sample(range(len(candidates)), len(candidates)):
            name = candidates[index]
            copy = f"{name} {self.rng.random()}" if fresh_copy else name
            result = self.measure(Run(self.contents[name], ids, seed, copy))
            result = result if isinstance(result, dict) else {"score": result}
            trials[index] = Trial(name, split, seed, seconds=self.seconds, **result)
        taken = tuple(trials[index] for index in range(len(candidates)))
        self.record(events.Measured(taken, self.purpose))
        for trial in taken:
            if trial.score is None:
                raise Crashed(trial)
        return taken

    def add(self, content, added=None, removed=0):
        """A candidate that has not been measured."""
        name = self.state.next_id
        self.contents[name] = content
        self.record(events.Proposed(Candidate(name, (self.state.leader.id,), lineage=name, paid=True)))
        change = Change(name, name, added=len(self.contents) if added is None else added, removed=removed)
        self.record(events.Written(name, change))
        return name

    def offer(self, content, added=None, removed=0):
        """Contest a candidate, gate it if that is due, and return the last decision."""
        name = self.add(content, added, removed)
        self.purpose, self.reserved = Stage.LEAD, self.referee.reserve()
        self.record(self.referee.contest(self, name))
        while self.referee.gate_due():
            self.gate(self.state.leader.id)
        return self.state.decisions[-1]

    def attempt(self, content):
        """Straight to the gate, as `try` and `check` go."""
        name = self.add(content)
        self.record(events.Settled(name, Status.SCORED, self.plan.score))
        return self.gate(name)

    def gate(self, name):
        self.purpose, self.reserved = Stage.GATE, self.referee.reserve(gate=False)
        if self.referee.is_read():
            self.record(events.GateOpened(name))
        self.record(events.Decided(self.referee.gate(self, name)))
        return self.state.decisions[-1]

    def finish(self, **options):
        """The closing, or None if nothing was kept."""
        while not self.state.closing:
            while self.referee.gate_due(final=True):
                self.gate(self.state.leader.id)
            if self.state.best.id == BASELINE:
                break
            self.purpose, self.reserved = Stage.CLOSING, 0
            self.record(events.Closed(self.referee.close(self, **options)))
        return self.state.closing

    @property
    def best(self):
        return self.contents[self.state.best.id]

    @property
    def leader(self):
        return self.contents[self.state.leader.id]


def case_set(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.json")
        path.write_text(json.dumps([{"input": row["id"]} | row for row in rows]))
        return read_cases(path)


def climb_world(world, seed=0, **options):
    """A whole search on one of the benchmark's worlds, always extending the leader."""
    climb = Climb(
        lambda run: world.measure(run.content, run.ids),
        (),
        rows=world.rows,
        direction=world.direction,
        seed=seed,
        **options,
    )
    for change in range(len(world.effects)):
        if climb.referee.stop_reason() or climb.runs_left() + climb.reserved <= climb.referee.reserve():
            break
        climb.offer((*climb.leader, change))
    climb.finish()
    return climb
