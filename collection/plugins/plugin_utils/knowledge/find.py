"""Finding pitfalls by key, by title, or by what they concern."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils.errors import BadInput
from ..context import Context
from ..memory.records import Pitfall
from ..memory.tables import Row, Tables
from ..names import did_you_mean, provider_key
from .draft import Fields, check_severity, check_tags, identity, the_one_meant
from .texts import LONGEST_TITLE, Intake, shown
from .views import PitfallView


@dataclass(frozen=True)
class Selection:
    """A server is concerned by its own pitfalls, its provider's and the pool's. All of `tags` must be there."""

    server: str | None = None
    provider: str | None = None
    tags: Sequence[str] = ()
    severity: str | None = None

    def pitfalls(self, context: Context) -> list[Pitfall]:
        server = context.server(self.server) if self.server else None
        tags = set(check_tags(self.tags, Intake()))
        severity = self.severity and check_severity(self.severity)

        def wanted(pitfall: Pitfall) -> bool:
            if server and not pitfall.concerns(server):
                return False
            if self.provider and provider_key(pitfall.provider) != provider_key(self.provider):
                return False
            return tags <= set(map(str.lower, pitfall.tags)) and (not severity or pitfall.severity == severity)

        return list(filter(wanted, context.knowledge().all(Pitfall)))


def show_pitfall(context: Context, key_or_title: str) -> PitfallView:
    return PitfallView.of(require(context.knowledge(), key_or_title))


def namesakes(tables: Tables, fields: Fields) -> list[Pitfall]:
    rows = (row for row in tables.rows(Pitfall) if row.get("title") == fields["title"])
    return [tables.checked(Pitfall, row) for row in rows if identity(row) == identity(fields)]


def find(tables: Tables, key_or_title: str, scope: Fields | None = None) -> Pitfall | None:
    """A title is looked for in `scope`, or without one everywhere."""
    if pitfall := tables.first(Pitfall, id=key_or_title.strip()):
        return pitfall
    title: Row = {"title": Intake().line("key or title", key_or_title, LONGEST_TITLE)}
    return the_one_meant(tables.all(Pitfall, **title) if scope is None else namesakes(tables, title | scope), title)


def require(tables: Tables, key_or_title: str, scope: Fields | None = None) -> Pitfall:
    if pitfall := find(tables, key_or_title, scope):
        return pitfall
    known = (str(row.get(name)) for row in tables.rows(Pitfall) for name in ("id", "title"))
    hint = did_you_mean(key_or_title, (each for each in known if each != key_or_title))
    raise BadInput(f"there is no pitfall with the key or title {shown(key_or_title)}{hint}")
