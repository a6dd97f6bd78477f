"""The questions that the engine puts to judges: claims, spot checks and diagnoses."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from typing import Any

from hillclimb.agents.answers import fits
from hillclimb.engine.calls import Caller
from hillclimb.engine.prompts import Prompts
from hillclimb.engine.session import Session
from hillclimb.errors import InfrastructureFault, Tampered, UsageError
from hillclimb.evaluation.rig import Claim
from hillclimb.model.events import Diagnosed, Ended, Judged, Noticed, SpotChecked, StopReason
from hillclimb.model.text import one_line

CAUSES = ("artifact", "grader", "harness", "structural", "variance")
_ASKINGS = 3
_SCORING = ("judge", "council")
"""The purposes whose answers are part of the instrument."""


def schema(**properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


TEXT, YES_NO = {"type": "string"}, {"type": "boolean"}


class Panel:
    def __init__(self, session: Session, caller: Caller, prompts: Prompts) -> None:
        self._session = session
        self._caller = caller
        self._prompts = prompts
        self._judging = threading.Lock()
        self._served: dict[str, str] = {}
        for call in session.state.spent.calls:
            if call.purpose in _SCORING and call.result.ok and call.result.model:
                self._served.setdefault(call.agent, call.result.model)

    def answer(
        self,
        prompt: str,
        shape: Mapping[str, Any],
        purpose: str,
        *,
        candidate: str | None = None,
        judge: str | None = None,
        attachments: Mapping[str, bytes] | None = None,
        askings: int = _ASKINGS,
    ) -> Mapping[str, Any]:
        """A readable answer from a fresh call, by default to the first judge."""
        judge = judge or next(iter(self._session.roster.judges))
        for _ in range(askings):
            if purpose in _SCORING:
                self._require_money()
            result = self._caller.ask(judge, prompt, shape, purpose, candidate, attachments)
            if result.ok and result.answer is not None and fits(dict(result.answer), shape):
                if purpose in _SCORING and result.model:
                    self._require_same_model(judge, result.model)
                return result.answer
        raise InfrastructureFault(f"Judge {judge} gave no readable answer: {one_line(result.summary)}")

    def holds(self, claim: Claim) -> bool:
        """One fresh verdict. The judge sees the output and the claim, and nothing else."""
        prompt = self._prompts.render("judge", claim=claim.claim, output=claim.output)
        return bool(self.answer(prompt, schema(reason=TEXT, holds=YES_NO), "judge")["holds"])

    def verdicts(self, claims: Sequence[Claim]) -> list[bool]:
        """Identical input is judged once in a search."""
        known = self._session.state.verdicts
        keys = [sha256(f"{claim.claim!a}{claim.output!a}".encode()).hexdigest()[:24] for claim in claims]
        by_key = dict(zip(keys, claims, strict=True))

        def judge(key: str) -> None:
            self._session.ledger.record(Judged(key, self.holds(by_key[key])))

        with self._judging, ThreadPoolExecutor(self._session.problem.case_parallel) as threads:
            list(threads.map(judge, [key for key in by_key if key not in known]))
        return [known[key] for key in keys]

    def spot_check(self, candidate: str, since: str) -> SpotChecked | None:
        """Whether a would-be best games the measure, by the first judge that can say; else None."""
        session = self._session
        if candidate in session.state.spot_checks:
            return session.state.spot_checks[candidate]
        prompt = self._prompts.render("spot_check", diff=session.shelf.diff(candidate, since))
        shape = schema(reason=TEXT, games_measure=YES_NO)
        faults = []
        for judge in session.roster.judges:
            try:
                answer = self.answer(prompt, shape, "spot check", candidate=candidate, judge=judge, askings=2)
            except InfrastructureFault as fault:
                faults.append(str(fault))
                continue
            check = SpotChecked(candidate, answer["games_measure"], one_line(answer["reason"], 500))
            session.ledger.record(check)
            return check
        session.ledger.record(Noticed(f"{candidate} had no spot check. {' '.join(faults)}"))
        return None

    def diagnose(self) -> None:
        shape = schema(advice=TEXT, cause={"type": "string", "enum": [*CAUSES]})
        try:
            answer = self.answer(self._prompts.stall(), shape, "diagnosis", askings=1)
        except InfrastructureFault:
            self._session.ledger.record(Diagnosed("unknown", ""))
            return
        advice = one_line(answer["advice"], 600)
        if answer["cause"] == "variance":
            advice += " More cases or more trials would tell gains from noise."
        self._session.ledger.record(Diagnosed(answer["cause"], advice))

    def _require_money(self) -> None:
        """One run can hold hundreds of claims, so the budget is checked at each."""
        state, brake = self._session.state, self._session.brake
        if not state.budget.cost or state.spent.cost_usd < state.budget.cost:
            return
        if not state.calibration:
            raise UsageError(
                f"The judge's calls used up the cost budget of ${state.budget.cost:g}. "
                "Raise --max-cost, or name a cheaper --judge."
            )
        brake.pull(Ended(StopReason.COST))
        brake.check()

    def _require_same_model(self, judge: str, model: str) -> None:
        if (first := self._served.setdefault(judge, model)) != model:
            raise Tampered(f"Judge {judge} was served by {first} and now by {model}. Start a new search.")
