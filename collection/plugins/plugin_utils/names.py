"""Checks on names and free text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..module_utils.errors import BadInput

STANDING_GROUPS = ("online", "offline", "idle", "claimed", "expiring")

_NAME = re.compile(r"\w[\w.-]{0,63}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,255}")


def check_name(what: str, name: str) -> str:
    """Names become folders and inventory hosts."""
    if not _NAME.fullmatch(name):
        raise BadInput(
            f"{name[:80]!r} is no {what}: use up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit"
        )
    return name


def check_variable(name: str) -> str:
    if not _VARIABLE.fullmatch(name):
        # The text is not shown: it may be the secret itself, given in place of its variable's name.
        raise BadInput("give the name of an environment variable (letters, digits and underscores), not its value")
    return name


def unset_variable(name: str) -> str:
    """Shown only if it looks like a name, since people pass the secret itself by mistake."""
    return f"the variable {name}" if name.isupper() else "the variable that you named"


def check_text(what: str, text: str, limit: int = 500) -> str:
    if not text.strip():
        raise BadInput(f"the {what} is empty")
    if len(text) > limit:
        raise BadInput(f"the {what} has {len(text):,} characters; the limit is {limit:,}")
    if re.search("[\0\ud800-\udfff]", text):
        raise BadInput(f"the {what} holds bytes that are not UTF-8 text")
    return text.strip()


def local_path(text: str | os.PathLike[str]) -> Path:
    """Unlike `Path.expanduser`, this takes `~` before an unknown name for part of a file's name."""
    return Path(os.path.expanduser(text)).absolute()


def printable(text: str) -> str:
    """Text from hosts and teammates must not drive the reader's terminal."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def provider_key(provider: object) -> str:
    """Equal for two spellings of one provider's name, and empty for none."""
    return str(provider or "").strip().casefold()


def slug(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:48] or "run"


def nearest(name: str, known: Iterable[str]) -> str | None:
    from rapidfuzz import fuzz, process

    closest = process.extractOne(name, list(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=60)
    return closest[0] if closest else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    return f"; did you mean {meant!r}?" if (meant := nearest(name, known)) else ""
