"""An agent with no tools: one request to an OpenAI-compatible server rewrites the files in scope.

CHAT_URL=http://localhost:11434/v1 hillclimb run --agent chat_agent.py:ChatAgent:qwen3:8b
"""

import json
import os
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from hillclimb.agents.answers import answer_in
from hillclimb.errors import Cancelled
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult

EDIT = {
    "type": "object",
    "properties": {"hypothesis": {"type": "string"}, "files": {"type": "object"}},
    "required": ["hypothesis", "files"],
}


class ChatAgent:
    name = "chat"

    def invoke(self, request: OperatorRequest) -> OperatorResult:
        try:
            return self._ask(request) if request.operator == Operator.ASK else self._edit(request)
        except Cancelled:
            return OperatorResult(ok=False, summary="Stopped.", failure=Failure.CANCELLED)
        except (OSError, HTTPException) as error:
            refused = isinstance(error, HTTPError) and error.code in (401, 403, 404)
            failure = Failure.AUTH if refused else Failure.TRANSIENT
            return OperatorResult(ok=False, summary=f"{error}. Check CHAT_URL.", failure=failure)

    def _ask(self, request: OperatorRequest) -> OperatorResult:
        reply = _complete(request, f"Answer in JSON that fits {json.dumps(request.schema)}.")
        return OperatorResult(ok=True, summary=reply, answer=answer_in(reply, request.schema))

    def _edit(self, request: OperatorRequest) -> OperatorResult:
        # This runs outside the sandbox, so it must not follow a link that a candidate made.
        paths = {name: request.workdir.resolve() / name for name in request.editable}
        paths = {name: path for name, path in paths.items() if path.is_file() and path == path.resolve()}
        files = json.dumps({name: path.read_text(errors="replace") for name, path in paths.items()})
        form = 'Reply with {"hypothesis": "...", "files": {"name": "whole new text"}}.'
        edit = answer_in(_complete(request, f"The files are {files}. {form}"), EDIT)
        if edit is None:
            return OperatorResult(ok=False, summary="The reply held no edit.", failure=Failure.ERROR)
        for name in edit["files"].keys() & paths.keys():
            paths[name].write_text(str(edit["files"][name]))
        return OperatorResult(ok=True, summary=f"Hypothesis: {edit['hypothesis']}")


def _complete(request: OperatorRequest, instruction: str) -> str:
    messages = [{"role": "user", "content": f"{request.prompt}\n\n{instruction}"}]
    body = json.dumps({"model": request.model, "messages": messages, "stream": True}).encode()
    url = os.environ.get("CHAT_URL", "http://localhost:11434/v1") + "/chat/completions"
    reply = ""
    with urlopen(Request(url, body, {"content-type": "application/json"}), timeout=request.timeout) as stream:
        for line in stream:
            if request.stop_file and request.stop_file.exists():
                raise Cancelled
            if line.startswith(b"data: {"):
                for choice in json.loads(line.removeprefix(b"data: "))["choices"]:
                    reply += choice["delta"].get("content") or ""
    return reply
