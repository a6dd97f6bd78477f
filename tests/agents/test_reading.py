import pytest

from hillclimb.agents.answers import answer_in
from hillclimb.agents.failures import classify
from hillclimb.agents.logins import parse_jsonc
from hillclimb.model.calls import Failure

SCORES = {"type": "array", "items": {"type": "number", "minimum": 1, "maximum": 10}}
SCHEMA = {"properties": {"scores": SCORES, "vote": {"enum": ["ship", "hold"]}}, "required": ["scores"]}


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ('Of {"scores": [1]} and {"broken": \n```json\n{\n "scores": [9.5]}\n```', {"scores": [9.5]}),
        ('{"scores": [2], "was": {"scores": [3]}} {"cost_usd": 1}', {"scores": [2], "was": {"scores": [3]}}),
        ('{"scores": [11]}', None),
        ('{"scores": [true]}', None),
        ('{"scores": [NaN]}', None),
        ('{"scores": [], "vote": "maybe"}', None),
        ("Yes.", None),
    ],
)
def test_the_answer_is_the_last_whole_object_that_fits(text, answer):
    assert answer_in(text, SCHEMA) == answer


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        ("You’ve hit your usage limit.", Failure.USAGE_LIMIT),
        ("Quota exceeded. Check your plan and billing details.", Failure.AUTH),
        ("Missing environment variable: `MY_KEY`.", Failure.AUTH),
        ("Not logged in", Failure.AUTH),
        ("unexpected status 529", Failure.TRANSIENT),
        ("429 Rate limit reached for this API key. See your billing page.", Failure.TRANSIENT),
        ("429 insufficient_quota", Failure.AUTH),
        ("Selected model is at capacity", Failure.TRANSIENT),
        ("Connection failed: error sending request", Failure.TRANSIENT),
        ("ran out of room in the model's context window", Failure.ERROR),
        ("400 the prompt has 401500 tokens", Failure.ERROR),
    ],
)
def test_an_api_error_is_classified(error, failure):
    assert classify(error) == failure


def test_comments_and_trailing_commas_are_allowed_in_a_clis_settings():
    assert parse_jsonc('{"url": "http://x,}", /* a */ "n": [1,], // b\n}') == {"url": "http://x,}", "n": [1]}
