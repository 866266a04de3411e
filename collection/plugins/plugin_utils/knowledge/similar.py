"""Finding the pitfalls that a new one may repeat: by its title, or by the same error under another title."""

from __future__ import annotations

import heapq
import re
from typing import Literal

from pydantic import BaseModel

from ..memory.records import Pitfall
from ..memory.tables import Row
from ..names import printable

_MOST_SHOWN = 3
_COMPARED_CLOSELY = 25
_ALIKE_TITLES = 82
_ALIKE_TEXTS = 88
_SAME_ERROR = 93
_SHORTEST_ERROR = 24

# Folders, addresses, ranks, sizes and process ids differ from one sighting of an error to the next.
_INCIDENTAL = r"\[[^\[\]\n]{0,60}\]|(?<![\w.])(?:/[\w.+-]+)+/|\b0x[0-9a-f]+|\b\d+\.\d+ ?[kmgt]i?b\b|\b\d{4,}\b"
_ERROR = (
    r"error|exception|fail|cannot|can't|could ?n|unable|denied|not found|no such|no space|killed|timeout|timed out"
    r"|invalid|undefined|out of memory|refused|mismatch|fault|错误|失败"
)
# Lines that come with errors of every cause.
_BOILERPLATE = (
    r"^\W*(?:file \"|raise |traceback)|childfailederror|during handling of|direct cause of|asynchronously reported"
    r"|subprocess-exited-with-error|originates from a subprocess|non-zero exit status|failed \(exitcode"
)


class Similar(BaseModel):
    key: str
    title: str
    reason: Literal["title", "description", "error"]
    score: float


def similar_to(pitfall: Pitfall, rows: list[Row]) -> list[Similar]:
    from rapidfuzz import fuzz, process, utils

    others = [row for row in rows if row.get("id") != pitfall.id]
    found: dict[int, Similar] = {}

    def note(index: int, reason: Literal["title", "description", "error"], score: float) -> None:
        key, title = (str(others[index].get(name)) for name in ("id", "title"))
        found.setdefault(index, Similar(key=key, title=title, reason=reason, score=round(score / 100, 2)))

    titles = [str(row.get("title")) for row in others]
    for __, score, index in process.extract(
        pitfall.title, titles, scorer=fuzz.token_sort_ratio, processor=utils.default_process, score_cutoff=_ALIKE_TITLES
    ):
        note(index, "title", score)

    own, own_errors = _gist(pitfall.description), _errors(pitfall.description)
    for index in _sharing_most_words(" ".join([*own_errors, own]), others):
        description = str(others[index].get("description"))
        other = _gist(description)
        if min(len(own), len(other)) >= 12 and (score := fuzz.ratio(own, other, score_cutoff=_ALIKE_TEXTS)):
            note(index, "description", score)
        pairs = [(error, other) for error in own_errors] + [(error, own) for error in _errors(description)]
        scores = (
            fuzz.partial_ratio(*pair, score_cutoff=_SAME_ERROR) for pair in pairs if len(pair[1]) >= _SHORTEST_ERROR
        )
        if score := max(scores, default=0):
            note(index, "error", score)
    return sorted(found.values(), key=lambda each: -each.score)[:_MOST_SHOWN]


def _sharing_most_words(text: str, rows: list[Row]) -> list[int]:
    """A quick sieve, since the close comparison is too slow for every pitfall."""
    words = list(dict.fromkeys(re.findall(r"[a-z0-9]{4,}|[^\x00-\x7f]{2}", text)))[:40]
    descriptions = (str(row.get("description")).lower() for row in rows)
    shared = [sum(len(word) for word in words if word in each) for each in descriptions]
    return heapq.nlargest(_COMPARED_CLOSELY, range(len(rows)), key=shared.__getitem__)


def _gist(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(_INCIDENTAL, " ", printable(text).lower())))


def _errors(text: str) -> list[str]:
    """The last few sentences that report an error, each from the name of its exception if it has one."""
    sentences = re.split(r"\n|[。：]|\. (?=[A-Z])|(?<=\s)(?=[\w.]{0,60}Error: )", text)
    reports = (
        each for each in map(str.lower, sentences) if re.search(_ERROR, each) and not re.search(_BOILERPLATE, each)
    )
    return [error for error in dict.fromkeys(_gist(each)[:160] for each in reports) if len(error) >= _SHORTEST_ERROR][
        -6:
    ]
