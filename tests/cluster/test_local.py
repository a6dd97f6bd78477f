"""The cluster that `executor = "dask"` starts."""

import os
import socket
import ssl
import subprocess
from pathlib import Path

import psutil
import pytest

import hillclimb
from tests.support.dask import sleepers_below
from tests.support.machine import are_gone, free_port
from tests.support.toys import COMMAND, cli_json, toy, wait_for

pytest.importorskip("distributed")


def test_a_local_cluster_keeps_to_loopback_hides_its_key_and_ends_with_its_engine(tmp_path):
    data, problem = Path(os.environ["HILLCLIMB_DIR"]), toy(tmp_path)
    command = (
        f"cat {data}/searches/*/work/*/dask/key.pem; echo threads=$OMP_NUM_THREADS seed=$PYTHONHASHSEED; "
        "test $(cat src/a) = 2 && sleep 600; echo 2 > src/a"
    )
    flags = ["--agent=command", "--attempts=2", "--policy=greedy", "--set=policy.drafts=1"]
    flags += ["--set=search.executor=dask", f"--set=agent.command={command}"]
    with subprocess.Popen([*COMMAND, "run", problem, *flags]) as engine:
        try:
            wait_for(lambda: sleepers_below(engine.pid), 120)
            family = psutil.Process(engine.pid).children(recursive=True)
            ports = [
                each.laddr for one in family for each in one.net_connections() if each.status == "LISTEN"
            ]
            assert {port.ip for port in ports} == {"127.0.0.1"}
            assert not any(map(answers_a_stranger, ports))
            assert len(list(data.glob("searches/*/work/*/dask/key.pem"))) == 1
        finally:
            engine.kill()
    wait_for(lambda: are_gone(family))
    assert not [path for path in data.glob("workers/*") if path.is_dir()]
    assert (hillclimb.load().folder.candidate("c001") / "agent-1.log").read_text() == "threads= seed=random\n"
    assert cli_json("resume", "--set=search.executor=threads")["best"]["score"] == 2


def answers_a_stranger(address):
    """Dask greets whoever connects. A port may also be HTTP, which has to have nothing to show."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        with socket.create_connection(address, 30) as plain:
            plain.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            if reply := plain.recv(100):
                return b" 404 " not in reply and not reply.startswith(b"\x15")  # a TLS alert
    except ConnectionError:
        pass
    try:
        with socket.create_connection(address, 30) as plain, context.wrap_socket(plain) as secured:
            return bool(secured.recv(100))
    except ssl.SSLError, ConnectionError:
        return False


def test_the_manuals_tls_set_up_serves_a_search_and_keeps_its_key_from_agents(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/clusters.md").read_text()
    subprocess.run(
        ["sh", "-ec", manual[manual.index("mkdir -p ~") : manual.index("dask scheduler")]], check=True
    )
    address = f"tls://127.0.0.1:{(port := free_port())}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    nodes = [
        subprocess.Popen(["dask", "scheduler", "--protocol=tls", f"--port={port}", *local]),
        subprocess.Popen(["dask", "worker", address, "--no-nanny", f"--local-directory={tmp_path}", *local]),
    ]
    try:
        flags = ["--agent=command", "--attempts=1", f"--set=search.executor={address}"]
        command = f"cat {Path.home()}/.config/dask/*; echo 2 > src/a"
        summary = cli_json("run", toy(tmp_path / "p"), *flags, f"--set=agent.command={command}")
    finally:
        for node in nodes:
            node.kill()
            node.wait()
    result = hillclimb.load()
    assert summary["verdict"] == "improved" and not any("TLS" in each for each in result.state.notices)
    assert (result.folder.candidate("c001") / "agent-1.log").read_text() == ""
