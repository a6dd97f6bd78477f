import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

import hillclimb
from tests.support.toys import (
    COMMAND,
    SUM,
    Scripted,
    cli,
    cli_json,
    climb,
    committed,
    git,
    toy,
    wait_for,
    write,
)

ADD_ONE = "n=$(cat src/a); echo $((n + 1)) > src/a; echo 'Hypothesis: one more'"
SUMMARY_KEYS = (
    "search state stop_reason verdict baseline best gain attempts measure_runs test_reads cost_usd patch"
)


def agent(line=ADD_ONE):
    return (
        "--agent",
        "command",
        "--set",
        f"agent.command={line}",
        "--policy",
        "greedy",
        "--set",
        "policy.drafts=1",
    )


def status():
    return hillclimb.load().summary()


def test_the_demo_improves_on_its_baseline():
    summary = cli_json("demo")
    assert list(summary)[:12] == SUMMARY_KEYS.split()
    assert summary["verdict"] == "improved" and summary["best"]["score"] > summary["baseline"]["score"]
    assert summary["sandbox"] != "off" and Path(summary["patch"]).read_text().startswith("diff --git")


@pytest.mark.parametrize("store", ["files", "sqlite"])
def test_a_search_from_flags_alone_can_be_read_and_applied(tmp_path, store):
    committed(write(tmp_path, {"src/a": "1\n"}))
    flags = (
        "--goal",
        "Up",
        "--scope",
        "src/**",
        "--measure",
        SUM,
        "--maximize",
        "--attempts",
        2,
        "--store",
        store,
    )
    summary = cli_json("run", *flags, *agent(), cwd=tmp_path)
    key = summary["search"]
    assert (summary["best"], summary["cost_usd"]) == ({"id": "c002", "score": 3}, None)
    assert git(tmp_path, "status", "--porcelain", "--ignored") == ""
    assert cli_json("status", key[:3]) == cli_json("status") == cli_json("resume") == summary
    assert [row["search"] for row in cli_json("ls")] == [key] and key in cli("ls").stdout
    assert "one more" in cli("show").stdout and "+3" in cli("show", key, "c2").stdout
    assert cli_json("show", "2")["decisions"][-1]["reason"] == "kept"
    assert cli("diff").stdout == Path(summary["patch"]).read_text()
    assert (
        "Up" in Path(cli("report").stdout.strip()).read_text()
        and "c002" in cli("report", "--markdown").stdout
    )
    assert "Improved" in cli("watch").stdout and cli_json("audit")["ok"]

    cli("apply", "--branch", "faster")
    assert git(tmp_path, "show", "faster:src/a") == "3\n" and (tmp_path / "src/a").read_text() == "1\n"
    write(tmp_path, {"src/a": "mine\n"})
    assert "src/a" in cli("apply", exits=2).stderr and (tmp_path / "src/a").read_text() == "mine\n"
    git(tmp_path, "checkout", ".")
    cli("apply")
    assert (tmp_path / "src/a").read_text() == "3\n"

    cli("rm", key)
    assert cli_json("ls") == [] and not Path(summary["patch"]).parent.exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "budget.atempts=3"], "attempts"),
        (["--attempts", "0"], "budget.attempts"),
        (["--budget", "soon"], "not a duration"),
        (["--time", "true"], "guard"),
        (["--measure", "no-such-program src"], "no-such-program"),
        (["--measure", "echo fast"], "fast"),
        (["--measure", "echo fast", "--detach"], "fast"),
        (["--parallel", "many"], "integer"),
        (["--set", "prompts=src"], "no template"),
        (["--policy", "zipfile:ZipFile"], "could not be built"),
        (["--policy", "gredy"], "greedy"),
        (["--agent", "clod"], "claude-code"),
        (["--store", "mongo"], "sqlite"),
        (["--sandbox", "jail"], "bubblewrap"),
        (["--minimize", "--maximize"], "not both"),
    ],
)
def test_a_mistake_gets_one_clear_message(tmp_path, flags, cause):
    done = cli("run", toy(tmp_path), "--agent", "dummy", *flags, "--json", exits=2)
    assert done.stderr.count("Error:") == 1 and cause in done.stderr
    assert cause in json.loads(done.stdout)["error"] and not hillclimb.searches()


