import os

import numpy as np
import pytest

import hillclimb
from hillclimb import Action, OperatorResult
from tests.support.toys import ExtendLeader, Scripted, add_one, climb, committed, git, toy, wait_for, write


def outcomes(result):
    return [(candidate.status, candidate.reason) for candidate in result.candidates[1:]]


def test_a_gain_is_kept_and_its_patch_applies(tmp_path):
    result = climb(committed(toy(tmp_path)), Scripted())
    summary = result.summary()
    assert (summary["verdict"], summary["stop_reason"], summary["attempts"]) == ("improved", "attempts", 3)
    assert (result.baseline.score, result.best.score, result.gain.estimate) == (1, 4, 3)
    assert result.best.hypothesis == "step 3"
    git(tmp_path, "apply", summary["patch"])
    assert (tmp_path / "src/a").read_text() == "4\n"


def test_a_gain_is_positive_when_minimising_and_policies_see_higher_as_better(tmp_path):
    policy = ExtendLeader()
    result = climb(
        toy(tmp_path, direction="min"), Scripted({"src/a": "5\n"}, {"src/a": "-2\n"}), 2, policy=policy
    )
    assert (result.best.score, result.gain.estimate) == (-2, 3)
    assert policy.observed == [("c001", -5, "c000"), ("c002", 2, "c002")]


def test_with_no_gain_the_best_is_the_baseline_and_there_is_no_patch(tmp_path):
    result = climb(toy(tmp_path), Scripted({"src/a": "0\n"}), 1)
    summary = result.summary()
    assert (summary["verdict"], summary["best"]["id"], summary["patch"]) == ("no_gain", "c000", None)
    with pytest.raises(hillclimb.UsageError, match="no proven gain"):
        result.apply()


def test_what_is_out_of_scope_protected_unchanged_or_a_duplicate_is_not_measured(tmp_path):
    seen = []

    def measure(workdir):
        seen.append((workdir / "src/a").read_text())
        return float(seen[-1].split()[0])

    write(tmp_path, {"src/a": "1\n", "src/test_a.py": "pass\n", "other": "x\n"})
    problem = hillclimb.Problem(root=tmp_path, goal="Up", scope="src/**", measure=measure, direction="max")
    steps = [
        {"src/a": "7\n", "other": "y\n"},
        {"src/a": "8\n", "src/test_a.py": "assert 1\n"},
        {},
        {"src/a": "0\n"},
        {"src/a": "0\n"},
        {"src/a": "0  \n\n"},
    ]
    result = climb(problem, Scripted(*steps), len(steps))
    statuses, reasons = zip(*outcomes(result), strict=True)
    assert statuses == ("rejected", "rejected", "rejected", "scored", "rejected", "rejected")
    assert "other" in reasons[0] and "protected" in reasons[1] and "nothing" in reasons[2]
    assert reasons[4:] == ("It is the same as c004.", "It is the same as c004 but for whitespace.")
    assert seen.count("0\n") == 1 and not {"7\n", "8\n", "0  \n\n"} & set(seen)


def test_a_buggy_candidate_has_no_score_and_debug_is_told_why(tmp_path):
    guard = "! grep -q 9 src/a || { echo nine is forbidden; exit 1; }"
    agent = Scripted({"src/a": "9\n"}, {"src/a": "8\n"})
    result = climb(toy(tmp_path, guard=guard, scope=["src/a"]), agent, 2, policy="greedy")
    assert (result.candidates[1].status, result.candidates[1].score) == ("buggy", None)
    assert agent.requests[1].operator == "debug" and "nine is forbidden" in agent.prompts[1]
    assert agent.requests[1].inspirations == ({"src/a": b"1\n"},)
    assert result.best.id == "c002"


def test_new_deleted_renamed_binary_and_executable_files_reach_the_project(tmp_path):
    def reshape(request):
        folder = request.workdir / "src"
        (folder / "gone").unlink()
        (folder / "old").rename(folder / "new")
        write(folder, {"a": "5\n", "bin": b"\0\xff\n", "tool": "#!/bin/sh\n"})
        (folder / "tool").chmod(0o755)

    toy(tmp_path, {"src/gone": "0\n", "src/old": "0 moved\n"}, measure="cat src/a", scope=["src/**", "src/a"])
    climb(tmp_path, Scripted(reshape), 1).apply()
    assert sorted(path.name for path in (tmp_path / "src").iterdir()) == ["a", "bin", "new", "tool"]
    assert (tmp_path / "src/bin").read_bytes() == b"\0\xff\n" and os.access(tmp_path / "src/tool", os.X_OK)


def test_edits_to_the_live_project_do_not_reach_a_search(tmp_path):
    def meddle(request):
        write(tmp_path, {"src/b": "100\n", "hillclimb.toml": "broken"})
        add_one(request)

    assert climb(toy(tmp_path), Scripted(meddle), 2).best.score == 3


class Ensembles(ExtendLeader):
    def propose(self, view):
        if len(view.candidates) < 3:
            return Action("draft")
        return Action("ensemble", "c001", ("c002",)) if len(view.candidates) == 3 else None


