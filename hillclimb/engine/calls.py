"""Calls agents, and sees each call through the failures that are not the candidate's."""

import json
import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from hillclimb.engine.allowance import Allowance
from hillclimb.engine.dossier import log_name
from hillclimb.engine.roster import unknown_cost
from hillclimb.engine.session import Session
from hillclimb.engine.workshop import Delivery, Order
from hillclimb.errors import Blocked
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult
from hillclimb.model.events import Called, Parked, Unparked
from hillclimb.model.text import clipped, one_line, printable

QUESTIONS = "questions"
UNANSWERED = ".open"
"""Ends the name of a note that lies beside a question's log until its call is journaled."""
RETRIED = (Failure.USAGE_LIMIT, Failure.TRANSIENT)
RETRY_SECONDS = (1.0, 4.0)
UNKNOWN_RESET_SECONDS = 900.0
_SUMMARY_LIMIT = 2000


def called(agent: str, delivery: Delivery, purpose: str, candidate: str | None, log: str = "") -> Called:
    """The journal's record of a call, with its text bounded and its cost believable."""
    result = delivery.result
    cost = result.cost_usd if result.cost_usd is not None and 0 <= result.cost_usd < math.inf else None
    summary = clipped(printable(result.summary), _SUMMARY_LIMIT)
    if (summary, cost, None) != (result.summary, result.cost_usd, result.answer):
        result = evolve(result, summary=summary, cost_usd=cost, answer=None)
    return Called(agent, result, purpose, candidate, delivery.seconds, log)


class Caller:
    def __init__(self, session: Session, allowance: Allowance) -> None:
        self._session = session
        self._allowance = allowance
        self._parking = threading.Lock()

    def write(self, order: Order) -> Delivery:
        """The last call's record is left to the caller, who journals it together with its outcome."""
        session, candidate = self._session, order.candidate
        assert candidate
        timeout, retries = self._allowance.agent_timeout(), iter(RETRY_SECONDS)
        while True:
            log = log_name(candidate, session.state.spent.calls_for[candidate])
            delivery = session.crew.call(self._limited(order, log, timeout))
            if not (wait := self._wait_before_retry(order.agent, delivery.result, retries)):
                return delivery
            session.ledger.record(called(order.agent, delivery, "attempt", candidate))
            wait()

    def ask(
        self,
        judge: str,
        prompt: str,
        schema: Mapping[str, Any],
        purpose: str,
        candidate: str | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ) -> OperatorResult:
        request = OperatorRequest(Operator.ASK, prompt, Path(), schema=schema, seed=secrets.randbits(31))
        order = Order(judge, request, attachments=attachments or {})
        retries = iter(RETRY_SECONDS)
        result = self._ask_once(order, purpose, candidate)
        while wait := self._wait_before_retry(judge, result, retries):
            wait()
            result = self._ask_once(order, purpose, candidate)
        self.require_usable(judge, result)
        self._session.brake.check()
        return result

    def require_usable(self, agent: str, result: OperatorResult) -> None:
        """Stop the search if no later call to this agent could go better."""
        if result.failure is Failure.AUTH:
            raise Blocked(f"Agent {agent} cannot work: {one_line(result.summary, 500)}")
        if result.ok and result.cost_usd is None and self._session.state.budget.cost:
            raise Blocked(unknown_cost(agent))

    def _ask_once(self, order: Order, purpose: str, candidate: str | None) -> OperatorResult:
        session, log = self._session, f"{QUESTIONS}/{secrets.token_hex(8)}.log"
        order = self._limited(order, log, session.settings.judge.timeout)
        note = session.folder.path / f"{log}{UNANSWERED}"
        note.parent.mkdir(exist_ok=True)
        note.write_text(json.dumps([order.agent, purpose, candidate]))
        delivery = session.crew.call(order)
        session.ledger.record(called(order.agent, delivery, purpose, candidate, log))
        note.unlink()
        return delivery.result

    def _limited(self, order: Order, log: str, timeout: float) -> Order:
        """The order for one call, unless the search is stopping."""
        self._session.brake.check()
        dollars = self._allowance.dollars_for_a_call(order.candidate)
        return evolve(order, log_name=log, timeout=timeout, max_cost_usd=dollars)

    def _wait_before_retry(
        self, agent: str, result: OperatorResult, retries: Iterator[float]
    ) -> Callable[[], None] | None:
        """None if the call is not to be made again."""
        if result.failure is Failure.USAGE_LIMIT:
            return partial(self._park, agent, result.resets_at or time.time() + UNKNOWN_RESET_SECONDS)
        if result.failure is Failure.TRANSIENT and (pause := next(retries, None)):
            return partial(self._session.brake.sleep, pause)
        return None

    def _park(self, agent: str, until: float) -> None:
        # A reset that is already past must not turn into a tight loop of calls.
        until = max(until, time.time() + 1)
        with self._parking:
            if until <= time.time():
                return
            when = time.strftime("%a %H:%M", time.localtime(until))
            message = f"Agent {agent} hit its usage limit. The search goes on at {when}."
            self._session.ledger.record(Parked("usage_limit", message, until))
            # The wall clock is read again and again because the machine may sleep meanwhile.
            while (wait := until - time.time()) > 0:
                self._session.brake.sleep(min(wait, 30.0))
            self._session.ledger.record(Unparked())
