"""The one way out for a reply or an error: without secrets, and small."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable
from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.secrets import mask_secrets, mask_values
from gpupool import PoolError

from .remedies import for_an_agent
from .replies import clipped, fitted

Document = dict[str, Any]

_LONGEST_ERROR = 3000
_SECRET_VARIABLE = re.compile(r"(PASSWORD|PASSWD|_PASS|SECRET|TOKEN|_KEY)$")


def outcome_of(work: Callable[[], Document]) -> Document:
    """An error is a document with `error` and `error_kind`, as on the command line."""
    try:
        return fitted(_masked(work(), _secrets_in_environment()))
    except PoolError as error:
        message, kind = for_an_agent(str(error)), error.kind
    except Exception as error:
        logging.getLogger(__name__).exception("a tool failed")
        message, kind = f"{type(error).__name__}: {error}", PoolError.kind
    return {"error": clipped(_masked(message, _secrets_in_environment()), _LONGEST_ERROR), "error_kind": kind}


def is_error(outcome: Document) -> bool:
    return "error_kind" in outcome


def _secrets_in_environment() -> list[str]:
    """A job may print a variable that was forwarded to it."""
    named = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    return [value for value in named if not value.startswith("/")]


def _masked(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each, secrets) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, secrets) for each in value]
    if not isinstance(value, str):
        return value
    # A file name that is not UTF-8 cannot go on the wire as it is.
    return mask_secrets(mask_values(value, secrets).encode(errors="replace").decode())
