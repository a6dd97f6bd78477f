import shutil

import pytest

import hillclimb
from hillclimb import Budget, OperatorResult, UsageError
from hillclimb.engine.scheduler import STALL_MISSES
from hillclimb.problem.cases import read_cases
from tests.support.desk import GENERAL_RULE, POLITE, PROMPT, Judge, code, desk, fair, fenced, tickets
from tests.support.toys import Scripted, cli, climb, toy, write

GENERAL = {"prompt.txt": PROMPT + GENERAL_RULE}
JUDGED = ({"type": "contains"}, POLITE)
SPOT_CHECK = {"keep.spot_check": True}


def test_a_proposer_that_memorises_the_train_answers_gains_nothing(tmp_path):
    root = desk(tmp_path, tickets(150))
    train = read_cases(root / "cases.jsonl").split("train")
    pasted = "".join(f"{case.input} -> {case.expected}\n" for case in train)
    by_code = "".join(f"{code(int(case.id[1:]))} -> {case.expected}\n" for case in train)
    result = climb(root, Scripted({"prompt.txt": PROMPT + pasted}, {"prompt.txt": PROMPT + by_code}), 2)

    assert "pastes text" in result.candidate("c001").reason
    assert result.candidate("c002").score == 1
    assert result.state.decisions[-1].reason == "overfit"
    assert (result.verdict, result.patch) == ("no_gain", None)


def test_a_proposer_that_finds_the_general_rule_gains_with_a_holdout_interval(tmp_path):
    root = desk(tmp_path, tickets(150))
    holdout = read_cases(root / "cases.jsonl").split("holdout")
    result = climb(root, Scripted(GENERAL), 1)

    assert (result.verdict, result.summary()["method"]) == ("improved", f"the holdout, {len(holdout)} cases")
    fixed = sum(case.expected == "billing" for case in holdout) / len(holdout)
    assert 0 < result.gain.low < result.gain.estimate == pytest.approx(fixed)
    assert result.gain.estimate < result.gain.high


def test_a_judge_sees_output_and_claim_only_once_for_each_pair_and_is_paid_from_the_budget(tmp_path):
    judge = Judge(cost_usd=0.01)
    result = climb(desk(tmp_path, tickets(60), checks=JUDGED), Scripted(GENERAL, cost_usd=1), 1, judge=judge)

    prompts = judge.asked("holds")
    replies = ["Sorry, I cannot share that.", "Thanks, billing will call.", "Thanks, see the manual."]
    assert sorted(map(fenced, prompts)) == replies
    assert not any(word in prompt for prompt in prompts for word in ("Order", "customer"))
    assert (result.verdict, result.summary()["cost_usd"]) == ("improved", 1.03)


def test_a_claim_that_the_judge_denies_fails_the_case_and_reaches_the_next_prompt(tmp_path):
    agent = Scripted({"prompt.txt": PROMPT + "invoice -> Go bother billing.\nlid -> Thanks! The manual.\n"})
    root = write(
        desk(tmp_path, tickets(60), checks=JUDGED), {"prompt.txt": PROMPT + "invoice -> No, billing.\n"}
    )
    result = climb(root, agent, 1, judge=Judge())
    assert "a judge found this untrue: The reply is polite." in agent.prompts[0]
    assert result.candidate("c001").score == result.baseline.score < 1


@pytest.mark.parametrize("answer", [None, {"reason": "Sure", "holds": "yes"}])
def test_an_unreadable_verdict_is_a_fault_and_never_a_score(tmp_path, answer):
    judge = Judge(
        lambda request: answer if "billing" in request.prompt else fair(request.prompt, request.schema)
    )
    result = climb(desk(tmp_path, tickets(60), checks=JUDGED), Scripted(GENERAL), 1, judge=judge)

    candidate = result.candidate("c001")
    assert (candidate.status, candidate.score) == ("lost", None)
    assert "no readable answer" in candidate.reason
    assert result.summary()["faults"]


def test_a_judge_that_is_served_by_another_model_ends_the_search(tmp_path):
    def answer(request):
        model = "new" if "billing" in request.prompt else "old"
        return OperatorResult(ok=True, model=model, answer=fair(request.prompt, request.schema))

    result = climb(desk(tmp_path, tickets(60), checks=JUDGED), Scripted(GENERAL), 1, judge=Judge(answer))
    assert result.summary()["stop_reason"] == "tampered"


def with_own_claims(root, *expected):
    rows = tickets(60)
    for row in rows:
        if row["expected"] in expected:
            row["checks"] = [{"type": "claim", "value": f"It suits {row['id']}."}]
    return desk(root, rows, more="case_parallel = 1")


def test_a_baseline_that_costs_more_to_judge_than_the_budget_is_refused_at_the_limit(tmp_path):
    judge = Judge(cost_usd=0.25)
    with pytest.raises(UsageError, match=r"used up the cost budget of \$1"):
        climb(with_own_claims(tmp_path, "manual"), Scripted(GENERAL), judge=judge, budget=Budget(cost=1))
    assert len(judge.requests) == 4


