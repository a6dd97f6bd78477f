import re
import shutil
import zlib
from collections import Counter

import pytest

import hillclimb
from hillclimb import Budget, Council, Problem, UsageError
from hillclimb.evaluation.ballots import compared, passes
from hillclimb.model.evidence import Ballot
from tests.support.desk import GENERAL_RULE, PROMPT, Judge, desk, tickets
from tests.support.stories import png
from tests.support.toys import ExtendLeader, Scripted, climb, toy, write

RUBRIC = '[council.rubric]\ntaste = "It reads well."'
HEAD = '<html lang="en"><title>Repair café</title><meta name="viewport" content="width=device-width">'
WORTH = {255: 4, 250: 6, 240: 5, 230: 8, 220: 9, 210: 10, 100: 7}
"""By the red of a page's background. The reference has 100."""
FLUKE = 230


def form(request_schema, score):
    categories = request_schema["properties"]["scores"]["properties"]
    return {
        "critique": f"Worth {score}: more air.",
        "scores": dict.fromkeys(categories, score),
        "ship": score >= 9,
    }


def first_red(image):
    """No PNG filter changes the first pixel."""
    return zlib.decompressobj().decompress(image[image.index(b"IDAT") + 4 :], 2)[1]


class Eye:
    """Scores the files at 10, and each set of screenshots by its first pixel. FLUKE pleases only once."""

    def __init__(self):
        self.seen, self.lineups = Counter(), []

    def __call__(self, request):
        if not request.attachments:
            return form(request.schema, 10)
        reds = {path.name[0]: first_red(path.read_bytes()) for path in request.attachments}
        self.lineups.append(reds)
        self.seen.update(reds.values())
        worth = WORTH | ({FLUKE: 6} if self.seen[FLUKE] > 1 else {})
        return {
            letter: form(request.schema["properties"][letter], worth[red]) for letter, red in reds.items()
        }


def painted(red):
    return {"style.css": f"html {{ background: rgb({red}, 255, 255) }}\n"}


