"""The shapes that replies share, and keeping them small. A field that has its default is left out of a reply."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from ansible_collections.gpupool.core.plugins.plugin_utils.wording import first_of

# Some clients cut a reply off at about 25,000 characters.
LONGEST_REPLY = 24_000
_PAGE = 16_000
# Ever tighter: the most characters of a text, and the most entries of a list.
_CUTS = ((6000, 200), (2000, 100), (1000, 50), (400, 40), (400, 10), (200, 3), (100, 1))

T = TypeVar("T")


class View(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def of(cls, source: BaseModel, **own: Any) -> Self:
        """Takes the fields of the same name from one of the core's results."""
        return cls(**{name: getattr(source, name) for name in cls.model_fields if hasattr(source, name)} | own)

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Reply(View):
    warnings: list[str] = []
    shortened: list[str] = Field(default=[], description="What was cut to keep this reply small")


class Changed(Reply):
    changed: bool


class Page(Reply):
    total: int
    next_offset: int | None = Field(default=None, description="There are more: call again with this `offset`")


class Work(Reply, Generic[T]):
    state: Literal["planned", "running", "done"] = Field(description="While it is running, poll get_operation")
    operation_id: str | None = None
    job_id: str | None = Field(default=None, description="For get_job and get_job_logs")
    progress: str | None = None
    result: T | None = Field(default=None, description="The plan, or what was done")


V = TypeVar("V", bound=View)


def page_of(entries: Sequence[V], offset: int) -> tuple[list[V], int | None]:
    """As many as fit, and at least one; and where the next page starts."""
    room, end = _PAGE, offset
    for entry in entries[offset:]:
        room -= len(as_text(entry.document()))
        if room < 0 and end > offset:
            return list(entries[offset:end]), end
        end += 1
    return list(entries[offset:]), None


def as_text(document: object) -> str:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def clipped(text: str, most: int) -> str:
    """Both ends stay, since an error tends to start with its cause and end with its remedy."""
    if len(text) <= most:
        return text
    return f"{text[: most * 2 // 3]} [… {len(text) - most:,} characters left out …] {text[most * 2 // 3 - most :]}"


def fitted(document: dict[str, Any]) -> dict[str, Any]:
    """The last resort for a reply that is too long: texts and lists are cut, and it says which."""
    fitting = document
    for most_characters, most_entries in _CUTS:
        if len(as_text(fitting)) <= LONGEST_REPLY:
            break
        said: list[str] = []
        fitting = _cut(document, "", most_characters, most_entries, said)
        fitting["shortened"] = [f"texts to {most_characters} characters", *first_of(said, 10)]
    return fitting


def _cut(value: Any, path: str, most_characters: int, most_entries: int, said: list[str]) -> Any:
    limits = most_characters, most_entries, said
    if isinstance(value, str):
        return clipped(value, most_characters)
    if isinstance(value, dict):
        return {key: _cut(each, f"{path}.{key}".lstrip("."), *limits) for key, each in value.items()}
    if isinstance(value, list):
        if len(value) > most_entries:
            said.append(f"{path} to the first {most_entries} of {len(value):,}")
        return [_cut(each, f"{path}[{place}]", *limits) for place, each in enumerate(value[:most_entries])]
    return value
