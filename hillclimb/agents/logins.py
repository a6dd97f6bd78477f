"""Lends a CLI's stored login to a sandbox.

A refresh token works once, so parallel copies would spoil each other and the user's own. A sandbox
therefore gets the access token alone, and nothing is ever copied back out of one.
"""

import base64
import json
import re
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hillclimb.agents.answers import Json
from hillclimb.errors import Blocked

_REFRESH_KEYS = ("refresh", "refreshToken", "refresh_token")
_SECRET_KEY = re.compile(r"(?i)(?<!env_)key$|token$|secret|password|authorization|^access$|^refresh$")
_JSONC_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)


def read_config(path: Path) -> Json:
    """A CLI's own TOML or JSON file. Empty if there is none."""
    try:
        text = path.read_text(encoding="utf-8")
        return tomllib.loads(text) if path.suffix == ".toml" else parse_jsonc(text)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Blocked(f"Cannot read {path}: {error}. Repair or remove it.") from error


def parse_jsonc(text: str) -> Json:
    """JSON that may have comments and trailing commas."""
    # Twice, as a comment may stand between a trailing comma and its bracket.
    return dict(json.loads(_JSONC_EXTRAS.sub(r"\1", _JSONC_EXTRAS.sub(r"\1", text)).strip() or "{}"))


def write_config(path: Path, content: Json | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def without_refresh_tokens(login: Json) -> Json:
    # GitHub Copilot's "refresh" token is its lasting key, which no use spends.
    return {
        key: "" if key in _REFRESH_KEYS else without_refresh_tokens(value) if is_table else value
        for key, value in login.items()
        for is_table in [isinstance(value, dict) and "copilot" not in key]
    }


def secrets_in(config: Json) -> tuple[str, ...]:
    """The keys and tokens in a login or a provider's settings. Short ones are mere placeholders."""
    found = [value for key, value in _leaves(config) if _SECRET_KEY.search(key) and isinstance(value, str)]
    return tuple(value.removeprefix("Bearer ") for value in found if len(value) >= 12)


def expired(login: Json) -> frozenset[float]:
    """When each of the login's dead access tokens ran out."""
    ends = set()
    for key, value in _leaves(login):
        with suppress(AttributeError, IndexError, KeyError, TypeError, ValueError):
            if key in ("expires", "expiresAt") and value:
                ends.add(value / 1000)
            elif key == "access_token":
                ends.add(json.loads(base64.urlsafe_b64decode(value.split(".")[1] + "=="))["exp"])
    return frozenset(end for end in ends if end <= time.time())


def _leaves(table: Json) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _leaves(value) if isinstance(value, dict) else [(key, value)]
