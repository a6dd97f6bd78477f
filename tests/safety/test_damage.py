"""Damage to a stored search is found and named, and stays with that search."""

import json
import sqlite3
from contextlib import closing

import pytest

import hillclimb
from tests.support.toys import Scripted, cli, cli_json, climb, toy


def replace(path, old, new):
    assert old in path.read_text()
    path.chmod(0o644)
    path.write_text(path.read_text().replace(old, new))


def edit_journal(result, edit):
    """Give the journal the lines that `edit` makes of its own."""
    lines = edit(result.store.journal(result.id).read())
    if not hasattr(result.store, "path"):
        (result.folder.path / "journal.jsonl").write_text("".join(f"{line}\n" for line in lines))
        return
    with closing(sqlite3.connect(result.store.path)) as database, database:
        database.execute("DELETE FROM hillclimb_journal WHERE key = ?", [result.id])
        rows = [(result.id, number, line) for number, line in enumerate(lines, 1)]
        database.executemany("INSERT INTO hillclimb_journal VALUES (?, ?, ?)", rows)


def garble_line_5(lines):
    return [*lines[:4], lines[4].replace("elapsed", "elapseD"), *lines[5:]]


DAMAGES = {
    "an edited record": (lambda result: edit_journal(result, garble_line_5), "journal", "line 5"),
    "a lost record": (
        lambda result: edit_journal(result, lambda lines: lines[:2] + lines[3:]),
        "journal",
        "line 3",
    ),
    "a lost end": (lambda result: edit_journal(result, lambda lines: lines[:7]), "journal", "line 7"),
    "no journal": (lambda result: edit_journal(result, lambda lines: []), "journal", "missing"),
    "an edited scorer": (
        lambda result: replace(result.snapshot.path("score.sh"), "cat", "tac"),
        "instrument",
        "score.sh",
    ),
    "a lost scorer": (lambda result: result.snapshot.path("score.sh").unlink(), "instrument", "score.sh"),
    "an edited command": (
        lambda result: replace(result.folder.path / "search.json", "sh score.sh", "echo 9"),
        "instrument",
        "commands",
    ),
    "an edited candidate": (
        lambda result: replace(result.folder.candidate("c001") / "changeset", "\n2", "\n9"),
        "candidates",
        "c001",
    ),
    "a lost candidate": (
        lambda result: (result.folder.candidate("c001") / "changeset").unlink(),
        "candidates",
        "c001",
    ),
    "an edited patch": (lambda result: replace(result.patch, "+3", "+9"), "patch", "c002"),
    "a lost patch": (lambda result: result.patch.unlink(), "patch", "c002"),
}


@pytest.fixture
def project(tmp_path):
    return toy(tmp_path, {"score.sh": "cat src/a"}, measure="sh score.sh")


@pytest.mark.parametrize("kind", DAMAGES)
def test_audit_names_each_kind_of_damage(project, kind):
    damage, subject, words = DAMAGES[kind]
    result = climb(project, Scripted(), attempts=2)
    assert all(finding.ok for finding in hillclimb.audit())
    damage(result)
    (finding,) = [finding for finding in cli_json("audit", exits=2)["findings"] if not finding["ok"]]
    assert finding["subject"] == subject
    assert words in finding["detail"]


@pytest.mark.parametrize("store", ["files", "sqlite"])
def test_a_damaged_journal_is_named_by_line_and_affects_no_other_search(project, store):
    damaged, sound = (climb(project, Scripted(), attempts=2, store=store) for _ in range(2))
    edit_journal(damaged, garble_line_5)

    for command in ("status", "resume"):
        assert "damaged at line 5" in cli(command, damaged.id, exits=1).stderr
    assert [row["search"] for row in hillclimb.listing()] == [damaged.id, sound.id]
    assert json.dumps(hillclimb.load(sound.id).summary()) == json.dumps(sound.summary())
    assert climb(project, Scripted(), store=store).verdict == "improved"

    cli("rm", damaged.id)
    assert not damaged.folder.path.exists()
    assert damaged.id not in [each.id for each in hillclimb.searches()]


def test_no_score_is_offered_once_the_scorer_was_edited(project):
    search = hillclimb.Search.start(project, agent="dummy", sandbox="off", seed=1)
    with pytest.raises(KeyboardInterrupt), search:
        for _ in search:
            if search.result.verdict == "improved":
                raise KeyboardInterrupt
    assert search.result.summary()["state"] == "stopped"
    replace(search.result.snapshot.path("score.sh"), "cat", "tac")

    summary = cli_json("resume", exits=2)

    assert (summary["stop_reason"], summary["verdict"], summary["patch"]) == ("tampered", "no_gain", None)
    assert not search.result.folder.patch.exists()
