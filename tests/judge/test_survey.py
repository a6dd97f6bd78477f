import hillclimb
from tests.support.judging import OFF, case_toy, search_folders, won
from tests.support.toys import cli, cli_json, toy, write


def test_survey_ranks_by_regression_then_failing_cases_then_headroom(tmp_path):
    toy(tmp_path / "broken", measure="exit 3")
    write(tmp_path, {"misspelt/hillclimb.toml": "gaol = 1", "node_modules/x/hillclimb.toml": ""})
    toy(tmp_path / "done", target=1)
    toy(tmp_path / "near", target=2)
    toy(tmp_path / "deep/far", target=10)
    case_toy(tmp_path / "failing")
    won(toy(tmp_path / "held"), {"src/a": "5\n"}).apply()
    won(toy(tmp_path / "lost"), {"src/a": "5\n"})

    rows = cli_json("survey", tmp_path, "--sandbox", "off")

    assert [(row["problem"], row["status"], row["score"], row["failing"]) for row in rows] == [
        ("lost", "regressed", 1, None),
        ("failing", "ok", 1 / 3, 20),
        ("deep/far", "ok", 1, None),
        ("near", "ok", 1, None),
        ("held", "ok", 5, None),
        ("done", "ok", 1, None),
        ("broken", "unavailable", None, None),
        ("misspelt", "unavailable", None, None),
    ]
    assert [row["headroom"] for row in rows[2:]] == [0.9, 0.5, None, 0, None, None]
    assert "status 3" in rows[-2]["reason"]
    assert "'goal'" in rows[-1]["reason"]
    assert len(search_folders()) == 2


def test_survey_uses_a_saved_reference_and_calls_a_crash_a_regression(tmp_path):
    root = toy(tmp_path / "one", measure="cat src/a*")
    result = won(root, {"src/a": "5\n"})
    hillclimb.save_reference(root / "best.json")
    hillclimb.remove(result.id)
    (root / "src/a").unlink()

    (row,) = hillclimb.survey(tmp_path, **OFF)

    assert (row["status"], row["score"], row["search"]) == ("regressed", None, result.id)
    assert "regressed" in cli("survey", cwd=tmp_path).stdout


def test_a_folder_with_no_problem_is_an_error(tmp_path):
    assert "no problem under" in cli("survey", tmp_path, exits=2).stderr
