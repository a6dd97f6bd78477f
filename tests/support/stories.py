"""Searches told through real events, for the views to show. The agents and scores are made up."""

import random
import struct
import zlib
from pathlib import Path

from hillclimb.model import events
from hillclimb.model.budget import Budget
from hillclimb.model.calls import Operator, OperatorResult
from hillclimb.model.candidate import BASELINE, Candidate, Change, Kind, Status
from hillclimb.model.comparison import Arm, Comparison
from hillclimb.model.events import StopReason
from hillclimb.model.evidence import Ballot, Calibration, Closing, CouncilRound, Decision, Gain, Reason, Stage
from hillclimb.model.state import State
from hillclimb.model.summary import summarize
from hillclimb.model.trial import Trial

SEARCH = "0102-parser-k3f9"
HOSTILE = (
    "<script>document.title='owned'</script><img src=x onerror=alert(1)> \x1b[2J\x1b]0;owned\x07"
    "[bold red]x[/] | @octocat #12 **b** `c` [l](http://example.invalid) 漢字漢字"
)
IDEAS = (
    "Compile the token regex once, at import",
    "Replace the if-chain in next_token with a dispatch table",
    "Slice the source lazily instead of copying each line",
    "Intern identifiers so that keyword checks compare by identity",
    "Give Node __slots__",
    "Skip whitespace with str.lstrip rather than a loop",
    "Memoise parse_number for short literals",
    "Turn the recursive descent over lists into a loop",
    "Build error positions only when an error is raised",
)
DIFF = """\
diff --git a/{path} b/{path}
--- a/{path}
+++ b/{path}
@@ -12,8 +12,9 @@ import re
+_TOKEN = re.compile("|".join(PATTERNS))
+
 def tokens(source):
     position = 0
     while position < len(source):
-        match = re.compile("|".join(PATTERNS)).match(source, position)
+        match = _TOKEN.match(source, position)
         yield Token(match.lastgroup, match.group())
         position = match.end()
"""


