"""One search on PostgreSQL, seen and steered from a machine that has none of its files."""

import json
import os
import subprocess
from pathlib import Path

import hillclimb
from tests.support.postgres import running_postgres
from tests.support.toys import COMMAND, cli, cli_json, toy, wait_for


def test_another_machine_follows_and_steers_a_search_through_a_database_restart(tmp_path, monkeypatch):
    tally, go = tmp_path / "tally", tmp_path / "go"
    # From the third call on, each waits for a file of its own.
    command = (
        f"echo call >> {tally}; n=$(( $(wc -l < {tally}) )); "
        f"until test $n -lt 3 -o -e {go}$n; do sleep 0.05; done; echo $(( n + 1 )) > src/a"
    )

    def calls():
        return len(tally.read_text().split()) if tally.exists() else 0

    with running_postgres() as server:
        monkeypatch.setenv("HILLCLIMB_STORE_URL", server.new_database())
        flags = ["--agent=command", "--attempts=9", "--sandbox=off", f"--set=agent.command={command}"]
        engine = subprocess.Popen(
            [*COMMAND, "run", toy(tmp_path / "p"), *flags, "--json"], stdout=subprocess.PIPE
        )
        own_folder, watcher = os.environ["HILLCLIMB_DIR"], None
        try:
            monkeypatch.setenv("HILLCLIMB_DIR", str(tmp_path / "another"))
            wait_for(lambda: calls() == 3)
            (row,) = cli_json("ls")
            assert row["state"] == cli_json("status", row["search"])["state"] == "running"
            watcher = subprocess.Popen(
                [*COMMAND, "watch", row["search"]],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            seen = watcher.stdout.readline()

            server.stop()
            go.with_name("go3").touch()
            wait_for(lambda: written(own_folder, "c003"))
            server.start()
            wait_for(lambda: calls() == 4)

            cli("prune", row["search"], "c003")
            wait_for(lambda: hillclimb.load().state.candidates["c003"].barred)
            cli("stop", row["search"])
            summary = json.loads(engine.communicate(timeout=60)[0])
            seen += watcher.communicate(timeout=60)[0]
        finally:
            for process in filter(None, (engine, watcher)):
                process.kill()
        assert (summary["state"], summary["best"]["id"], summary["attempts"]) == ("stopped", "c002", 4)
        assert [each.score for each in hillclimb.load().candidates[:4]] == [1, 2, 3, 4]
        assert cli_json("status")["best"] == summary["best"]
        assert watcher.returncode == 0 and "c003" in seen
        monkeypatch.setenv("HILLCLIMB_DIR", own_folder)
        cli("audit")


def written(folder, candidate):
    return any(Path(folder).glob(f"searches/*/candidates/{candidate}/changeset"))
