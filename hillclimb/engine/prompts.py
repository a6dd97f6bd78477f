"""Gathers what goes into each prompt. Nothing here reads a held-out case, score or output."""

from functools import cache
from typing import Any

from attrs import asdict

from hillclimb.engine.digest import Digest
from hillclimb.engine.session import Session
from hillclimb.engine.templating import Templates
from hillclimb.errors import UsageError
from hillclimb.model.calls import Operator
from hillclimb.model.candidate import BASELINE, Candidate
from hillclimb.model.text import clipped
from hillclimb.model.trial import Split

_ATTEMPT_TEMPLATES = ("draft", "debug", "improve", "ensemble", "attempt", "approach", "rules", "evidence")
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_INSTRUCTIONS_LIMIT = 20_000
_SLOW_SECONDS = 30
_FAILING_CASES, _INSPIRATIONS, _PROTECTED, _SAMPLES = 12, 4, 20, 5


class Prompts:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._state = session.state
        folder = session.problem.prompts
        overrides = session.baseline.path(folder) if folder else None
        if overrides and not any(overrides.glob("*.md.j2")):
            raise UsageError(f"`prompts` names {folder}, which holds no template such as improve.md.j2.")
        self._templates = Templates(overrides)
        self._instructions = self._read_instructions()
        self._digest = Digest(session)
        self._rules = cache(self._render_rules)

    def check(self) -> None:
        """Refuse a template that does not parse now, and not when a search first needs it, hours in."""
        self._templates.compile(*_ATTEMPT_TEMPLATES)

    def render(self, name: str, **values: Any) -> str:
        return self._templates.render(name, problem=self._session.problem, terms=self._state.terms, **values)

    def attempt(self, candidate: Candidate) -> str:
        assert candidate.operator and candidate.parent
        state, shelf = self._state, self._session.shelf
        others = candidate.inspirations[:_INSPIRATIONS]
        diagnosis = state.diagnoses[-1] if state.diagnosed and state.diagnoses[-1].advice else None
        return self.render(
            candidate.operator,
            **self._evidence(state.candidates[candidate.parent]),
            candidate=candidate,
            parent_diff=shelf.diff(candidate.parent) if candidate.operator is Operator.DEBUG else "",
            inspirations=[(state.candidates[other], shelf.diff(other, BASELINE)) for other in others],
            diagnosis=diagnosis,
            notes=state.notes,
            instructions=self._instructions,
            rules=self._rules(self._why_not_to_measure()),
        )

    def stall(self) -> str:
        return self.render("stall", **self._evidence(self._state.leader), inspirations=())

    def brief(self) -> str:
        state, cases = self._state, self._session.cases
        samples = cases.split(Split.TRAIN)[:_SAMPLES] if cases else ()
        limits = asdict(state.budget)
        return self.render(
            "brief", calibration=state.calibration, limits=limits, notices=state.notices, samples=samples
        )

    def _evidence(self, parent: Candidate) -> dict[str, Any]:
        state, cases = self._state, self._session.cases
        trial = parent.trials[-1] if parent.trials else None
        misses = trial.misses[:_FAILING_CASES] if trial else ()
        return {
            "baseline": state.candidates[BASELINE],
            "leader": state.leader,
            "parent": parent,
            "feedback": trial.feedback if trial else "",
            "failing": [(cases[miss.id], miss) for miss in misses] if cases else [],
            "critiques": [ballot.critique for ballot in state.standing.ballots] if state.standing else [],
            "misses": state.misses,
            "earlier": self._digest.earlier,
            "digest": self._digest.tried(),
            "lessons": self._digest.lessons(),
        }

    def _render_rules(self, leave_measuring: str) -> str:
        protected = self._session.scope.protected[:_PROTECTED]
        return self.render("rules", protected=protected, leave_measuring=leave_measuring).rstrip() + "\n"

    def _why_not_to_measure(self) -> str:
        calibration = self._state.calibration
        assert calibration
        faults = {
            "slow": calibration.seconds > _SLOW_SECONDS,
            "paid": calibration.cost_usd,
            "noisy": self._state.noisy,
        }
        return " and ".join(name for name, applies in faults.items() if applies)

    def _read_instructions(self) -> dict[str, str]:
        """A file in scope is the thing being improved, so it must not steer the one who improves it."""
        baseline, scope = self._session.baseline, self._session.scope
        for name in _INSTRUCTION_FILES:
            if name in baseline.paths and not scope.allows(name) and not baseline.path(name).is_symlink():
                text = baseline.path(name).read_text("utf-8", errors="replace")
                return {name: clipped(text, _INSTRUCTIONS_LIMIT)}
        return {}
