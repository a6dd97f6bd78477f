"""Installs the other tools, each in an environment of its own, and times them against a model on loopback."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import platformdirs
from attrs import frozen

from benchmarks.speed import workload
from benchmarks.speed.harness import Pace, Unmeasured


@frozen
class Peer:
    title: str
    package: str
    version: str
    driver: str
    slow: bool = False
    older_python: str = ""
    """The newest that it installs on, if that is not ours."""

    def __str__(self):
        return f"{self.title} {self.version}"

    def program(self, name):
        """The path of one of its programs. The first use installs it."""
        folder = platformdirs.user_cache_path("hillclimb-bench") / f"{self.package}-{self.version}"
        if not (folder / ".installed").exists():
            print(f"Installing {self} into {folder}", file=sys.stderr)
            install = [folder / "bin/python", "-m", "pip", "install", f"{self.package}=={self.version}"]
            python = find_python(self.older_python) if self.older_python else sys.executable
            for command in ([python, "-m", "venv", "--clear", folder], [*install, "--quiet"]):
                if subprocess.call(command, cwd=Path.home(), stdout=sys.stderr):
                    raise Unmeasured(f"{self} could not be installed")
            (folder / ".installed").touch()
            os.sync()  # Or the next tool that is timed would share the disk with this installation.
        return folder / "bin" / name

    def candidates(self, sizes):
        return sizes.slow_peer_candidates if self.slow else sizes.candidates

    def pace(self, bench):
        home, candidates = bench.folder(), self.candidates(bench.sizes)
        (home / "solution.py").write_text(workload.solution(0))
        command = self.program("python"), "-P", Path(__file__).with_name("drivers.py"), self.driver
        with Model() as model:
            threading.Thread(target=model.serve_forever, daemon=True).start()
            try:
                run = bench.run(home, *command, f"{model.url}/v1", str(candidates), cwd=home, **model.env)
            finally:
                model.shutdown()
        return Pace.of(run, model.first_call, candidates)


NAMESAKE = Peer("PyPI `hillclimb`", "hillclimb", "0.8.2", "hillclimb", slow=True)
PEERS = (
    Peer("OpenEvolve", "openevolve", "0.4.1", "openevolve"),
    Peer("GEPA", "gepa", "0.1.4", "gepa", older_python="3.14"),
    Peer("ShinkaEvolve", "shinka-evolve", "0.0.7", "shinka", slow=True),
    NAMESAKE,
)


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    by_uv = subprocess.getoutput(f"uv python find {version} 2>/dev/null")
    found = [f"python{version}", by_uv, *sorted(pyenv.glob(f"versions/*/bin/python{version}"))]
    for python in filter(shutil.which, found):
        # A pyenv shim is on PATH even where it refuses to run.
        if not subprocess.run([python, "-V"], capture_output=True).returncode:
            return python
    raise Unmeasured(f"it needs python{version} on PATH")


class Model(ThreadingHTTPServer):
    """Answers each chat completion at once, with the next candidate. As a proxy, it forwards nothing."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.numbers, self.first_call = count(1), None
        self.env = {"http_proxy": self.url, "https_proxy": self.url, "no_proxy": "127.0.0.1"}
        self.env |= {"OPENAI_API_KEY": "fake", "DO_NOT_TRACK": "1", "WANDB_MODE": "disabled"}
        self.env |= {"HILLCLIMB_QUOTA": "off"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_request(self, *_):
        pass

    def do_POST(self):
        self.server.first_call = self.server.first_call or time.time()
        self.rfile.read(int(self.headers["content-length"]))
        code = workload.solution(next(self.server.numbers))
        text = f"<NAME>next</NAME>\n<DESCRIPTION>Another number.</DESCRIPTION>\n```python\n{code}```"
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = json.dumps({"object": "chat.completion", "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
