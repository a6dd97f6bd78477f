"""A scripted model on loopback, for testing with the real agent CLIs at no cost.

    with ModelServer([Write("answer.txt", "42"), Say("Hypothesis: 42 is better.")]) as server:
        os.environ.update(server.environment())
        ...
        assert "held-out" not in server.requests[0].text

A script is a list of steps, one for each request; a closing reply or fault repeats. To serve several
agents at once, give a function instead. It takes a `ModelRequest`, and returns a step or the steps of
that whole conversation.
"""

import json
import shlex
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from attrs import field, frozen

from hillclimb.agents.answers import Json, answer_in
from hillclimb.agents.cli import SCHEMA_HEADING

API_KEY = "sk-scripted-0123456789abcdef"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
"""What every reply is said to have used."""


@frozen
class Say:
    text: str


@frozen
class Shell:
    command: str


@frozen
class Write:
    path: str
    content: str


@frozen
class Call:
    """Use one of the CLI's own tools."""

    tool: str
    arguments: Mapping[str, Any]


@frozen
class Answer:
    """A structured answer to a question."""

    value: Mapping[str, Any]


@frozen
class HttpError:
    status: int
    headers: Mapping[str, str] = field(factory=dict)


@frozen
class UsageLimit:
    """A subscription's limit. Claude Code sees one only with a login, not with an API key."""

    resets_at: int


@frozen
class CutStream:
    """Begin to reply, then hang up."""


@frozen
class Hang:
    """Never reply."""


Step = Say | Shell | Write | Call | Answer | HttpError | UsageLimit | CutStream | Hang


@frozen
class ModelRequest:
    path: str
    headers: Mapping[str, str]
    body: Json

    @property
    def text(self) -> str:
        """Everything that the model would read."""
        return "\n".join(node for node in _walk(self.body) if isinstance(node, str))

    @property
    def turn(self) -> int:
        """How many tool calls this conversation has finished."""
        in_chat = sum(message["role"] == "tool" for message in self.body.get("messages", ()))
        return in_chat + self._count("tool_result", "function_call_output", "custom_tool_call_output")

    @property
    def images(self) -> int:
        return self._count("image", "input_image", "image_url")

    @property
    def tools(self) -> set[str]:
        return {tool.get("function", tool).get("name", "") for tool in self.body.get("tools", ())}

    @property
    def schema(self) -> Json | None:
        """The schema that a question's answer must fit. None for a request to edit."""
        return answer_in(self.text.partition(SCHEMA_HEADING)[2].lstrip().partition("\n")[0], None)

    @property
    def key(self) -> str:
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")

    def _count(self, *kinds: str) -> int:
        nodes = _walk(self.body.get("messages") or self.body.get("input"))
        return sum(isinstance(node, dict) and node.get("type") in kinds for node in nodes)


Script = Sequence[Step] | Callable[[ModelRequest], Step | Sequence[Step]]


