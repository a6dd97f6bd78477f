"""An agent that calls no model and knows no problem: it tunes the numbers in scope."""

from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random

from hillclimb.agents.literals import Literal, literals, rewritten, value_of
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult

MAX_FILE_BYTES = 1 << 20
FILES_PER_CALL = 4

Blend = Callable[[float, float, Random], float]


class Dummy:
    name = "dummy"
    vendor = ""
    free = True

    def knows_cost(self, model: str | None) -> bool:
        return True

    def invoke(self, request: OperatorRequest) -> OperatorResult:
        if request.operator == Operator.ASK:
            summary = "The dummy agent cannot answer questions. Name a model agent in judge.agents."
            return OperatorResult(ok=False, summary=summary, cost_usd=0.0, failure=Failure.ERROR)
        rng = Random(request.seed)
        other = rng.choice(request.inspirations) if request.inspirations else {}
        if request.operator == Operator.DEBUG and _blend(request, other, _halfway, rng):
            hypothesis = "a smaller step from the last working version holds."
        elif request.operator == Operator.ENSEMBLE and _blend(request, other, _either, rng):
            hypothesis = "a mix of both parents' numbers beats either."
        else:
            hypothesis = _perturb(request, rng)
        return OperatorResult(ok=True, summary=f"Hypothesis: {hypothesis}", cost_usd=0.0)


def _perturb(request: OperatorRequest, rng: Random) -> str:
    """Move a few numbers, and say which."""
    files: dict[str, list[Literal]] = {}
    for name in rng.sample(request.editable, len(request.editable)):
        if found := literals(name, _read(request.workdir, name)):
            files[name] = found
        if len(files) == FILES_PER_CALL:
            break
    if not files:
        return "none, as the files in scope hold no number to tune."
    [name] = rng.choices(list(files), [len(found) for found in files.values()])
    is_draft = request.operator == Operator.DRAFT
    count = min(len(files[name]), 1 + int(rng.expovariate(0.5 if is_draft else 1.2)))
    values = {literal: _moved(literal, rng, bold=is_draft) for literal in rng.sample(files[name], count)}
    (request.workdir / name).write_bytes(rewritten(files[name][0].string, values))
    moves = ", ".join(f"{literal['number'].decode()} to {value!r}" for literal, value in values.items())
    return f"in {name}, move {moves}."


def _moved(literal: Literal, rng: Random, *, bold: bool) -> float:
    """Another value of the same type, from a fraction of a percent to several times away."""
    old = value_of(literal)
    # A step that is always relative to the value could neither leave zero nor cross it.
    unit = abs(old) if old and rng.random() < 0.85 else max(abs(old), 1)
    step = unit * 10 ** rng.uniform(-1 if bold else -2, 0.2)
    if isinstance(old, int):
        step = max(1, round(step))
    new = _like(old, old + rng.choice((-step, step)))
    return new if new >= 0 or literal["opener"] is not None else _like(old, old + step)


def _blend(request: OperatorRequest, other: Mapping[str, bytes], blend: Blend, rng: Random) -> bool:
    """Move the files toward `other`'s. True if that made something new, which is neither of the two."""
    left_ours = short_of_theirs = False
    for name in sorted(other.keys() & set(request.editable)):
        if not (content := _read(request.workdir, name)):
            continue
        ours, theirs = literals(name, content), literals(name, other[name])
        if _skeleton(content, ours) == _skeleton(other[name], theirs):
            pairs = [(mine, value_of(mine), value_of(its)) for mine, its in zip(ours, theirs, strict=True)]
            values = {mine: (blend(a, b, rng), b) for mine, a, b in pairs if a != b}
            blended = rewritten(content, {mine: new for mine, (new, _) in values.items()})
            left_ours |= any(new != value_of(mine) for mine, (new, _) in values.items())
            short_of_theirs |= any(new != goal for new, goal in values.values())
        elif blend is _halfway or rng.random() < 0.5:
            blended, left_ours = other[name], True
        else:
            blended, short_of_theirs = content, True
        (request.workdir / name).write_bytes(blended)
    return left_ours and short_of_theirs


def _halfway(broken: float, working: float, rng: Random) -> float:
    step = (broken - working) * rng.uniform(0.2, 0.6)
    return _like(broken, working + (int(step) if isinstance(broken, int) else step))


def _either(ours: float, theirs: float, rng: Random) -> float:
    return rng.choice((ours, theirs))


def _like(old: float, new: float) -> float:
    return round(new) if isinstance(old, int) else float(f"{new:.8g}")


def _skeleton(content: bytes, found: list[Literal]) -> tuple[int, bytes]:
    return len(found), rewritten(content, dict.fromkeys(found, 0))


def _read(workdir: Path, name: str) -> bytes:
    """Nothing for a file that is absent, too large, or reached through a symlink."""
    path = workdir
    for part in name.split("/"):
        path = path / part
        if path.is_symlink():
            return b""
    return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES else b""