@pytest.mark.parametrize(("second", "calls", "origin"), [("src/b", 2, "merge"), ("src/a", 3, "ensemble")])
def test_an_ensemble_calls_an_agent_only_on_conflict(tmp_path, second, calls, origin):
    agent = Scripted({"src/a": "4\n"}, {second: "6\n"}, {"src/a": "9\n"})
    result = climb(toy(tmp_path, {"src/b": "1\n"}), agent, 5, policy=Ensembles())
    assert (len(agent.requests), result.summary()["attempts"], result.best.score) == (calls, calls, 10)
    assert (result.best.origin, result.best.parents) == (origin, ("c001", "c002"))
    assert result.summary()["stop_reason"] == "exhausted"


def test_dummy_beside_a_paid_agent_spends_no_attempts(tmp_path):
    class PreferDummy(ExtendLeader):
        def propose(self, view):
            return Action("improve", view.best.id, agent="dummy")

    paid = Scripted(lambda request: write(request.workdir, {"src/b": f"{request.seed}\n"}))
    result = climb(toy(tmp_path), [paid, "dummy"], 3, policy=PreferDummy())
    assert len(paid.requests) == result.summary()["attempts"] == 3
    assert [candidate.origin for candidate in result.candidates].count("tuner") == 6


def test_routes_choose_the_agent_by_operator(tmp_path):
    settings = {"search.routes": {"improve": "command"}, "agent.command": "echo 50 > src/a"}
    unused = Scripted()
    result = climb(toy(tmp_path), unused, 1, settings=settings)
    assert (result.best.agent, result.best.score, unused.requests) == ("command", 50, [])


def test_a_secret_written_into_a_file_is_never_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "made-up-token-123456")
    result = climb(toy(tmp_path), Scripted({"src/a": "9 made-up-token-123456\n"}), 1)
    assert outcomes(result) == [("rejected", "It writes a secret into src/a.")]
    stored = [path.read_bytes() for path in result.folder.path.rglob("*") if path.is_file()]
    assert stored and not any(b"made-up-token" in content for content in stored)


def test_a_search_can_start_from_an_earlier_best_after_the_project_moved_on(tmp_path):
    first = climb(toy(tmp_path, {"src/b": "1\n"}), Scripted())
    write(tmp_path, {"src/b": "10\n"})
    agent = Scripted()
    second = climb(tmp_path, agent, 1, start_from=first.id, policy="greedy")
    assert [candidate.score for candidate in second.candidates] == [11, 14, 15]
    assert "step 3 -> 5, leads" in agent.prompts[0]


def test_an_agent_that_raises_is_a_failed_call(tmp_path):
    def explode(request):
        raise ValueError("no luck")

    result = climb(toy(tmp_path), Scripted(explode, add_one, OperatorResult(ok=True)), 2)
    assert outcomes(result)[0] == ("failed", "ValueError: no luck")
    assert (result.best.score, result.summary()["cost_usd"]) == (2, None)


def test_a_policy_that_names_no_candidate_is_told_so(tmp_path):
    class Lost(ExtendLeader):
        def propose(self, view):
            return Action("improve", "c042")

    with pytest.raises(hillclimb.UsageError, match="c042"):
        climb(toy(tmp_path), Scripted(), policy=Lost())


def test_a_broken_baseline_stops_the_search_before_any_call(tmp_path):
    agent = Scripted()
    for keys, cause in [
        ({"guard": "echo red; false"}, "red"),
        ({"measure": "echo 5"}, "does not depend"),
        ({"run": "true", "private": ["anwsers/**"]}, "matches no file"),
    ]:
        with pytest.raises(hillclimb.UsageError, match=cause):
            climb(toy(tmp_path, **keys), agent)
    assert not agent.requests and not hillclimb.searches()


def test_plugins_may_use_numpy_numbers_plain_strings_and_candidates(tmp_path):
    class ByObject(ExtendLeader):
        def propose(self, view):
            return Action("improve", view.best, [view.baseline])

    def loosely(request):
        add_one(request)
        return OperatorResult(
            ok=np.True_, summary=None, cost_usd=np.float32(0.5), tokens=hillclimb.Tokens(np.int64(3))
        )

    agent = Scripted(loosely, OperatorResult(ok=False, failure="auth"))
    summary = climb(toy(tmp_path), agent, np.int64(3), policy=ByObject()).summary()
    assert (summary["best"]["score"], summary["cost_usd"], summary["stop_reason"]) == (2, 0.5, "blocked")
    assert len(agent.requests) == 2


def test_an_ensemble_of_three_keeps_all_its_parents(tmp_path):
    class Three(ExtendLeader):
        def propose(self, view):
            return Action("draft") if view.attempts < 3 else Action("ensemble", "c001", ("c002", "c003"))

    agent = Scripted({"src/a": "2\n"}, {"src/b": "2\n"}, {"src/c": "2\n"}, {"src/a": "9\n"})
    assert climb(toy(tmp_path), agent, 4, policy=Three()).best.parents == ("c001", "c002", "c003")


def test_a_gain_that_only_a_pruned_leader_had_beaten_is_not_lost(tmp_path):
    class Drafts(ExtendLeader):
        def propose(self, view):
            return Action("draft")

    def prune_the_leader(request):
        hillclimb.load().prune("c001")
        wait_for(lambda: hillclimb.load().candidates[1].barred)
        write(request.workdir, {"src/a": "0\n"})

    agent = Scripted({"src/a": "9\n"}, {"src/a": "5\n"}, prune_the_leader)
    assert climb(toy(tmp_path), agent, policy=Drafts()).summary()["best"] == {"id": "c002", "score": 5}
