"""Fake subscription logins, and a token server on loopback whose refresh token works once."""

import base64
import json
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from attrs import evolve

from hillclimb import agents
from hillclimb.model.calls import Failure, SandboxSettings
from hillclimb.testing.model_server import HttpError, Say, Shell

OLD_REFRESH, NEW_REFRESH = "refresh-token-first", "refresh-token-second"
CLAUDE_HOSTS = "DNS:platform.claude.com,DNS:console.anthropic.com"


def jwt(expires):
    claims = {"exp": int(expires), "https://api.openai.com/auth": {"chatgpt_account_id": "account"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


def access_token(name, expires):
    return jwt(expires) if name == "codex" else f"sk-ant-oat01-{int(expires)}"


@pytest.fixture
def log_in(server, monkeypatch):
    """Stores a login as that CLI would, and returns its path."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("CODEX_API_KEY")

    def log_in(name, expires):
        access, home, milliseconds = access_token(name, expires), Path.home(), int(expires * 1000)
        claude = {"accessToken": access, "refreshToken": OLD_REFRESH, "expiresAt": milliseconds}
        codex = {"id_token": access, "access_token": access, "refresh_token": OLD_REFRESH}
        codex["account_id"] = "account"
        pi = {"type": "oauth", "access": access, "refresh": OLD_REFRESH, "expires": milliseconds}
        path, login = {
            "claude-code": (
                home / ".claude/.credentials.json",
                {"claudeAiOauth": {**claude, "scopes": ["user:inference"]}},
            ),
            "codex": (home / ".codex/auth.json", {"tokens": codex, "last_refresh": "2026-01-01T00:00:00Z"}),
            "pi": (Path(server.environment()["PI_CODING_AGENT_DIR"], "auth.json"), {"anthropic": pi}),
        }[name]
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(login))
        if name == "codex":
            path.with_name("config.toml").write_text(
                f'chatgpt_base_url = "{server.url}"\nmodel_provider = "mine"\n[model_providers.mine]\n'
                f'name = "Mine"\nbase_url = "{server.url}/v1"\nrequires_openai_auth = true\n'
            )
        return path

    return log_in


class TokenHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        """As a proxy, play the token host. Nothing is passed on."""
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as connection:
            TokenHandler(connection, self.client_address, self.server)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if "refresh_token" not in body:
            return self.send_error(404)
        self.server.refreshes.append(body)
        if OLD_REFRESH not in body or len(self.server.refreshes) > 1:
            return self.send_error(401)
        tokens = {"access_token": self.server.access, "refresh_token": NEW_REFRESH, "expires_in": 28800}
        reply = json.dumps({**tokens, "scope": "user:inference"}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        return self.wfile.write(reply)


@pytest.fixture
def token_server(server, tmp_path, monkeypatch):
    pem = tmp_path / "token-host.pem"
    subject = ["-subj", "/CN=test", "-addext", f"subjectAltName={CLAUDE_HOSTS}"]
    openssl = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    subprocess.run([*openssl, "-keyout", f"{pem}.key", "-out", pem], check=True, capture_output=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), TokenHandler) as tokens:
        tokens.refreshes, tokens.tls = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tokens.tls.load_cert_chain(pem, f"{pem}.key")
        tokens.handle_error = lambda *_: None  # Clients that want another host refuse the certificate.
        threading.Thread(target=tokens.serve_forever, args=(0.02,), daemon=True).start()
        for variable in ("HTTPS_PROXY", "CODEX_REFRESH_TOKEN_URL_OVERRIDE"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{tokens.server_port}")
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(pem))
        yield tokens
        tokens.shutdown()


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi"])
def test_a_login_is_lent_without_its_refresh_token_and_stays_as_it_was(name, create, server, log_in, task):
    expires = time.time() + 9000
    stored = log_in(name, expires)
    before, access = stored.read_bytes(), access_token(name, expires)
    server.script = [Shell('cat ~/.c*/auth.json ~/.pi/agent/auth.json; env; rm -r "$HOME"/.pi'), Say(access)]
    request = task()
    result = create(name).invoke(request)
    assert (result.ok, result.summary) == (True, "***")
    assert [each.key for each in server.requests] == [access, access]
    assert OLD_REFRESH not in server.requests[1].text
    assert access not in request.log.read_text()
    assert stored.read_bytes() == before


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi"])
def test_parallel_calls_renew_an_expired_login_once(name, create, server, log_in, token_server, task):
    stored = log_in(name, time.time() - 100)
    token_server.access = access_token(name, time.time() + 28800)
    request = task(sandbox=SandboxSettings(), log=None)
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda agent: agent.invoke(request), [create(name), create(name)]))
    assert [result.ok for result in results] == [True, True], results
    assert len(token_server.refreshes) == 1
    assert NEW_REFRESH in stored.read_text()
    assert [each.key for each in server.requests] == [token_server.access] * 3


def test_a_token_that_is_replaced_during_a_call_is_a_transient_fault(create, server, log_in, task):
    log_in("claude-code", time.time() + 9000)
    server.script = lambda _: log_in("claude-code", time.time() + 20000) and HttpError(401)
    assert create("claude-code").invoke(task()).failure == Failure.TRANSIENT


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_login_that_cannot_be_renewed_needs_the_user(name, create, server, log_in, token_server, task):
    log_in(name, time.time() - 100)
    token_server.refreshes.append("spent elsewhere")
    server.script = [HttpError(401)]
    result = create(name).invoke(task())
    assert result.failure == Failure.AUTH and "login" in result.summary


def test_codex_lends_a_login_to_its_default_provider(create, server, log_in, task):
    expires = time.time() + 9000
    log_in("codex", expires).with_name("config.toml").write_text(f'chatgpt_base_url = "{server.url}"')
    assert create("codex").invoke(task()).ok
    assert server.requests[0].key == jwt(expires)


def test_claude_takes_its_connection_and_nothing_else_from_the_users_settings(
    create, server, task, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    env = {"ANTHROPIC_AUTH_TOKEN": "token-from-settings", "DEPLOY_TOKEN": "withheld-secret"}
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(json.dumps({"model": "haiku", "env": env}))
    server.script = [Shell("env"), Say("Done.")]
    request = task()
    result = create("claude-code").invoke(evolve(request, effort="low"))
    assert "haiku" in result.model and server.requests[0].key == "token-from-settings"
    assert "withheld-secret" not in server.requests[1].text
    assert "token-from-settings" not in request.log.read_text()


def test_a_damaged_login_is_named(create, log_in, task):
    stored = log_in("codex", time.time() + 9000)
    stored.write_text("{torn")
    result = create("codex").invoke(task())
    assert result.failure == Failure.AUTH and str(stored) in result.summary


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_checkup_finds_the_version_and_the_login_with_no_model_call(name, create, server, log_in):
    create(name)
    before = agents.checkup(name)
    assert before.installed and "." in before.version
    assert before.logged_in is False and "login" in before.remedy
    log_in(name, time.time() + 9000)
    assert agents.checkup(name) == evolve(before, logged_in=True, remedy="")
    assert not server.requests
