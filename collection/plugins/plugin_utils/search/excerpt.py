"""Making a user's text fit to be shown."""

from __future__ import annotations

from ..knowledge.secrets import mask_secrets
from ..names import printable
from .logs import LONGEST_LINE, Line

_MARGIN = 4000


def shown(text: str) -> str:
    """Without secrets and control codes. Removing a code can join a secret, so masking is done on both sides."""
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    return mask_secrets(printable(mask_secrets(text)))


def excerpt_of(line: Line) -> str:
    """Part of a long line is masked with what surrounds it, since half a secret is not recognised."""
    __, whole, start = line.origin
    first = max(0, start - _MARGIN)
    skipped = len(shown(whole[first:start]))
    return shown(whole[first : start + LONGEST_LINE + _MARGIN])[skipped : skipped + LONGEST_LINE].strip()
