"""Pitfalls, notes, datasets and backups in the one shape that search compares."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..memory.records import Backup, Dataset, Hit, Note, Pitfall, Record
from .glossary import words_of
from .incidental import without_colour, without_incidentals
from .logs import PRINTED, Line, Role, is_raised, lines_of
from .particulars import particulars_of
from .terms import Word

SEARCHED = (Pitfall, Note, Backup, Dataset)
_SENTENCE_END = re.compile(r"(?<=[a-z0-9) ][.;?!])\s+(?=\S)|[。；：？！]")
_INTRODUCED = re.compile(r"^[^:]+ [a-z]+: (\S+ \S+ .+)")
_MOST_SENTENCES = 40
_CLOSING = " .。"


class Entry(NamedTuple):
    hit: Hit
    server_id: str | None
    title: str
    problem: str
    remedy: str


class Wording:
    """An entry's text as words."""

    def __init__(self, title: str, problem: str, remedy: str) -> None:
        self.title = words_of(without_incidentals(without_colour(title)))
        lines = lines_of(problem)
        telling = _describing(lines)
        parts = (part for line in telling for part in _SENTENCE_END.split(line.text))
        # People introduce an error in their own words: "The log ends with: ...".
        forms = (form for part in parts for form in (part, *_INTRODUCED.findall(part)))
        self.sentences = [self.title, *list(filter(None, map(words_of, forms)))[:_MOST_SENTENCES]]
        rest = [line for line in lines if line.role <= Role.PLAIN and line not in telling]
        self.remedy = [word for line in lines_of(remedy) + rest for word in words_of(line.text)]
        self._symptoms = "\n".join([title, *(line.text for line in telling)])

    def quotes(self, error: str) -> bool:
        """Whether a line of the description is this error, or ends with it after some words of introduction."""
        wanted = error.rstrip(_CLOSING)
        ends = (line.rstrip(_CLOSING) for line in self._symptoms.splitlines())
        return " " in wanted and any(end == wanted or end.endswith(f" {wanted}") for end in ends)

    @cached_property
    def quotes_output(self) -> bool:
        return bool(re.search(rf"{PRINTED.pattern}|[A-Z]{{4}} [A-Z]{{4}}", self._symptoms.partition("\n")[2]))

    @cached_property
    def particulars(self) -> dict[str, set[str]]:
        return particulars_of(self._symptoms)

    @cached_property
    def words(self) -> set[Word]:
        return set(self.remedy).union(*self.sentences)

    @cached_property
    def keys(self) -> set[str]:
        return {key for word in self.words for key in word.keys}


wording_of = lru_cache(maxsize=512)(Wording)


def entry_of(record: Record) -> Entry:
    if isinstance(record, Pitfall):
        votes = list(record.votes.values())
        hit = Hit(
            kind="pitfall",
            key=record.id,
            title=record.title,
            workaround=record.workaround,
            server=record.server,
            score=0,
            provider=record.provider,
            severity=record.severity,
            verified=record.verified,
            worked=votes.count(True),
            did_not_work=votes.count(False),
        )
        return Entry(hit, record.server_id, record.title, record.description, " ".join([hit.workaround, *record.tags]))
    if isinstance(record, Note):
        hit = Hit(kind="note", key=record.id, title=record.topic, workaround=record.text, server=record.server, score=0)
        return Entry(hit, record.server_id, record.topic, record.text, record.server)
    if isinstance(record, Dataset):
        place = f"{record.server}:{record.path}"
        hit = Hit(kind="dataset", key=record.id, title=record.name, workaround=place, server=record.server, score=0)
        return Entry(hit, record.server_id, record.name, f"{record.kind} on {record.server}", _folders(record.path))
    if not isinstance(record, Backup):
        raise TypeError(record)
    name = record.workspace.rpartition("/")[2]
    place = f"{record.controller}:{record.location}" if record.storage == "controller" else record.address
    hit = Hit(kind="backup", key=record.id, title=name, workaround=place, server=record.server, score=0)
    about = [f"backup of {record.scope} from {record.server} by {record.agent}", record.purpose, record.summary]
    title = record.dataset.name if record.dataset else re.sub(r"_\d{8}_\d{6}.*", "", name)
    details = f"{name} {record.run_id or ''} {record.status} {record.target}"
    return Entry(hit, record.server_id, title, ". ".join(filter(None, about)), details)


@lru_cache(maxsize=512)
def gist_of(title: str, problem: str, remedy: str) -> str:
    """What a model reads of an entry."""
    return " ".join([f"{title}.", *(line.text for line in _describing(lines_of(problem))), remedy])


def _describing(lines: list[Line]) -> list[Line]:
    """Of a pasted log only the error describes the problem; any other log has the same warnings and launcher."""
    if len(lines) <= 2 or all(line.role <= Role.PLAIN for line in lines):
        return lines
    errors = [number for number, line in enumerate(lines) if line.role == Role.ERROR]
    raised = [number for number in errors if is_raised(lines[number])]
    if not errors:
        return [line for line in lines if line.role != Role.FRAME]
    # A message that ends in a colon goes on in the next line.
    chosen = [
        lines[number : number + 1 + lines[number].text.endswith(":")]
        for number in sorted({*raised[:1], *raised[-1:]}) or errors
    ]
    return [line for group in chosen for line in group]


def _folders(path: str) -> str:
    return path.replace("/", " ")
