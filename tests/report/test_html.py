import os
import re
import shutil
import subprocess

import pytest

from hillclimb.report import chart, ledger, tree
from hillclimb.report.html import html_report, notebook_html
from hillclimb.report.markdown import markdown_report
from tests.support import stories

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)


def page(story, diff_of=None, image=stories.picture, **options):
    return html_report(story.state, story.summary, diff_of or story.diff_of, image=image, **options)


@pytest.mark.parametrize("tell", stories.ALL)
def test_a_report_opens_on_the_verdict_and_refers_to_nothing_outside(tell):
    html = page(tell(), comparison=stories.comparison())
    assert re.search(r'<section id="(\w+)', html)[1] == "verdict"
    assert "default-src 'none'" in html
    assert not re.search(r'(?:src|href)="(?!#|data:)|url\(|<script', html)


def test_chromium_shows_markup_in_summaries_and_file_names_as_text(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    # Without its policy, so that escaping alone has to hold.
    report = tmp_path / "report.html"
    report.write_text(re.sub(r'<meta http-equiv="Content-Security[^>]*>', "", page(stories.hostile())))
    flags = ["--headless", "--disable-sync", *QUIET.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = subprocess.check_output([chromium, *flags, "--dump-dom", report.as_uri()], text=True)
    assert "<title>Improved so far" in dom
    assert "+++ b/&lt;script&gt;" in dom
    assert not re.search(r"<script|<img src=\"x|\x1b", re.sub(r'aria-label="[^"]*"', "", dom))


@pytest.mark.parametrize("chain", [False, True])
def test_a_thousand_candidates_with_big_diffs_stay_under_3_mb(chain):
    story, diff = stories.large(chain=chain), "@@ -1 +1 @@\n" + '+<"&漢>\n-x\n' * 5000
    html = page(story, lambda _: diff)
    assert len(html.encode()) < 3_000_000
    assert html.count("<details") == 1001
    assert "Clipped by" in html
    assert len(set(tree.tree_cells(story.state).values())) == 1001
    assert len(markdown_report(story.state, story.summary)) < 65_536


def test_an_outlier_is_pinned_to_the_edge_and_does_not_flatten_the_chart():
    state = stories.noisy_timed().state
    plot, _ = chart.charts(state, ledger.entries(state).values(), ledger.scale_of(state))
    dots = {dot.entry.candidate.id: dot for dot in plot.dots}
    assert [key for key, dot in dots.items() if dot.pinned] == ["c007"]
    assert dots["c017"].y - dots["c001"].y > 50
    assert [rule.label for rule in plot.rules] == ["baseline 2.41 s", "target 1.5 s", "the C parser 1.38 s"]


def test_council_pictures_are_embedded_unless_too_large():
    assert "data:image/png;base64," in page(stories.council())
    html = page(stories.council(), image=lambda _: bytes(4_000_000))
    assert "data:image" not in html
    assert "too large: council/c003/page.png" in html


def test_changed_cases_are_listed():
    html = page(stories.cases())
    assert "Better on 9 cases" in html
    assert "Worse on 1 case" in html


def test_notebook_styles_reach_nothing_outside_the_summary():
    story = stories.noisy_timed()
    html = notebook_html(story.state, story.summary)
    styles = re.sub(r"/\*.*?\*/", "", re.search(r"<style>(.*)</style>", html, re.DOTALL)[1])
    selectors = [one.strip() for rule in re.findall(r"([^{}]+)\{", styles) for one in rule.split(",")]
    assert {selector.split()[0] for selector in selectors} == {".hc"}
    assert "<svg" in html