def test_with_no_agent_installed_the_error_offers_dummy(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "--agent dummy" in cli("run", toy(tmp_path), exits=2).stderr


def test_init_writes_a_file_to_fill_in_and_never_overwrites_it(tmp_path):
    cli("init", cwd=tmp_path)
    assert "goal" in cli("verify", cwd=tmp_path, exits=2).stderr
    assert "exists already" in cli("init", cwd=tmp_path, exits=2).stderr
    assert "circles" in cli("init", "--example").stdout


def test_verify_measures_the_baseline_and_leaves_no_search(tmp_path):
    found = cli_json("verify", toy(tmp_path), "--repeat", 2)
    assert (found["score"], found["deterministic"], found["scores"]) == (1, True, [1, 1])
    assert not list(Path(os.environ["HILLCLIMB_DIR"]).glob("searches/*"))


def test_an_unproven_leader_is_offered_and_labelled(tmp_path):
    cli("run", toy(tmp_path), *agent(), "--attempts", 1, "--set", "keep.min_gain=5")
    assert cli("diff").stdout == "" and "--leader" in cli("diff").stderr
    done = cli("diff", "--leader")
    assert "+2" in done.stdout and "unproven" in done.stderr


def test_a_detached_search_can_be_steered_stopped_and_resumed(tmp_path):
    line = f"grep -q patience || {{ test $(cat src/a) = 1 || sleep 600; }}; {ADD_ONE}"
    key = cli_json("run", toy(tmp_path), *agent(line), "--attempts", 3, "--detach")["search"]
    try:
        wait_for(lambda: list(hillclimb.load().folder.candidate("c002").glob("agent-*.log")))
        assert cli_json("status")["state"] == "running"
        assert "Another engine" in cli("resume", exits=3).stderr
        cli("rm", key, exits=3)
    finally:
        cli("stop")
    assert (status()["state"], status()["stop_reason"], status()["best"]["id"]) == (
        "stopped",
        "stopped",
        "c001",
    )
    cli("note", key, "Have patience.")
    assert "cannot change" in cli("resume", "--set", "guard=true", exits=2).stderr
    summary = cli_json("resume", "--attempts", 4)
    assert (summary["state"], summary["attempts"], summary["best"]["score"]) == ("finished", 4, 4)
    assert "has finished" in cli("prune", "c001", exits=2).stderr


def test_ctrl_c_stops_in_order_and_says_how_to_resume(tmp_path):
    engine = subprocess.Popen(
        [*COMMAND, "run", toy(tmp_path), *agent("sleep 600")],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        wait_for(
            lambda: list(Path(os.environ["HILLCLIMB_DIR"]).glob("searches/*/candidates/c001/agent-*.log"))
        )
        engine.send_signal(signal.SIGINT)
        output, _ = engine.communicate(timeout=60)
    finally:
        engine.kill()
    assert engine.returncode == 130 and f"hillclimb resume {status()['search']}" in output
    cli("stop", "--finish")
    assert cli_json("resume")["state"] == "finished"


def test_a_policy_can_come_from_a_file(tmp_path):
    source = """
from hillclimb import Action
class Once:
    name, params = "once", {}
    def propose(self, view): return None if view.attempts else Action("draft", hint="Only once.")
    def observe(self, view, candidate): pass
"""
    project = toy(tmp_path / "project", {"mine.py": source})
    flags = "--agent", "command", "--set", f"agent.command=grep -q 'Only once.' && {ADD_ONE}"
    summary = cli_json("run", project, "--policy", "mine.py:Once", *flags, cwd=tmp_path)
    assert not (project / "__pycache__").exists()
    assert (summary["stop_reason"], summary["verdict"]) == ("exhausted", "improved")


def test_an_agents_words_cannot_drive_the_terminal(tmp_path):
    line = r"printf '2 \033]0;title\007\n' > src/a; printf 'Hypothesis: \033[2Jclear'"
    done = cli("run", toy(tmp_path), *agent(line), "--attempts", 1)
    shown = done.stdout + done.stderr + cli("show").stdout + cli("show", "c001").stdout
    assert "clear" in shown and "\x1b" not in shown


def test_the_shell_completes_commands_plugins_and_searches(tmp_path, monkeypatch):
    key = climb(toy(tmp_path), Scripted(), 1).id
    monkeypatch.setenv("_HILLCLIMB_COMPLETE", "bash_complete")
    searches = [(f"{command} {key[0]}", key) for command in ("status", "show", "diff", "prune")]
    for typed, offered in [("sta", "status"), ("run --policy gr", "greedy"), *searches]:
        monkeypatch.setenv("COMP_WORDS", f"hillclimb {typed}")
        monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
        assert cli().stdout.split() == [f"plain,{offered}"]


def test_doctor_names_the_remedy_for_each_agent():
    findings = {finding["subject"]: finding for finding in cli_json("doctor", exits=2)["findings"]}
    assert findings["git"]["ok"] and any(
        name.startswith("sandbox") and each["ok"] for name, each in findings.items()
    )
    assert not findings["agent codex"]["ok"] and "codex" in findings["agent codex"]["detail"]


def test_a_quoted_number_and_a_terminal_that_lacks_a_character_are_no_obstacle(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    done = cli("run", toy(tmp_path, target="2"), *agent())
    assert "Improved: score 1 ? 2" in done.stdout and status()["stop_reason"] == "target"


def test_32_engines_start_together_on_one_new_sqlite_file(tmp_path):
    flags = "--attempts", "1", "--store", "sqlite", "--sandbox", "off", "--json"
    argv = [*COMMAND, "run", toy(tmp_path), *agent(), *flags]
    engines = [
        subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(32)
    ]
    outputs = [engine.communicate() for engine in engines]
    assert [errors for engine, (_, errors) in zip(engines, outputs, strict=True) if engine.returncode] == []
    stored = {result.id: result for result in hillclimb.searches()}
    assert stored.keys() == {json.loads(summary)["search"] for summary, _ in outputs} and len(stored) == 32
    assert all(result.best.score == 2 and result.state.ended for result in stored.values())
