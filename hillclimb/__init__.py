"""Point coding agents at a number. Get back a patch, and evidence that it is really better."""

from hillclimb.version import __version__ as __version__
lazy from hillclimb.api.cases import add_case, try_case
lazy from hillclimb.api.catalog import listing, load, remove, searches
lazy from hillclimb.api.checking import check, save_reference
lazy from hillclimb.api.compare import compare, comparison_of
lazy from hillclimb.api.detach import detach
lazy from hillclimb.api.health import audit, doctor
lazy from hillclimb.api.mining import accept_cases, draft_cases, mine_cases
lazy from hillclimb.api.result import Result
lazy from hillclimb.api.search import Search, resume, run
lazy from hillclimb.api.starting import demo, examples, init, verify
lazy from hillclimb.api.survey import survey
lazy from hillclimb.api.trimming import trim
lazy from hillclimb.api.trying import try_change
lazy from hillclimb.api.validation import validate_cases
lazy from hillclimb.errors import Blocked, HillclimbError, RecordError, SearchBusy, Tampered, UsageError
lazy from hillclimb.model.board import Lineage
lazy from hillclimb.model.budget import Budget
lazy from hillclimb.model.calls import (
    Failure,
    Operator,
    OperatorRequest,
    OperatorResult,
    SandboxSettings,
    Tokens,
)
lazy from hillclimb.model.candidate import Action, Candidate, Kind, Status
lazy from hillclimb.model.records import (
    ControlCommand,
    RunMeta,
    SearchKey,
    SearchMeta,
    SearchRecord,
    SearchState,
    SearchStatus,
)
lazy from hillclimb.model.trial import Trial
lazy from hillclimb.model.view import SearchView
lazy from hillclimb.problem.settings import AgentSettings
lazy from hillclimb.problem.spec import Check, Council, Hold, Problem
lazy from hillclimb.protocols import Agent, DataStore, JournalBackend, SearchPolicy

__all__ = [
    "Action",
    "Agent",
    "AgentSettings",
    "Blocked",
    "Budget",
    "Candidate",
    "Check",
    "ControlCommand",
    "Council",
    "DataStore",
    "Failure",
    "HillclimbError",
    "Hold",
    "JournalBackend",
    "Kind",
    "Lineage",
    "Operator",
    "OperatorRequest",
    "OperatorResult",
    "Problem",
    "RecordError",
    "Result",
    "RunMeta",
    "SandboxSettings",
    "Search",
    "SearchBusy",
    "SearchKey",
    "SearchMeta",
    "SearchPolicy",
    "SearchRecord",
    "SearchState",
    "SearchStatus",
    "SearchView",
    "Status",
    "Tampered",
    "Tokens",
    "Trial",
    "UsageError",
    "accept_cases",
    "add_case",
    "audit",
    "check",
    "compare",
    "comparison_of",
    "demo",
    "detach",
    "doctor",
    "draft_cases",
    "examples",
    "init",
    "listing",
    "load",
    "mine_cases",
    "remove",
    "resume",
    "run",
    "save_reference",
    "searches",
    "survey",
    "trim",
    "try_case",
    "try_change",
    "validate_cases",
    "verify",
]