def test_a_page_climbs_past_a_slip_and_a_fluke_to_a_pass_and_is_then_raised(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    (root,) = hillclimb.init(tmp_path / "page", example="page")
    basics = {
        "index.html": (write(root, {"admired.png": png([bytes([100, 0, 0])])}) / "index.html")
        .read_text()
        .replace("<html>", HEAD)
    }
    agent = Scripted(basics | painted(250), painted(240), painted(FLUKE), painted(220), painted(210))
    dear, cheap = Judge(Eye(), name="dear", cost_usd=0.5), Judge(Eye(), name="cheap", cost_usd=0.01)
    team = {"agent": agent, "judge": [dear, cheap]}
    settings = {"council.references": ["admired.png"], "council.render": "sh render.sh 500,400"}
    result = hillclimb.run(root, budget=Budget(attempts=6), settings=settings, **team)

    heard = {name: (each.reason, each.detail) for name, each in result.state.contests.items()}
    assert heard["c002"] == ("slipped", "The lowest score fell from 6 to 5.")
    assert heard["c003"] == ("no rise", "Nothing rose on the second asking.")
    assert (result.best.id, result.summary()["stop_reason"], len(agent.requests)) == ("c004", "target", 4)
    assert result.summary()["council"] == {"first": 6, "best": 9, "ship": True}
    assert [ballot.judge for ballot in result.state.rounds[1].ballots] == ["cheap"]
    assert "Worth 6: more air." in agent.prompts[1]
    assert "data:image/png" in result.html()
    lineups = dear.answer.lineups + cheap.answer.lineups
    assert all({100, 255} < set(lineup.values()) for lineup in lineups)
    assert len({min(lineup, key=lineup.get) for lineup in lineups}) > 1

    raised = hillclimb.Search.raised(bar=9.5, focus="Mind the margins", **team).run()
    assert "Mind the margins" in agent.prompts[-1]
    assert raised.summary()["council"]["best"] == 10
    assert b"<title>" in raised.diff()
    assert b"rgb(210" in raised.diff()
    for request in dear.requests + cheap.requests:
        assert not re.search(r"margins|basics|Worth|\b(7|9|9\.5)\b", request.prompt)
        assert not (request.attachments and "<h1>" in request.prompt)


def by_stars(name):
    return Judge(lambda request: form(request.schema, 5 + request.prompt.count("*")), name=name)


@pytest.mark.parametrize(
    ("breaks", "complaint"),
    [("lid", "Its train score went from 1 to"), ("zq001x", "Its test score went from 1 to")],
)
def test_a_change_that_the_judges_love_is_not_kept_if_it_breaks_cases(tmp_path, breaks, complaint):
    rows = tickets(60)
    rows[1]["split"] = "test"
    root = write(desk(tmp_path, rows, more=RUBRIC), {"prompt.txt": PROMPT + GENERAL_RULE})
    steps = ({"prompt.txt": f"{line}\n{PROMPT}{GENERAL_RULE}"} for line in (f"{breaks} -> ****", "*"))
    result = climb(root, Scripted(*steps), 2, judge=[by_stars("one"), by_stars("two")])

    assert result.state.contests["c001"].detail.startswith(complaint)
    assert (result.verdict, result.best.id, result.best.parent) == ("improved", "c002", "c000")
    assert result.summary()["test_reads"] == (2 if "test" in complaint else 1)


def test_a_raised_target_has_to_be_met_before_the_council_sits_again(tmp_path):
    problem = Problem(
        root=toy(tmp_path),
        goal="Rise",
        scope="src",
        measure="cat src/*",
        direction="max",
        target=2,
        council=Council({"looks": "Good"}),
    )
    judges = [Judge(lambda request: form(request.schema, 9), name=name) for name in ("one", "two")]
    assert climb(problem, Scripted(), 9, judge=judges).best.score == 2

    raised = hillclimb.Search.raised(target=4, agent=Scripted(), judge=judges, policy=ExtendLeader()).run()
    assert (raised.best.score, raised.summary()["stop_reason"], raised.summary()["attempts"]) == (
        4,
        "target",
        2,
    )
    assert [each.candidate for each in raised.state.rounds] == [raised.best.id]


def test_a_render_that_fails_stops_the_search_before_any_agent_is_paid(tmp_path):
    council = Council({"looks": "Good"}, render="echo no browser; exit 1")
    problem = Problem(
        root=toy(tmp_path),
        goal="Rise",
        scope="src",
        measure="cat src/*",
        direction="max",
        target=5,
        council=council,
    )
    agent = Scripted()
    summary = climb(problem, agent, judge=[by_stars("one"), by_stars("two")]).summary()
    assert (summary["stop_reason"], agent.requests) == ("blocked", [])
    assert "no browser" in summary["message"]


def test_a_council_needs_two_judges(tmp_path):
    with pytest.raises(UsageError, match="two or more judges"):
        climb(desk(tmp_path, tickets(60), more=RUBRIC), Scripted(), judge=Judge())


def ballots(*scores, ship=True, leads=True):
    return [Ballot(f"judge {n}", {"looks": score}, ship, "", leads) for n, score in enumerate(scores)]


@pytest.mark.parametrize(
    ("now", "reason"),
    [
        (ballots(6.5, 10), "slipped"),
        (ballots(7.5, 8), "slipped"),
        (ballots(10, 10, ship=False), "slipped"),
        (ballots(10, 10, leads=False), "slipped"),
        (ballots(9, 7), "no rise"),
        (ballots(8, 8), "kept"),
        (ballots(7, 9.5), "kept"),
    ],
)
def test_a_round_wins_only_if_nothing_slips_and_something_rises(now, reason):
    assert compared(now, ballots(7, 9))[0] == reason


def test_passing_takes_the_bar_every_vote_and_a_lead_over_the_references():
    assert passes(ballots(9, 10), 9)
    failing = ballots(8.5, 10), ballots(10, 10, ship=False), ballots(10, 10, leads=False)
    assert not any(passes(each, 9) for each in failing)
