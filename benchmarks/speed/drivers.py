"""Runs one peer, under its own Python and in an empty home: `python drivers.py NAME URL CANDIDATES`.

The folder holds the baseline, solution.py. The last line printed lists the scores that the peer took.
"""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

EVALUATOR = """def evaluate(path):
    names = {}
    exec(open(path).read(), names)
    with open("scores", "a") as log:
        print(names["score"], file=log)
    return {"combined_score": names["score"]}
"""
SHINKA_SCORER = """. "$2"
echo "{\\"combined_score\\": $score}" > "$4/metrics.json"
echo '{"correct": true, "error": null}' > "$4/correct.json"
"""
VERIFIER = '#!/bin/sh\n. "$HILLCLIMB_SOLUTION" && echo $score > "$HILLCLIMB_RESULT"\n'


def client(url):
    """For the peers that take a function as their model: the lightest way to reach it."""
    connection = HTTPConnection(urlsplit(url).netloc)

    def ask(prompt):
        connection.request("POST", "/v1/chat/completions", json.dumps({"messages": prompt}).encode())
        return json.load(connection.getresponse())["choices"][0]["message"]["content"]

    return ask


def run_openevolve(url, candidates):
    from openevolve import run_evolution
    from openevolve.config import Config

    Path("evaluator.py").write_text(EVALUATOR)
    llm = {"api_base": url, "api_key": "fake", "models": [{"name": "instant"}]}
    config = Config.from_dict({"llm": llm, "diff_based_evolution": False, "log_level": "WARNING"})
    run_evolution("solution.py", "evaluator.py", config, candidates, output_dir="records", cleanup=False)
    return [float(line) for line in Path("scores").read_text().split()]


def run_gepa(url, candidates):
    import gepa
    from gepa.utils.stop_condition import MaxCandidateProposalsStopper

    scores = []

    class Adapter:
        propose_new_texts = None

        def evaluate(self, batch, candidate, capture_traces=False):
            names = {}
            exec(candidate["solution"], names)
            scores.append(names["score"])
            return gepa.EvaluationBatch([""], [names["score"]], [names["score"]] if capture_traces else None)

        def make_reflective_dataset(self, candidate, evaluated, components):
            return {"solution": [{"Feedback": f"It scored {evaluated.scores[0]}."}]}

    gepa.optimize(
        {"solution": Path("solution.py").read_text()},
        trainset=["the only case"],
        adapter=Adapter(),
        reflection_lm=client(url),
        reflection_minibatch_size=1,
        skip_perfect_score=False,
        stop_callbacks=MaxCandidateProposalsStopper(candidates),
        run_dir="records",
    )
    return scores


def run_shinka(url, candidates):
    from shinka.core import EvolutionConfig, ShinkaEvolveRunner
    from shinka.database import DatabaseConfig
    from shinka.launch import LocalJobConfig

    Path("score.sh").write_text(SHINKA_SCORER)
    evolution = EvolutionConfig(
        num_generations=candidates + 1,
        init_program_path="solution.py",
        results_dir="records",
        llm_models=[f"local/instant@{url}"],
        patch_types=["full"],
        patch_type_probs=[1.0],
        embedding_model=None,
        meta_rec_interval=None,
    )
    job = LocalJobConfig(eval_program_path="score.sh", python_executable="/bin/sh")
    ShinkaEvolveRunner(evolution, job, DatabaseConfig(), verbose=False).run()
    results = Path("records").glob("gen_*/results/metrics.json")
    return [json.loads(path.read_text())["combined_score"] for path in results]


def run_hillclimb(url, candidates):
    import hillclimb as peer
    from hillclimb import catalog
    from hillclimb.agents import AgentResult
    from hillclimb.api import sdk_config

    ask = client(url)

    class Instant:
        name = "instant"

        def invoke(self, request):
            code = ask(request.prompt).partition("```python\n")[2].partition("```")[0]
            (request.candidate_dir / "solution.py").write_text(code)
            return AgentResult(ok=True, cost_usd=0.0, duration_s=0.0)

    config = sdk_config(agent="instant")
    config.paths.runtime_python = Path(sys.executable)
    problem = Path("problems/toy").absolute()
    problem.mkdir()
    (problem / "problem.yaml").write_text("metric: score\nhigher_is_better: true\nbaseline: 1\n")
    (problem / "description.md").write_text("Raise the score")
    (problem / "verifier.sh").write_text(VERIFIER)
    (problem / "verifier.sh").chmod(0o755)
    peer.register_agent("instant", Instant)
    options = {"budget": "2h", "max_evaluations": candidates, "learning": False, "holdout": False}
    outcome = peer.run(str(problem), climber=str(catalog.climber_path("greedy")), config=config, **options)
    return [candidate.val_score for candidate in outcome.candidates]


if __name__ == "__main__":
    scores = globals()[f"run_{sys.argv[1]}"](sys.argv[2], int(sys.argv[3]))
    print(f"\n{json.dumps({'scores': scores})}")