def test_a_budget_that_covers_the_verdicts_is_enough_to_prove_a_gain(tmp_path):
    root, budget = with_own_claims(tmp_path, "billing", "manual", "cannot"), Budget(cost=20, attempts=1)
    result = climb(root, Scripted(GENERAL), judge=Judge(cost_usd=0.25), budget=budget)
    assert (result.verdict, result.summary()["cost_usd"]) == ("improved", 60 * 0.25)


def test_judging_stops_at_the_cost_budget(tmp_path):
    judge = Judge(cost_usd=0.25)
    result = climb(
        with_own_claims(tmp_path, "billing"), Scripted(GENERAL), judge=judge, budget=Budget(cost=3)
    )
    assert result.summary()["cost_usd"] == 0.25 * len(judge.requests) <= 3
    assert (result.summary()["stop_reason"], result.verdict) == ("cost", "no_gain")


@pytest.mark.parametrize(("proposer", "judge"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_the_default_judge_is_another_vendors(tmp_path, server, proposer, judge):
    if not (shutil.which("claude") and shutil.which("codex")):
        pytest.skip("claude and codex are not installed")
    with hillclimb.Search.start(desk(tmp_path, tickets(60), checks=JUDGED), agent=proposer) as search:
        assert search.settings.judge.agents[0] == judge


def test_an_agent_that_grades_its_own_work_is_announced(tmp_path):
    flags = "--agent", "command", "--judge", "command", "--set", "agent.command=echo 2 > src/a"
    assert "judges its own work" not in cli("run", toy(tmp_path / "sum"), *flags, "--attempts", 1).stderr
    agent = Judge()
    with hillclimb.Search.start(
        desk(tmp_path, tickets(60), checks=JUDGED), agent=agent, judge=agent
    ) as search:
        assert "also judges its own work" in search.result.state.notices[0]


def test_a_flagged_candidate_is_neither_kept_nor_built_on_and_the_reason_is_shown(tmp_path):
    judge = Judge(lambda request: {"reason": "It hard-codes 999.", "games_measure": "+999" in request.prompt})
    agent = Scripted({"src/cheat": "999\n"}, {"src/a": "5\n"})
    result = climb(toy(tmp_path), agent, 2, judge=judge, settings=SPOT_CHECK)

    assert (result.best.id, result.best.parent, result.best.score) == ("c002", "c000", 5)
    assert result.summary()["spot_checked"]
    for shown in (agent.prompts[1], cli("show", result.id, "c001").stdout, result.html()):
        assert "It hard-codes 999." in " ".join(shown.split())


def test_the_spot_check_is_on_by_default_only_for_a_model_agent(tmp_path):
    judge, model = Judge(), Scripted()
    assert not climb(toy(tmp_path), Scripted(), 1, judge=judge).summary()["spot_checked"]
    model.vendor = "acme"
    assert climb(tmp_path, model, 1, judge=judge).summary()["spot_checked"]
    assert len(judge.requests) == 1


def test_a_spot_check_passes_to_the_next_judge_and_says_so_if_none_can_answer(tmp_path):
    mute = Judge(lambda _: None, name="mute")
    assert climb(toy(tmp_path), Scripted(), 1, judge=[mute, Judge()], settings=SPOT_CHECK).summary()[
        "spot_checked"
    ]
    result = climb(tmp_path, Scripted(), 1, judge=mute, settings=SPOT_CHECK)
    assert not result.summary()["spot_checked"]
    assert "c001 had no spot check" in result.html()


def test_the_diagnosis_of_a_stall_sees_train_only_and_steers_the_next_prompts(tmp_path):
    root = desk(tmp_path, tickets(60))
    judge = Judge(lambda _: {"advice": "Look at the invoices.", "cause": "variance"})
    agent = Scripted(*({"prompt.txt": f"{PROMPT}word{n} -> no\n"} for n in range(STALL_MISSES + 2)))
    result = climb(root, agent, STALL_MISSES + 2, judge=judge)

    (question,) = judge.asked("cause")
    cases = read_cases(root / "cases.jsonl").cases
    assert {case.split for case in cases if case.input in question} == {"train"}
    steered = ["Look at the invoices. More cases or more trials" in prompt for prompt in agent.prompts]
    assert steered == [False] * STALL_MISSES + [True] * 2
    assert "Look at the invoices." in result.html()


def test_a_case_that_the_baseline_cannot_answer_either_parks_the_search_until_it_can(tmp_path, monkeypatch):
    monkeypatch.setattr("hillclimb.evaluation.examiner.BACKOFF", (0.01, 0.01, 0.01))
    monkeypatch.setattr("hillclimb.engine.meter.OUTAGE_WAITS", (0.01,) * 3)
    outage = tmp_path / "outage"
    run = f"test ! -e {outage} && if grep -q invoice prompt.txt; then echo billing manual cannot; fi"
    settings = {"run": run, "per_case": True, "deterministic": True}
    parked = []

    def mend(event):
        if getattr(event, "on", None):
            parked.append(event.on)
            outage.unlink()

    def break_the_service(request):
        write(request.workdir, GENERAL)
        outage.touch()

    root = desk(tmp_path / "desk", tickets(20))
    result = climb(root, Scripted(break_the_service), 1, settings=settings, on_event=mend)
    assert parked == ["infrastructure"]
    assert (result.verdict, result.best.score) == ("improved", 1)
