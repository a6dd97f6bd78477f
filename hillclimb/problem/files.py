"""Reads the text files that define a problem."""

import tomllib
from pathlib import Path
from typing import Any

from hillclimb.errors import UsageError, require

SETTINGS_LIMIT_MB = 1


def read_text(path: Path, limit_mb: int) -> str:
    try:
        require(path.is_file(), f"There is no file {path}.")
        require(path.stat().st_size <= limit_mb << 20, f"{path} is over the limit of {limit_mb} MB.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    require(not text.startswith("```"), f"{path} is wrapped in a Markdown code fence. Remove the ``` lines.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, SETTINGS_LIMIT_MB))
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. "
            "Text needs straight quotes; use 'single' ones around backslashes."
        ) from None
