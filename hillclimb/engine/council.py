"""The second stage: once the target is met, judges score the work until all of them would ship it."""

import random
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath
from statistics import fmean
from string import ascii_uppercase

from attrs import evolve

from hillclimb.engine.meter import Gauge
from hillclimb.engine.panel import TEXT, YES_NO, Panel, schema
from hillclimb.engine.prompts import Prompts
from hillclimb.engine.session import Session
from hillclimb.errors import Blocked
from hillclimb.evaluation.ballots import compared, regression, slip
from hillclimb.evaluation.keep import Crashed
from hillclimb.evaluation.rig import Buggy, Rig, Subject
from hillclimb.model.candidate import BASELINE, FAILED_LATER
from hillclimb.model.events import Balloted, Spent
from hillclimb.model.evidence import Ballot, CouncilRound, Decision, Reason, Stage
from hillclimb.model.text import clipped, printable
from hillclimb.model.trial import Split

_SCORE = {"type": "number", "enum": [half / 2 for half in range(2, 21)]}
_REVIEWED_FILES = 40
_CRITIQUE_LIMIT = 2000

Images = Mapping[str, bytes]


class Council:
    """Judges never see the target, the bar, a score or a note."""

    def __init__(self, session: Session, gauge: Gauge, panel: Panel, prompts: Prompts) -> None:
        self.sitting = threading.RLock()
        """Held from a hearing until its decision is journaled, so that the best cannot change between."""
        self._session = session
        self._gauge = gauge
        self._panel = panel
        self._prompts = prompts
        self._baseline_images: Images | None = None

    def convene(self) -> None:
        """Have the best judged, if the second stage has begun and it has not been."""
        session = self._session
        if session.problem.council is None:
            return
        with self.sitting:
            try:
                # Ahead of the first stage, so that a broken `render` shows before any agent is paid.
                self._render(BASELINE)
                if session.council_sits() and session.state.standing is None:
                    self._round(session.state.best.id, self._render(session.state.best.id), 1, ())
            except Buggy as failure:
                raise Blocked(f"The council cannot see the work. {failure}") from None

    def hear(self, candidate: str) -> Decision:
        """Whether a scored candidate replaces the best. Raises Buggy if it does not render or run."""
        self.convene()
        before = self._session.state.standing
        assert before
        decide = partial(Decision, Stage.COUNCIL, candidate, before.candidate)
        if fall := self._regression(candidate, Split.TRAIN):
            return decide(Reason.SLIPPED, fall)
        images = self._render(candidate)
        for asking, when in ((1, "."), (2, " on the second asking.")):
            reason, detail = compared(self._round(candidate, images, asking, before.ballots), before.ballots)
            if reason is not Reason.KEPT:
                return decide(reason, detail + when)
        # Last, so that held-out cases are read only for a would-be keep.
        if self._session.cases:
            self._session.ledger.record(Spent(test_reads=1))
            if fall := self._regression(candidate, Split.TEST):
                return decide(Reason.SLIPPED, fall)
        return decide(reason, f"{detail}. It rose at both askings.")

    def _regression(self, candidate: str, split: Split) -> str:
        terms = self._session.referee.terms
        try:
            with self._gauge.lane.held():
                return regression(terms, self._gauge.meter(Stage.COUNCIL), candidate, split)
        except Crashed:
            raise Buggy(FAILED_LATER) from None

    def _round(self, candidate: str, images: Images, asking: int, before: Sequence[Ballot]) -> list[Ballot]:
        ballots = []
        for judge in self._cheapest_first():
            ballots.append(self._ballot(judge, candidate, images))
            if slip(ballots, before):
                break
        folder = self._session.folder.candidate(candidate) / "images"
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in images.items():
            (folder / name).write_bytes(content)
        paths = tuple(str((folder / name).relative_to(self._session.folder.path)) for name in images)
        self._session.ledger.record(Balloted(CouncilRound(candidate, tuple(ballots), asking, paths)))
        return ballots

    def _cheapest_first(self) -> list[str]:
        """By what their calls have cost so far; until that is known for all, in the order given."""
        calls, judges = self._session.state.spent.calls, list(self._session.roster.judges)
        costs = {
            judge: [
                call.result.cost_usd for call in calls if call.agent == judge and call.purpose == "council"
            ]
            for judge in judges
        }
        if not all(paid and None not in paid for paid in costs.values()):
            return judges
        return sorted(judges, key=lambda judge: fmean(cost or 0.0 for cost in costs[judge]))

    def _ballot(self, judge: str, candidate: str, images: Images) -> Ballot:
        session = self._session
        changeset = session.shelf.get(candidate)
        paths = list(dict.fromkeys([*changeset.files, *session.scope.files]))[:_REVIEWED_FILES]
        files = {path: file for path in paths if (file := session.baseline.read(path, changeset))}
        texts = {
            path: file.content.decode(errors="replace")
            for path, file in files.items()
            if b"\0" not in file.content
        }
        prompt = self._prompts.render("council_review", files=texts)
        review = self._panel.answer(prompt, self._form(), "council", candidate=candidate, judge=judge)
        ballot = Ballot(judge, self._scores(review), review["ship"], _bounded(review["critique"]))
        return self._with_looks(ballot, candidate, images) if images else ballot

    def _with_looks(self, ballot: Ballot, candidate: str, images: Images) -> Ballot:
        """Add the judge's view of the pictures, from a call that cannot tell whose they are."""
        session = self._session
        assert session.problem.council
        references = [
            {path: session.baseline.path(path).read_bytes()} for path in session.problem.council.references
        ]
        works = [images, *references, *([] if candidate == BASELINE else [self._render(BASELINE)])]
        letters = random.sample(ascii_uppercase[: len(works)], len(works))
        attachments = {
            f"{letter}-{number}{PurePath(name).suffix}": content
            for letter, work in sorted(zip(letters, works, strict=True), key=lambda pair: pair[0])
            for number, (name, content) in enumerate(work.items(), 1)
        }
        prompt = self._prompts.render("council_look", letters=sorted(letters), names=list(attachments))
        shape = schema(**{letter: self._form() for letter in sorted(letters)})
        answer = self._panel.answer(
            prompt, shape, "council", candidate=candidate, judge=ballot.judge, attachments=attachments
        )
        look, totals = answer[letters[0]], [sum(self._scores(answer[letter]).values()) for letter in letters]
        return evolve(
            ballot,
            scores={
                **ballot.scores,
                **{f"{name} (seen)": score for name, score in self._scores(look).items()},
            },
            ship=ballot.ship and look["ship"],
            critique=f"{ballot.critique}\n{_bounded(look['critique'])}",
            leads_references=all(totals[0] > total for total in totals[1 : 1 + len(references)]),
        )

    def _form(self) -> dict[str, object]:
        return schema(critique=TEXT, scores=schema(**dict.fromkeys(self._categories, _SCORE)), ship=YES_NO)

    def _scores(self, form: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
        return {category: float(form["scores"][category]) for category in self._categories}

    @property
    def _categories(self) -> list[str]:
        assert self._session.problem.council
        return list(self._session.problem.council.rubric)

    def _render(self, candidate: str) -> Images:
        session = self._session
        if not (session.problem.council and session.problem.council.render):
            return {}
        if candidate == BASELINE and self._baseline_images:
            return self._baseline_images
        subject = Subject(candidate, session.shelf.get(candidate))
        with self._gauge.lane.held():
            images = self._gauge.errand(
                Rig.render, subject, session.problem.council.render, self._gauge.standard
            )
        if candidate == BASELINE:
            self._baseline_images = images
        return images


def _bounded(critique: str) -> str:
    return clipped(printable(critique), _CRITIQUE_LIMIT)
