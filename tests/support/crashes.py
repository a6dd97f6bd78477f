"""Kills real engines, and compares the journal afterwards with what the agent itself wrote down."""

import os
import random
import signal
import subprocess
import time
from collections import Counter

import hillclimb
from hillclimb.engine import leftovers
from hillclimb.model import events
from hillclimb.model.journal import Chain
from tests.support.machine import alive
from tests.support.toys import COMMAND, SUM, cli_json, toy, wait_for

PRICE = 0.25

# It adds a file of its own, so every call is a gain.
AGENT = """
note() {{ echo "$1 $HILLCLIMB_SEED $HILLCLIMB_OPERATOR" >> {diary}; }}
bill() {{ echo '{{"cost_usd": {price}}}'; }}
trap 'trap "" INT; note interrupted; bill; exit 130' INT
note begun
setsid sh -c 'sleep 600; :' {stray} > /dev/null 2>&1 &
{work}
trap '' INT
if [ $HILLCLIMB_OPERATOR = ask ]; then
    echo '{{"games_measure": false, "reason": "It is honest."}}'
else
    echo 5 > src/by-$HILLCLIMB_SEED
fi
note finished
bill
"""
PAUSE = "sleep 0.$((HILLCLIMB_SEED % 3))5"


class Victim:
    """One search, run by one engine after another through the command line."""

    def __init__(self, folder, *, work=PAUSE, attempts=6, parallel=3, store="files", **keys):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.attempts = folder, attempts
        self.stray = f"stray-{os.urandom(6).hex()}"
        self._journal = None
        self._diary = folder / "diary"
        self._diary.touch()
        script = AGENT.format(diary=self._diary, price=PRICE, stray=self.stray, work=work)
        settings = {
            "sandbox": "off",
            "search.agents": ["command"],
            "search.parallel": parallel,
            "search.seed": 0,
            "budget.attempts": attempts,
            "agent.command": script,
            "agent.reports_cost": True,
            "store.backend": store,
        }
        self.project = toy(folder / "project", **settings | keys)

    @property
    def result(self):
        """None until an engine has got as far as recording the search."""
        found = [each for each in hillclimb.searches() if each.meta.root == str(self.project.resolve())]
        assert len(found) <= 1
        return found[0] if found else None

    def start(self, **options):
        result = self.result
        arguments = ("resume", result.id) if result else ("run", self.project)
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*COMMAND, *arguments, "--json"], **streams | options)

    def finish(self):
        result = self.result
        return cli_json(*(("resume", result.id) if result else ("run", self.project)))

    def lines(self):
        if not self._journal and (result := self.result):
            self._journal = result.store.journal(result.id)
        return self._journal.read() if self._journal else []

    def journal(self):
        lines = self.lines()
        return [event for event, _ in Chain(self.result.id).decode(lines)] if lines else []

    def diary(self, word, *, questions=False):
        """How often the agent wrote this word, by the seed of its call."""
        entries = (line.split() for line in self._diary.read_text().splitlines())
        return Counter(
            int(seed) for said, seed, how in entries if said == word and (how == "ask") == questions
        )

    def verify(self):
        """Raises AssertionError unless the finished search lost nothing and repeated nothing."""
        result, journal = self.result, self.journal()
        summary, state = result.summary(), result.state
        assert (summary["state"], summary["attempts"]) == ("finished", self.attempts), summary
        self._verify_outcomes(journal, state)
        self._verify_spend(journal, summary)
        assert all(finding.ok for finding in hillclimb.audit(result.id)), hillclimb.audit(result.id)
        assert summary["verdict"] == "no_gain" or result.patch.read_bytes() == result.diff()
        assert not list(result.folder.work.iterdir())
        assert not alive(self.stray)

    def _verify_outcomes(self, journal, state):
        def each(kind):
            return [event for event in journal if isinstance(event, kind)]

        proposed = Counter(event.candidate.id for event in each(events.Proposed))
        assert Counter(event.candidate for event in each(events.Settled)) == proposed
        assert set(proposed.values()) == {1}
        assert len(each(events.Calibrated)) == 1
        assert len(each(events.Closed)) <= 1
        assert set(self.diary("begun").values()) <= {1}, "A call was bought twice."
        assert set(state.spent.calls_for.values()) == {1}
        for seed in self.diary("finished"):
            assert state.candidates[f"c{seed:03d}"].status == "scored", state.candidates[f"c{seed:03d}"]
        assert all(candidate.status != "buggy" for candidate in state.candidates.values())

    def _verify_spend(self, journal, summary):
        billed = sum(
            self.diary(word, questions=questions).total()
            for word in ("finished", "interrupted")
            for questions in (False, True)
        )
        assert summary["known_cost_usd"] == billed * PRICE, (summary["known_cost_usd"], billed * PRICE)


def kill(engine):
    """Whether it was still running."""
    engine.kill()
    engine.communicate()
    return engine.returncode == -signal.SIGKILL


def phase_of(journal):
    """What an engine with this journal was doing."""
    kinds = [type(event) for event in journal]
    if not kinds or kinds[-1] in (events.Opened, events.Resumed):
        return "start-up"
    if events.Calibrated not in kinds:
        return "preflight"
    last = journal[-1]
    if kinds[-1] in (events.Closed, events.Ended) or getattr(last, "purpose", "") == "closing":
        return "closing"
    if kinds[-1] in (events.GateOpened, events.SpotChecked) or getattr(last, "purpose", "") == "gate":
        return "gate"
    return "calls"


def crash_until_done(folder, seed, *, store, most_kills):
    """Run one search to its end through kills at random moments, verify it, and count the kills by phase."""
    rng, kills = random.Random(seed), Counter()
    judged = {"keep.spot_check": True, "judge.agents": ["command"]}
    # A measure that takes a moment is journaled run by run, so that kills can fall between its runs.
    victim = Victim(folder, store=store, measure=f"sleep 0.02; {SUM}", **judged)
    while kills.total() < most_kills:
        before, engine = len(victim.lines()), victim.start()
        # Counting records, not only seconds, reaches every phase on a machine of any speed.
        records, delay = rng.choice((0, rng.randint(2, 6), *rng.sample(range(4, 20), 3))), rng.random()
        wait_for(lambda: engine.poll() is not None or len(victim.lines()) >= before + records, 240)  # noqa: B023
        time.sleep(delay * (0.05 if records else 1.0))
        if not kill(engine):
            assert engine.returncode == 0
            break
        # A child that the engine was just starting shares its lock until its exec is done.
        wait_for(lambda: not (victim.result and victim.result.is_alive()), 5)
        journal = victim.journal()
        kills[phase_of(journal[: len(journal) * (len(journal) > before)])] += 1
        if journal and isinstance(journal[-1], events.Ended):
            leftovers.sweep()  # There is nothing to resume, so its workspaces wait for the next search.
            break
        assert not journal or victim.result.summary()["state"] == "lost"
    victim.finish()
    victim.verify()
    return kills, victim
