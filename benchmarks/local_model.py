"""One case-based search with a real local model as the system under test.

    pip install torch transformers vaderSentiment
    python benchmarks/local_model.py

The file in scope is a prompt that asks flan-t5-small whether a word is positive or negative. The cases are
words from the VADER lexicon (C. J. Hutto and Eric Gilbert, 2014; MIT licence), each rated by ten people.
The proposer is a script that tries the wordings below in order.
"""

import json
import random
import shlex
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from huggingface_hub import snapshot_download

import hillclimb

MODEL = "google/flan-t5-small"
CASES = 300
CLEAR_RATING = 1.5
"""Of at most 4, either way."""

BASELINE = "Is {word} positive or negative?"
WORDINGS = (
    'Is the word "{word}" positive or negative?',
    "Word: {word}\nSentiment (positive or negative):",
    "Review: {word}\nIs this review positive or negative?",
    'What is the sentiment of the word "{word}"?\nOPTIONS:\n- negative\n- positive',
    'Would you say that "{word}" is a negative or a positive thing?',
)

ANSWER = """
import json, os, sys
import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration

torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = T5ForConditionalGeneration.from_pretrained(sys.argv[1])
prompt = open("prompt.txt").read()
rows = [json.loads(line) for line in open(os.environ["HILLCLIMB_INPUTS"])]
batch = tokenizer([prompt.replace("{word}", row["input"]) for row in rows], padding=True, return_tensors="pt")
answers = tokenizer.batch_decode(model.generate(**batch, max_new_tokens=2), skip_special_tokens=True)
with open(os.environ["HILLCLIMB_OUTPUT"] + "/outputs.jsonl", "w") as out:
    for row, answer in zip(rows, answers):
        print(json.dumps({"id": row["id"], "output": answer}), file=out)
"""


class Wordings:
    name = "wordings"

    def __init__(self) -> None:
        self._left = iter(WORDINGS)

    def invoke(self, request: hillclimb.OperatorRequest) -> hillclimb.OperatorResult:
        wording = next(self._left)
        (request.workdir / "prompt.txt").write_text(wording)
        return hillclimb.OperatorResult(ok=True, summary=f"Hypothesis: {wording!r}", cost_usd=0.0)


def cases() -> list[dict[str, str]]:
    """As many positive words as negative. Words that start alike share a group, and so a split."""
    lines = files("vaderSentiment").joinpath("vader_lexicon.txt").read_text("utf-8").splitlines()
    ratings = {word: float(rating) for word, rating, *_ in (line.split("\t") for line in lines)}
    rows = []
    for label, sign in (("positive", 1), ("negative", -1)):
        clear = [word for word, rating in ratings.items() if sign * rating >= CLEAR_RATING]
        words = random.Random(0).sample(
            [word for word in clear if word.isalpha() and len(word) > 3], CASES // 2
        )
        rows += [{"id": word, "input": word, "expected": label, "group": word[:5]} for word in words]
    return rows


def main() -> None:
    weights = snapshot_download(MODEL, allow_patterns=["*.json", "*.model", "*.safetensors"])
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "prompt.txt").write_text(BASELINE)
        (root / "answer.py").write_text(ANSWER)
        (root / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in cases()))
        problem = hillclimb.Problem(
            root=root,
            goal="Word the prompt so that the model tells positive words from negative ones.",
            scope=["prompt.txt"],
            cases="cases.jsonl",
            run=shlex.join([sys.executable, "answer.py", weights]),
            checks=(hillclimb.Check("exact", ignore_case=True),),
            metric="accuracy",
            deterministic=True,
        )
        budget = hillclimb.Budget(attempts=len(WORDINGS))
        result = hillclimb.run(
            problem, agent=Wordings(), budget=budget, seed=1, settings={"search.merge": False}
        )
    print(result.markdown())
    print(json.dumps(result.summary(), indent=2))


if __name__ == "__main__":
    main()
