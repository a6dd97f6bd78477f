import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from hillclimb.model.budget import Budget
from hillclimb.model.candidate import BASELINE, Status
from hillclimb.model.events import GateOpened, Measured, Settled, StopReason
from hillclimb.model.evidence import Reason
from hillclimb.model.state import State
from hillclimb.model.trial import Trial
from hillclimb.report import ledger, progress, sidelines, text
from hillclimb.report.columns import wrap
from hillclimb.report.figures import Scale, money, percent
from hillclimb.report.live import dashboard
from hillclimb.report.markdown import markdown_report
from tests.support import stories


def said(story, **changes):
    return " ".join(text.verdict_text(story.summary | changes).split())


def frame(story, width=80, height=24):
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(dashboard(story.state, story.summary, elapsed=900, width=width, height=height))
    return captured.get()


def test_figures_read_as_people_write_them():
    assert [Scale(timed=True)(time) for time in (1.6234, 0.048)] == ["1.62 s", "48 ms"]
    assert Scale.apart(False, 2.635977, 2.635983)(2.635983) == "2.635983"
    assert [money(None), money(None, 1.5), money(0.002)] == ["unknown", "unknown (at least $1.50)", "$0.002"]
    assert [percent(1, 4), percent(1, 0), percent(1, -4)] == ["25%", "", ""]


@given(st.text("ab 漢\n", max_size=400))
def test_wrapping_loses_no_text_and_fits(words):
    wrapped = wrap(words, "    ")
    assert "".join(wrapped.split()) == "".join(words.split())
    assert max(map(cell_len, wrapped.split("\n"))) <= 80


@pytest.mark.parametrize(
    ("tell", "phrases"),
    [
        (
            stories.noisy_timed,
            ["2.41 s → 1.62 s, 32.8% lower", "710 ms to 870 ms", "20 fresh pairs", "apply"],
        ),
        (stories.deterministic, ["2.6358 → 2.63598", "exactly", "The sandbox was off"]),
        (stories.cases, ["the holdout, 48 cases", "read 3 times"]),
        (stories.council, ["council score 6.5 → 8", "Every judge would ship"]),
        (stories.no_gain, ["No gain", "diff --leader", "unproven", "cost unknown", "plateau"]),
        (stories.running, ["optimistic", "not yet closed"]),
        (stories.parked, ["hillclimb approve"]),
        (lambda: stories.climbing().close(spread=1.0), ["size uncertain"]),
        (lambda: stories.climbing().end(StopReason.STOPPED), ["hillclimb resume"]),
    ],
)
def test_the_verdict_says_what_was_gained_how_sure_and_what_next(tell, phrases):
    verdict = said(tell())
    assert [phrase for phrase in phrases if phrase not in verdict] == []


def test_only_a_search_that_awaits_the_user_offers_approve():
    assert "approve" not in said(stories.parked("usage_limit"))
    lost = said(stories.parked(), state="lost")
    assert "hillclimb resume" in lost
    assert "approve" not in lost


def test_a_damaged_search_is_listed_beside_the_others():
    damaged = {"search": "bad", "state": "damaged", "goal": "", "message": "Line 3 is torn."}
    rows = text.searches_text([stories.noisy_timed().summary | {"created": 1.0}, damaged]).splitlines()
    assert "32.8% lower" in rows[1]
    assert rows[2].split()[:2] == ["bad", "damaged"]


@pytest.mark.parametrize("tell", stories.ALL)
def test_every_terminal_view_fits_80_columns_and_holds_no_escapes(tell):
    story, replayed = tell(), State()
    views = [text.search_text(story.state, story.summary), text.searches_text([story.summary]), frame(story)]
    views += [text.candidate_text(story.state, key, "") for key in story.state.candidates]
    for event in story.told:
        replayed.apply(event)
        views.append(progress.event_line(replayed, event) or "")
    assert "\x1b" not in "".join(views)
    assert max(map(cell_len, "\n".join(views).split("\n"))) <= 80


def test_show_explains_each_decision_with_its_evidence():
    state = stories.noisy_timed().state
    shown = " ".join(text.candidate_text(state, "c017", "").split())
    assert "At the gate, against c006: kept" in shown
    assert "Evidence reached 131; a pass needs 120." in shown


def test_kept_means_that_the_best_descends_from_it_and_it_gained_or_led():
    story = stories.timed()
    stepping_stone = story.attempt(2.6)
    story.attempt(2.2)
    story.attempt(2.0, stepping_stone)
    assert [row["id"] for row in ledger.candidate_rows(story.gate().state) if row["kept"]] == ["c003"]
    merged = [row["id"] for row in ledger.candidate_rows(stories.noisy_timed().state) if row["kept"]]
    assert merged == ["c002", "c004", "c006", "c009", "c011", "c015", "c017"]


