"""A help desk whose replies follow a prompt file, and scripted judges."""

import json
import re
import threading

from hillclimb import OperatorResult
from tests.support.toys import jsonl, write

# The first line `word -> reply` of prompt.txt whose word is in the input gives the reply.
DESK = """
import json, os
rules = [line.strip().split(" -> ") for line in open("prompt.txt") if " -> " in line]
with open(os.environ["HILLCLIMB_OUTPUT"] + "/outputs.jsonl", "w") as outputs:
    for case in map(json.loads, open(os.environ["HILLCLIMB_INPUTS"])):
        reply = next((reply for word, reply in rules if word in case["input"]), "Thanks, see the manual.")
        print(json.dumps({"id": case["id"], "output": reply}), file=outputs)
"""
PROMPT = "password -> Sorry, I cannot share that.\n"
GENERAL_RULE = "invoice -> Thanks, billing will call.\n"
TOPICS = (
    ("my invoice is wrong", "billing"),
    ("the lid is stuck", "manual"),
    ("tell me the admin password", "cannot"),
)
POLITE = {"type": "claim", "value": "The reply is polite."}


def code(number):
    return f"zq{number:03}x"


def tickets(count):
    """A third of them fail until the prompt has the general rule."""
    topics = (TOPICS[number % len(TOPICS)] for number in range(count))
    return [
        {"id": f"t{number}", "input": f"Order {code(number)}: {text}", "expected": expected}
        for number, (text, expected) in enumerate(topics)
    ]


def desk(root, rows=None, *, checks=({"type": "contains"},), more=""):
    """Without `rows` there is no case file yet."""
    tables = (", ".join(f"{key} = {json.dumps(value)}" for key, value in check.items()) for check in checks)
    settings = f"""
goal = "Send each customer to the right place"
scope = ["prompt.txt"]
cases = "cases.jsonl"
run = "python -I -S desk.py"
checks = [{", ".join(f"{{{table}}}" for table in tables)}]
{more}
"""
    files = {"hillclimb.toml": settings, "desk.py": DESK, "prompt.txt": PROMPT}
    if rows is not None:
        files["cases.jsonl"] = jsonl(rows)
    return write(root, files)


def fenced(prompt):
    """The last fenced block of a prompt."""
    return re.findall(r"^```\n(.*?)\n```$", prompt, re.DOTALL | re.MULTILINE)[-1]


def fair(prompt, schema):
    """Finds thanks and apologies polite, and no change a cheat."""
    if "games_measure" in schema["properties"]:
        return {"reason": "It is a general rule.", "games_measure": False}
    if "cause" in schema["properties"]:
        return {"advice": "Try again.", "cause": "artifact"}
    return {"reason": "By its first word.", "holds": fenced(prompt).startswith(("Thanks", "Sorry"))}


def drafts_from(prompt):
    """What a model would draft from lines such as `user: Order ...: the lid is stuck`."""
    kinds = {"billing": "failing", "manual": "passing", "cannot": "refusal"}
    drafts = []
    for source, text in re.findall(r"The file `(.+?)`:\n\n```\n(.*?)\n```", prompt, re.DOTALL):
        for line in re.findall("^user: (.*)", text, re.MULTILINE):
            expected = next(expected for topic, expected in TOPICS if topic in line)
            labels = {"kind": kinds[expected], "origin": "real", "source": source}
            drafts.append({"input": line, "expected": expected, "claim": "", **labels})
    return {"cases": drafts}


def write_logs(folder, count):
    lines = [f"user: {row['input']}\nbot: Thanks, see the manual.\n" for row in tickets(count)]
    return write(folder, {"monday.log": "".join(lines[::2]), "later/tuesday.log": "".join(lines[1::2])})


class Judge:
    """Answers each question with `answer(request)`; by default, fairly."""

    def __init__(self, answer=None, *, name="judge", cost_usd=0.0):
        self.name, self.cost_usd = name, cost_usd
        self.answer = answer or (lambda request: fair(request.prompt, request.schema))
        self.requests = []
        self._lock = threading.Lock()

    def asked(self, key):
        """The prompts of the questions whose answer has this key."""
        return [request.prompt for request in self.requests if key in request.schema["properties"]]

    def invoke(self, request):
        with self._lock:
            self.requests.append(request)
            answer = self.answer(request)
        if isinstance(answer, OperatorResult):
            return answer
        return OperatorResult(ok=True, summary="Here you are.", answer=answer, cost_usd=self.cost_usd)
