"""Calls agents, and sees each call through the failures that are not the candidate's."""

import itertools
import math
import secrets
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from hillclimb.engine.allowance import Allowance
from hillclimb.engine.roster import unknown_cost
from hillclimb.engine.session import Session, new_id
from hillclimb.engine.workshop import Delivery, Order, Workshop
from hillclimb.errors import Blocked
from hillclimb.model.calls import Failure, Operator, OperatorRequest, OperatorResult
from hillclimb.model.events import Called, Parked, Unparked
from hillclimb.model.text import clipped, one_line, printable

RETRY_SECONDS = (1.0, 4.0)
UNKNOWN_RESET_SECONDS = 900.0
_SUMMARY_LIMIT = 2000


def called(agent: str, delivery: Delivery, purpose: str, candidate: str | None) -> Called:
    """The journal's record of a call, with its text bounded and its cost believable."""
    result = delivery.result
    cost = result.cost_usd if result.cost_usd is not None and 0 <= result.cost_usd < math.inf else None
    summary = clipped(printable(result.summary), _SUMMARY_LIMIT)
    return Called(
        agent,
        evolve(result, summary=summary, cost_usd=cost, answer=None),
        purpose,
        candidate,
        delivery.seconds,
    )


def log_name(candidate: str, call: int) -> str:
    return f"candidates/{candidate}/agent-{call + 1}.log"


class Caller:
    def __init__(self, session: Session, allowance: Allowance) -> None:
        self._session = session
        self._allowance = allowance
        self._parking = threading.Lock()

    def write(self, order: Order) -> Delivery:
        """The last call's record is left to the caller, who journals it together with its outcome."""
        return self._persist(order, "attempt", order.candidate, self._allowance.agent_timeout())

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
        order = Order(judge, request, "", attachments=attachments or {})
        delivery = self._persist(order, purpose, candidate, self._session.settings.judge.timeout)
        self._session.ledger.record(called(judge, delivery, purpose, candidate))
        self.require_usable(judge, delivery.result)
        self._session.brake.check()
        return delivery.result

    def require_usable(self, agent: str, result: OperatorResult) -> None:
        """Stop the search if no later call to this agent could go better."""
        if result.failure is Failure.AUTH:
            raise Blocked(f"Agent {agent} cannot work: {one_line(result.summary, 500)}")
        if result.ok and result.cost_usd is None and self._session.state.budget.cost:
            raise Blocked(unknown_cost(agent))

    def _persist(self, order: Order, purpose: str, candidate: str | None, timeout: float) -> Delivery:
        session = self._session
        retries = iter(RETRY_SECONDS)
        first_call = session.state.calls_for[order.candidate] if order.candidate else 0
        for call in itertools.count(first_call):
            session.brake.check()
            request = evolve(
                order.request, timeout=timeout, max_cost_usd=self._allowance.dollars_for_a_call()
            )
            name = log_name(order.candidate, call) if order.candidate else f"questions/{new_id()}.log"
            job = Workshop.write if order.candidate else Workshop.ask
            delivery = session.crew.run(job, evolve(order, request=request, log_name=name))
            result = delivery.result
            if result.failure is Failure.USAGE_LIMIT:
                session.ledger.record(called(order.agent, delivery, purpose, candidate))
                self._park(order.agent, result.resets_at or time.time() + UNKNOWN_RESET_SECONDS)
            elif result.failure is Failure.TRANSIENT and (pause := next(retries, None)):
                session.ledger.record(called(order.agent, delivery, purpose, candidate))
                session.brake.sleep(pause)
            else:
                break
        return delivery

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
