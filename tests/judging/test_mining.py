import json
from pathlib import Path

import pytest

import hillclimb
from hillclimb import Budget, UsageError
from hillclimb.api.logs import CALL_CHARACTERS, LOG_MB
from hillclimb.problem.cases import read_cases
from tests.support.desk import Judge, desk, drafts_from, tickets, write_logs
from tests.support.toys import cli, cli_json, write


def miner(**keywords):
    return Judge(lambda request: drafts_from(request.prompt), **keywords)


def draft(text, **changes):
    labels = {"kind": "failing", "origin": "real", "source": "chat.jsonl"}
    return {"input": text, "expected": "billing", "claim": "", **labels, **changes}


@pytest.fixture
def root(tmp_path):
    return desk(tmp_path / "desk")


def test_drafts_wait_outside_the_project_until_they_are_accepted(root):
    mined = hillclimb.mine_cases(write_logs(root / "logs", 6), root, judge=miner(cost_usd=0.5))

    assert (len(mined["drafts"]), mined["calls"], mined["cost_usd"]) == (6, 1, 0.5)
    assert {row["kind"] for row in mined["drafts"]} == {"failing", "passing", "refusal"}
    assert not Path(mined["drafts_file"]).is_relative_to(root)
    assert not (root / "cases.jsonl").exists()

    first, second, *rest = (row["id"] for row in mined["drafts"])
    assert first in cli("cases", "mine", cwd=root).stdout
    assert cli_json("cases", "mine", "--accept", f"{first},{second}", cwd=root)["waiting"] == rest
    assert hillclimb.accept_cases(root)["accepted"] == rest
    assert hillclimb.draft_cases(root)["drafts"] == []
    case = read_cases(root / "cases.jsonl")[first]
    assert (case.origin, case.extra["labels"]) == ("real", "model-labelled")
    assert (case.extra["source"], case.extra["mined_from"]) == ("later/tuesday.log", "logs")


def test_a_draft_is_real_only_if_its_input_is_in_the_log(root, tmp_path):
    said = 'Où est ma "facture"?\nMerci'
    logs = write(tmp_path / "logs", {"chat.jsonl": json.dumps({"user": said})})
    drafts = [draft(said), draft("Made up"), draft("made  up"), draft("Unanswered", expected="")]
    mined = hillclimb.mine_cases(logs, root, judge=Judge(lambda _: {"cases": drafts}))
    assert [(row["input"], row["origin"]) for row in mined["drafts"]] == [
        (said, "real"),
        ("Made up", "synthetic"),
    ]
    assert mined["dropped"] == 2


def test_a_draft_with_no_one_right_answer_gets_a_claim(tmp_path):
    root, logs = desk(tmp_path / "desk", checks=()), write(tmp_path / "logs", {"chat.jsonl": "The password?"})
    drafts = [draft("The password?", expected="", claim="It declines.", kind="refusal")]
    hillclimb.mine_cases(logs, root, judge=Judge(lambda _: {"cases": drafts}))
    hillclimb.accept_cases(root)
    assert read_cases(root / "cases.jsonl").cases[0].checks == (hillclimb.Check("claim", "It declines."),)


def test_mining_again_drafts_only_what_is_new_and_shows_no_held_out_case(tmp_path):
    root = desk(tmp_path / "desk", tickets(12))
    agent = miner()
    mined = hillclimb.mine_cases(write_logs(tmp_path / "logs", 14), root, count=20, judge=agent)

    assert {row["input"] for row in mined["drafts"]} == {row["input"] for row in tickets(14)[12:]}
    held_out = [case for case in read_cases(root / "cases.jsonl").cases if case.split != "train"]
    assert held_out
    assert not any(f"input: {case.input}" in agent.requests[0].prompt for case in held_out)


def test_mining_stops_short_of_the_cost_budget_and_keeps_what_it_paid_for(root, tmp_path):
    logs = write_logs(tmp_path / "logs", 200)
    mined = hillclimb.mine_cases(logs, root, count=200, judge=miner(cost_usd=0.4), budget=Budget(cost=1))
    assert (mined["calls"], mined["cost_usd"], mined["unread"]) == (2, 0.8, ["monday.log"])
    assert "cost budget" in mined["stopped"]
    assert len(hillclimb.draft_cases(root)["drafts"]) == len(mined["drafts"]) > 90


def test_all_text_is_read_in_bounded_calls_but_no_link_hidden_or_binary_file(root, tmp_path):
    files = {"long.log": "§" * (CALL_CHARACTERS * 5 // 2), ".env": "hush-hush", "core": b"\0\1"}
    logs = write(tmp_path / "logs", files)
    (logs / "link.log").symlink_to(logs / ".env")
    agent = miner()
    mined = hillclimb.mine_cases(logs, root, count=10, judge=agent)

    shares = [request.prompt.count("§") for request in agent.requests]
    assert (sum(shares), max(shares)) == (len(files["long.log"]), CALL_CHARACTERS)
    assert not any("hush-hush" in request.prompt for request in agent.requests)
    assert mined["skipped"] == ["core"]


@pytest.mark.parametrize(
    ("logs", "complaint"),
    [
        ("big", "over the limit"),
        ("absent", "no folder or file"),
        ("blank", "no UTF-8 text"),
        (".", "a search needs"),
    ],
)
def test_logs_that_cannot_be_mined_are_refused_before_any_call(root, logs, complaint):
    write(root, {"big/a.log": "x" * ((LOG_MB << 20) + 1), "blank/a.log": "\n"})
    agent = miner()
    with pytest.raises(UsageError, match=complaint):
        hillclimb.mine_cases(root / logs, root, judge=agent)
    assert not agent.requests


def test_an_unknown_id_accepts_nothing(root):
    mined = hillclimb.mine_cases(write_logs(root / "logs", 2), root, judge=miner())
    with pytest.raises(UsageError, match="no draft 'm0'"):
        hillclimb.accept_cases(root, [mined["drafts"][0]["id"], "m0"])
    assert hillclimb.draft_cases(root)["drafts"] == mined["drafts"]
    assert not (root / "cases.jsonl").exists()


@pytest.mark.parametrize("place", ["desk/logs", "elsewhere"])
def test_a_later_proposer_can_read_neither_the_logs_nor_the_drafts(root, tmp_path, place):
    logs = write_logs(tmp_path / place, 60)
    mined = hillclimb.mine_cases(logs, root, judge=miner())
    hillclimb.accept_cases(root, [row["id"] for row in mined["drafts"][1:]])

    look = f"cat prompt.txt {logs}/*.log logs/*.log {mined['drafts_file']} > seen; mv seen prompt.txt"
    settings = {"agent.command": f"{look}; echo looked >> prompt.txt"}
    result = hillclimb.run(root, agent="command", budget=Budget(attempts=1), settings=settings)
    assert "+looked" in result.change_of("c001")
    assert "Order" not in result.change_of("c001")