class Story:
    def __init__(self, score, *, noise=0.0, cases=None, price=0.21, splits=None, notices=(), **terms):
        self.state, self.random, self.price, self.noise = State(), random.Random(1), price, noise
        self.told = []
        terms = {
            "search": SEARCH,
            "goal": "Make parse() faster",
            "policy": "bandit",
            "agents": ("claude-code", "codex"),
            "sandbox": "bubblewrap",
            "budget": Budget(attempts=20),
        } | terms
        self.tell(events.Opened(**terms))
        if score is not None:
            self.tell(events.Measured((Trial(BASELINE, score=score, cases=cases or {}),), "preflight"))
            found = Calibration(
                score,
                not noise,
                noise,
                detectable=noise,
                seconds=2.4,
                split_sizes=splits or {},
                notices=notices,
            )
            self.tell(events.Calibrated(found))

    @property
    def summary(self):
        return summarize(self.state, Path("/data") / SEARCH)

    def tell(self, event):
        self.state.apply(event, self.state.spent.seconds + self.random.uniform(1, 14))
        self.told.append(event)
        return self

    def diff_of(self, candidate_id):
        candidate = self.state.best if candidate_id == "best" else self.state.candidates[candidate_id]
        return "".join(DIFF.format(path=path) for path in candidate.change.paths)

    def propose(self, *parents):
        state, parents = self.state, parents or (self.state.leader.id,)
        key, merged = state.next_id, len(parents) > 1
        operator = (
            Operator.ENSEMBLE if merged else Operator.DRAFT if parents == (BASELINE,) else Operator.IMPROVE
        )
        candidate = Candidate(
            key,
            parents,
            operator,
            lineage=key if parents[0] == BASELINE else state.candidates[parents[0]].lineage,
            agent=None if merged else self.random.choice(state.terms.agents),
            origin="merge" if merged else operator.value,
            paid=not merged,
            kind=None if merged else self.random.choice([Kind.KNOB, Kind.STRUCTURE, Kind.DELETE, Kind.RULE]),
        )
        self.tell(events.Proposed(candidate))
        return key

    def write(self, *parents, words=None, path="src/parser/lexer.py"):
        key = self.propose(*parents)
        if agent := self.state.candidates[key].agent:
            cost = self.price and self.price * self.random.uniform(0.4, 1.6)
            self.tell(events.Called(agent, OperatorResult(True, cost_usd=cost), candidate=key))
        self.tell(
            events.Written(key, Change(key, key, (path,), 3, 1), words or IDEAS[int(key[1:]) % len(IDEAS)])
        )
        return key

    def attempt(self, score, *parents, cases=None, **written):
        """A candidate that is measured against the leader. With no score, it crashes."""
        key, leader = self.write(*parents, **written), self.state.leader
        if score is None:
            reason = "The guard failed with exit 1.\n" + written.get("words", "E   assert tokens('1e3')")
            self.tell(events.Settled(key, Status.BUGGY, reason=reason))
            return key
        self.tell(events.Measured((Trial(key, score=score, cases=cases or {}),)))
        gain = self.state.sign * (score - leader.score)
        reason = (
            Reason.LEADS if gain > self.noise else Reason.WORSE if gain < -self.noise else Reason.WITHIN_NOISE
        )
        decision = self.decision(Stage.LEAD, key, leader.id, reason, score)
        self.tell(events.Settled(key, Status.SCORED, score, self.noise / 2, decision=decision))
        return key

    def decision(self, stage, key, against, reason, score=None, spread=None, **evidence):
        score = self.state.candidates[key].score if score is None else score
        other = self.state.candidates[against].score
        gain, spread = self.state.sign * (score - other), 2 * self.noise if spread is None else spread
        return Decision(
            stage, key, against, reason, "", Gain(gain, gain - spread, gain + spread), score, other, evidence
        )

    def gate(self, reason=Reason.KEPT, **evidence):
        leader, best = self.state.leader.id, self.state.best.id
        self.tell(events.GateOpened(leader))
        return self.tell(events.Decided(self.decision(Stage.GATE, leader, best, reason, **evidence)))

    def close(self, method="20 fresh pairs", reason=Reason.KEPT, spread=None, **closing):
        decision = self.decision(Stage.CLOSING, self.state.best.id, BASELINE, reason, spread=spread)
        return self.tell(events.Closed(Closing(decision, method, **closing))).end()

    def end(self, reason=StopReason.ATTEMPTS, message=""):
        return self.tell(events.Ended(reason, message))


def timed(**terms):
    return Story(2.41, **{"noise": 0.04, "metric": "time", "direction": "min", "timed": True} | terms)


def climbing(**terms):
    story = timed(target=1.5, references={"the C parser": 1.38}, **terms)
    for score in (2.44, 2.21, None, 2.36):
        story.attempt(score, BASELINE)
    for score in (2.25, 2.02, 48.0, 2.05):
        story.attempt(score)
    story.gate(pairs=9, wealth=48.2, bar=40)
    side = story.attempt(2.19, "c004")
    story.attempt(2.3, side)
    story.attempt(1.83, "c006", side)
    for score in (None, 1.86, 1.97):
        story.attempt(score)
    return story


def noisy_timed(**terms):
    story = climbing(**terms)
    for score in (1.74, 1.76, 1.62, 1.64, None, 1.71, 1.6):
        story.attempt(score)
    story.tell(events.SpotChecked("c017", False, "It does the same work with fewer allocations."))
    return story.gate(pairs=7, wealth=131.0, bar=120).close()


def running(parallel=3):
    story = climbing(parallel=parallel, budget=Budget(attempts=20 + parallel, time=3600, cost=10))
    story.write()
    for _ in range(parallel - 1):
        story.propose()
    return story


def parked(on="review"):
    return climbing().tell(events.Parked(on, "c011 awaits your review.", candidate="c011"))


def starting():
    return Story(None)


def deterministic():
    story = Story(
        2.6358, price=0.0, goal="Pack 26 circles", metric="sum of radii", agents=("dummy",), sandbox="off"
    )
    for score in (2.6351, 2.63591, 0.0, 2.635977, 2.635983):
        story.attempt(score)
    return story.gate().close("9 repeats")


