from benchmarks.speed.__main__ import PAGE, line, rows, with_figures
from benchmarks.speed.harness import Bench, Sizes

TINY = Sizes(candidates=10, long_search=10, files=30, attempts=10, cases=1000, searches=3, repeats=1)


def test_the_harness_measures_real_searches_and_its_table_replaces_the_pages_figures(tmp_path):
    bench = Bench(tmp_path, TINY, with_peers=False)

    table = list(rows(bench, ["growth", "repository", "commands"]))

    assert [row for row in table if not row.figure[0].isdigit()] == []
    assert {"`--help`", "`ls` on 3 searches", "30 files: records per candidate"} < {r.measure for r in table}
    assert bench.small_search[1].found["summary"]["best"] == {"id": "c010", "score": 11}
    figures = "\n".join(map(line, table))
    page = with_figures(with_figures(PAGE.read_text("utf-8"), "stale figures"), figures)
    rest = PAGE.read_text("utf-8").partition("<!-- end -->")[2]
    assert rest and page.endswith(f"<!-- figures -->\n{figures}\n<!-- end -->{rest}")
    assert "stale figures" not in page