class ModelServer(ThreadingHTTPServer):
    """Speaks Anthropic's messages, and OpenAI's responses and chat completions."""

    def __init__(self, script: Script = (), *, model: str | None = None) -> None:
        """`model` is the name to serve under; by default, the one asked for."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.model = script, model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[ModelRequest] = []
        self.closing = threading.Event()
        self._arrival = threading.Condition()
        self._pi_folder = tempfile.TemporaryDirectory(prefix="hillclimb-pi-")

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()
        self._pi_folder.cleanup()

    def environment(self) -> dict[str, str]:
        """The variables that point all four CLIs here. As their proxy, it refuses every other host."""
        provider, model = "anthropic", "claude-sonnet-4-6"
        pi = Path(self._pi_folder.name)
        (pi / "models.json").write_text(json.dumps({"providers": {provider: {"baseUrl": self.url}}}))
        (pi / "settings.json").write_text(json.dumps({"defaultProvider": provider, "defaultModel": model}))
        options = {"options": {"baseURL": f"{self.url}/v1"}}
        opencode = {"model": f"{provider}/{model}", "provider": {provider: options}}
        return {
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "CODEX_API_KEY": API_KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
            "PI_CODING_AGENT_DIR": str(pi),
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
        }

    def wait_for(self, requests: int, timeout: float = 120) -> None:
        """Block until that many requests have come."""
        with self._arrival:
            if not self._arrival.wait_for(lambda: len(self.requests) >= requests, timeout):
                raise TimeoutError(f"Only {len(self.requests)} of {requests} requests came.")

    def step_for(self, request: ModelRequest) -> Step:
        with self._arrival:
            position = len(self.requests)
            self.requests.append(request)
            self._arrival.notify_all()
        steps = self.script(request) if callable(self.script) else self.script
        position = request.turn if callable(self.script) else position
        if isinstance(steps, Step):
            return steps
        if position < len(steps):
            return steps[position]
        return steps[-1] if steps and not isinstance(steps[-1], Shell | Write | Call) else Say("Done.")


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        events_of = _APIS.get(path.rpartition("/")[2])
        if events_of is None:
            return self.send_error(404)
        request = ModelRequest(path, {k.lower(): v for k, v in self.headers.items()}, json.loads(body))
        step = self.server.step_for(request)
        with suppress(ConnectionError):
            if isinstance(step, Hang):
                self.server.closing.wait()
            elif isinstance(step, HttpError | UsageLimit):
                self._send(*_refusal(step))
            else:
                model = self.server.model or request.body["model"]
                events = events_of(_reply(step, request), model, uuid4().hex)
                self._stream(events, cut=isinstance(step, CutStream))
        return None

    def _stream(self, events: list[Json], *, cut: bool) -> None:
        frames = [f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in events]
        headers = {"content-type": "text/event-stream", "content-length": str(len("".join(frames)))}
        self._send(200, headers, "".join(frames[:1] if cut else frames))

    def _send(self, status: int, headers: Mapping[str, str], body: str) -> None:
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


def _refusal(step: HttpError | UsageLimit) -> tuple[int, Mapping[str, str], str]:
    if isinstance(step, HttpError):
        kind = {400: "invalid_request", 401: "authentication", 429: "rate_limit"}.get(step.status, "api")
        error: Json = {"type": f"{kind}_error", "message": f"Scripted error {step.status}"}
        return step.status, step.headers, json.dumps({"type": "error", "error": error})
    error = {"type": "usage_limit_reached", "message": "Usage limit reached", "resets_at": step.resets_at}
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(step.resets_at),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    return 429, headers, json.dumps({"type": "error", "error": error})


def _reply(step: Step, request: ModelRequest) -> Say | Call:
    """The step in the words of the CLI that asks."""
    match step:
        case Write(path, content):
            folder, path, content = map(shlex.quote, (str(Path(path).parent), path, content))
            return _reply(Shell(f"mkdir -p {folder} && printf %s {content} > {path}"), request)
        case Shell(command) if request.path.endswith("/responses") and "bash" not in request.tools:
            return Call("exec_command", {"cmd": command})
        case Shell(command):
            tool = "bash" if "bash" in request.tools else "Bash"
            return Call(tool, {"command": command, "description": "Run"})
        case Answer(value) if "StructuredOutput" in request.tools and not request.turn:
            return Call("StructuredOutput", value)
        case Answer(value):
            return Say(json.dumps(value))
    return step if isinstance(step, Say | Call) else Say("")


def _messages(reply: Say | Call, model: str, serial: str) -> list[Json]:
    block: Json
    if isinstance(reply, Say):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply.text}
    else:
        block, stop = {"type": "tool_use", "id": serial, "name": reply.tool, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "content": []}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _responses(reply: Say | Call, model: str, serial: str) -> list[Json]:
    item: Json
    if isinstance(reply, Say):
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": reply.tool}
        item["arguments"] = json.dumps(reply.arguments)
    response = {"id": f"resp_{serial}", "model": model}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _completions(reply: Say | Call, model: str, serial: str) -> list[Json]:
    delta: Json
    if isinstance(reply, Say):
        delta, stop = {"content": reply.text}, "stop"
    else:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chat_{serial}", "object": "chat.completion.chunk", "model": model}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]


_APIS = {"messages": _messages, "responses": _responses, "completions": _completions}


def _walk(node: Any) -> Iterator[Any]:
    yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _walk(child)