def no_gain():
    story = timed(price=None)
    for score in (2.43, 2.39, 2.35, None, 2.45, 2.4, 2.38, 2.42):
        story.attempt(score)
    story.tell(events.Diagnosed("variance", "Runs differ more than the changes do; use a longer benchmark."))
    return story.gate(Reason.WITHIN_NOISE, pairs=60, wealth=1.3, bar=40).end(StopReason.PLATEAU)


def cases():
    def passing(passed):
        return {f"ticket-{number:03}": float(number in passed) for number in range(40)}

    splits = {"train": 40, "test": 30, "holdout": 48}
    story = Story(
        0.6, noise=0.02, cases=passing(range(24)), splits=splits, goal="Route tickets", metric="accuracy"
    )
    for passed in (range(22), range(28), range(1, 33), range(2, 31)):
        story.attempt(len(passed) / 40, cases=passing(passed), path="prompt.md")
    story.gate(p=0.004, level=0.025)
    return story.close("the holdout, 48 cases", holdout_reads=3, flaky=("ticket-007",))


def council():
    story = Story(0.9, goal="Make the landing page shine")

    def sit(key, layout, ship, asking=1):
        ballots = tuple(
            Ballot(judge, {"layout": layout, "typography": 8.0}, ship, "The hero crowds the first heading.")
            for judge in ("claude-code", "codex")
        )
        story.tell(events.Balloted(CouncilRound(key, ballots, asking, (f"council/{key}/page.png",))))

    story.attempt(1.0)
    story.gate()
    sit("c001", 6.5, False)
    for layout, reason in ((6.0, Reason.SLIPPED), (9.0, Reason.KEPT)):
        key = story.attempt(1.0)
        sit(key, layout, layout >= 9)
        story.tell(events.Decided(Decision(Stage.COUNCIL, key, "c001", reason)))
    sit(key, 9.0, True, asking=2)
    return story.close("9 repeats")


def hostile():
    story = timed(
        goal=HOSTILE, metric=HOSTILE, agents=(HOSTILE,), references={HOSTILE: 2.0}, notices=(HOSTILE,)
    )
    for score in (2.0, None, 2.2):
        story.attempt(score, words=HOSTILE, path=HOSTILE, cases={HOSTILE: 1.0})
    for event in (
        events.SpotChecked("c001", False, HOSTILE),
        events.Diagnosed(HOSTILE, HOSTILE),
        events.Noted(HOSTILE),
    ):
        story.tell(event)
    story.tell(
        events.Balloted(CouncilRound("c001", (Ballot(HOSTILE, {HOSTILE: 5}, True, HOSTILE),), 1, (HOSTILE,)))
    )
    story.propose()
    return story.gate().tell(events.Parked("usage_limit", HOSTILE))


def large(size=1000, chain=False):
    """With `chain`, every candidate leads, so the tree is as deep as it is large."""
    story = timed(noise=0.004, budget=Budget(attempts=size))
    draw = story.random
    for _ in range(size):
        if chain:
            story.noise = 0.0
            story.attempt(story.state.leader.score * 0.9995)
        else:
            parent = story.state.leader if draw.random() < 0.5 else draw.choice(story.state.board.ranked[:40])
            story.attempt(
                None if draw.random() < 0.1 else abs(parent.score) * draw.gauss(1.03, 0.02), parent.id
            )
    return story.gate().close()


def comparison():
    arms = (
        Arm("greedy", ("a", "b", "c"), (0.5, 0.6, 0.4), Gain(0.5, 0.25, 0.75), None, 12.4),
        Arm("bandit", ("d", "e", "f"), (0.8, 0.8, 0.7), Gain(0.77, 0.62, 0.91), Gain(0.27, 0.12, 0.41), 11.9),
        Arm("mcts", ("g", "h", "i"), (0.0, 0.7, 0.6), Gain(0.43, -0.51, 1.37), Gain(-0.07, -1.0, 0.87), None),
    )
    return Comparison("r1", "time", arms)


def png(rows):
    """Each row is the RGB bytes of its pixels."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", len(rows[0]) // 3, len(rows), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def picture(path):
    """Stripes, whose colour depends on the path."""
    colour = random.Random(path).randbytes(3)
    return png([(colour if row % 100 < 60 else b"\xee\xee\xee") * 640 for row in range(300)])


ALL = (noisy_timed, deterministic, cases, council, no_gain, running, parked, starting, hostile)