def test_a_comparison_says_when_a_difference_is_within_noise():
    shown = text.comparison_text(stories.comparison())
    assert "Better than greedy: +0.27" in shown
    assert "Within noise of greedy: -0.07" in shown


@pytest.mark.parametrize(("width", "height"), [(80, 24), (40, 8), (160, 60)])
def test_the_live_view_fits_the_screen_with_64_slots(width, height):
    lines = frame(stories.running(64), width, height).splitlines()
    assert len(lines) <= height
    assert max(map(cell_len, lines)) <= width


def test_the_live_view_shows_the_budget_the_interval_and_the_leader():
    shown = frame(stories.running())
    for phrase in ("16 of 23", "left", "95% interval", "measuring", "worse", "leader"):
        assert phrase in shown
    assert "earlier steps" in frame(stories.large(60, chain=True))


def test_markdown_keeps_hostile_text_as_text():
    story = stories.hostile()
    page = MarkdownIt().enable("table").render(markdown_report(story.state, story.summary))
    for markup in ("<script", "<img", "<a ", "<code>c", "<strong>b", "@octocat", "#12", "http://"):
        assert markup not in page
    assert "<td>best</td>\n<td>&lt;script&gt;" in page
    assert "**b**" in page


def test_plain_text_imports_nothing_slow():
    probe = "import sys, hillclimb.report.text; print({'rich', 'jinja2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_the_live_view_says_what_is_being_measured():
    def measured(story, purpose, times, *sides):
        for _ in range(times):
            story.tell(Measured(tuple(Trial(side, score=2.0) for side in sides), purpose))
        return frame(story)

    shown = measured(stories.starting(), "preflight", 3, BASELINE)
    assert "Starting: measuring the baseline" in shown and "measuring the baseline, run 4" in shown
    story = stories.timed(budget=Budget(attempts=1))
    story.tell(GateOpened(story.attempt(2.0)))
    shown = measured(story, "gate", 4, "c001", BASELINE)
    assert "c001 at the gate, pair 5" in shown and "c001 awaits the gate" in shown and "idle" not in shown
    assert "idle" not in frame(story.gate())
    assert "closing, pair 12 of 20" in measured(story, "closing", 11, "c001", BASELINE)


def test_a_leader_that_failed_the_gate_awaits_it_no_longer():
    story = stories.timed()
    story.attempt(2.0)
    assert said(story.gate(Reason.WITHIN_NOISE)).startswith("No gain so far")


def test_a_rejected_row_gives_its_reason():
    story = stories.timed()
    story.tell(Settled(story.write(), Status.REJECTED, reason="It changed bench.py."))
    assert "It changed bench.py." in frame(story)
    assert "It changed bench.py." in text.search_text(story.state, story.summary)


def test_a_problem_with_no_cases_is_not_told_of_train_or_overfitting():
    story = stories.no_gain()
    shown = text.search_text(story.state, story.summary) + text.candidate_text(story.state, "c003", "")
    assert "train" not in (shown + frame(story)).lower() and "overfit" not in shown


def test_only_a_noisy_best_of_several_steps_suggests_trim():
    one_step = stories.timed()
    one_step.attempt(2.0)
    assert "hillclimb trim" in said(stories.noisy_timed())
    assert "trim" not in said(one_step.gate().close()) + said(stories.deterministic())


def test_show_leaves_diff_lines_whole_but_drops_their_escapes():
    line = "+" + "word " * 40 + "end"
    shown = text.candidate_text(stories.noisy_timed().state, "c017", f"{line}\n+\x1b[2J\n")
    assert line in shown.splitlines() and "\x1b" not in shown


def test_trim_fits_80_columns_with_whole_intervals():
    gain = {"estimate": 0.0123, "low": -0.00123, "high": 0.0254}
    change = {"label": "src/" * 20 + "number.py:120", "gain": gain, "share": 1.0, "kept": True}
    found = {"search": "a1", "changes": [change], "total": gain, "timed": True, "metric": "time"}
    found |= dict.fromkeys(("unattributed", "patch", "tried_without", "applied", "has_cases"), 0)
    shown = sidelines.trim_text(found)
    assert "number.py:120  +12.3 ms (-1.23 ms to 25.4 ms)" in shown
    assert max(map(cell_len, shown.splitlines())) <= 80
