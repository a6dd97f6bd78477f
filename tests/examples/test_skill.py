"""The skill file tells the truth about the command line, and the real agents find it."""

import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from attrs import fields_dict

import hillclimb
from hillclimb.cli import main
from hillclimb.model.records import SearchState
from hillclimb.problem.load import load
from hillclimb.testing.model_server import Say
from tests.support.toys import cli, cli_json, committed, toy, wait_for, write

CODEX_SETTINGS = """
model_provider = "scripted"
model_providers.scripted = {{ name = "Scripted", base_url = "{url}/v1", env_key = "CODEX_API_KEY" }}
check_for_update_on_startup = false
analytics.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false, enable_request_compression = false }}
"""


@pytest.fixture
def skill(tmp_path):
    return hillclimb.init(tmp_path / "home", skill=True)[0].read_text()


def flags_of(command):
    return {"--help", *(flag for parameter in command.params for flag in parameter.opts)}


def test_every_command_and_flag_exists(skill):
    lines = re.findall(r"(?m)(?:^|`)hillclimb ([^`\n]+)", "\n".join(re.findall(r"(?s)```sh.*?```", skill)))
    lines += re.findall(r"`hillclimb ([^`]+)`", skill)
    named = {line.split()[0] for line in lines}
    assert {"verify", "run", "try", "status"} <= named <= main.commands.keys()
    for name, *words in map(str.split, lines):
        assert {word for word in words if word.startswith("-")} <= flags_of(main.commands[name])
    assert set(re.findall(r"`(--[\w-]+)`", skill)) <= set().union(
        *(flags_of(main.commands[n]) for n in named)
    )


def test_its_steps_work_and_every_key_that_it_names_exists(skill, tmp_path):
    (settings,) = re.findall(r"(?s)```toml(.*?)```", skill)
    assert (
        load(write(tmp_path / "framed", {"hillclimb.toml": settings}))[0].time
        == tomllib.loads(settings)["time"]
    )
    root = committed(toy(tmp_path / "toy"))
    steps = {
        line.split()[1]: shlex.split(line)[1:-1] for line in re.findall(r"(?m)^hillclimb .*--json$", skill)
    }
    verified = cli_json(*steps["verify"], cwd=root)
    search = cli_json(*steps["run"], "--agent", "dummy", "--attempts", 5, "--seed", 1, cwd=root)["search"]
    status = [search if word == "SEARCH" else word for word in steps["status"]]
    wait_for(lambda: cli_json(*status)["state"] == "finished", 200)
    cli("apply", search)
    tried = cli_json(*steps["try"], cwd=root)
    assert tried["verdict"] == "improved"
    known = {*verified, *cli_json(*status), *tried, *fields_dict(hillclimb.Problem)}
    assert set(re.findall(r"`([a-z_]+)`", skill)) <= known
    assert all(state.value in skill for state in SearchState)


@pytest.mark.parametrize(
    "argv",
    [["claude", "--print", "Hello"], ["codex", "exec", "--skip-git-repo-check", "Hello"]],
    ids=["claude", "codex"],
)
def test_a_real_agent_offers_the_installed_skill_to_its_model(skill, tmp_path, server, monkeypatch, argv):
    if not shutil.which(argv[0]):
        pytest.skip(f"{argv[0]} is not installed")
    front = yaml.safe_load(skill.split("---")[1])
    server.script = [Say("Hello")]
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    write(Path.home(), {".codex/config.toml": CODEX_SETTINGS.format(url=server.url)})
    subprocess.run(argv, cwd=tmp_path / "home", stdin=subprocess.DEVNULL, check=True, timeout=200)
    assert any(f"- {front['name']}: " in request.text for request in server.requests)
