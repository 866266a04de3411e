"""For each kind of record: when two are the same one, and what becomes of two versions of it."""

from __future__ import annotations

from datetime import datetime
from typing import Any, NamedTuple

from ...knowledge.secrets import mask_secrets
from ..records import Dataset, Login, Note, Pitfall, Record, Server
from .history import Name, name_of

_PITFALL_TEXT = ("title", "description", "workaround", "severity", "server_id", "provider")
_SERVER_SETTINGS = (
    "enabled", "profile", "engine", "draining", "one_job_at_a_time", "expires_at", "provider", "hourly_price",
    "lease_dir", "host_keys",
)  # fmt: skip
# Claims and logins here depend on these, so another memory never changes them.
_SERVER_ANCHORS = ("name", "lease_dir", "host_keys")


class Combined(NamedTuple):
    record: Record
    # Field -> our value and theirs, where only one could stay.
    clashes: dict[str, tuple[Any, Any]]
    theirs_won: bool = False


def kind_of(record: Record) -> str:
    return type(record).__name__.lower()


def title_of(record: Record) -> str:
    return next(str(vars(record)[key]) for key in ("title", "topic", "name", "location") if key in vars(record))


def masked(record: Record) -> Record:
    """An earlier release stored pasted secrets, and a merge must not hand them to a team."""
    texts = (key for key in ("title", "description", "workaround", "text") if key in type(record).model_fields)
    return record.model_copy(update={key: mask_secrets(getattr(record, key)) for key in texts})


def key_of(record: Record) -> Name | None:
    """Equal for the same pitfall, note or dataset, once its server has the id that it has here."""
    if not isinstance(record, Pitfall | Note | Dataset):
        return None
    return name_of(kind_of(record), title_of(record), record.server_id, vars(record).get("provider"))


def removal_name(record: Record) -> Name:
    """The audit log names a server by its name."""
    return name_of(kind_of(record), title_of(record), vars(record).get("server"), vars(record).get("provider"))


def changed_at(record: Record) -> datetime | None:
    moment: datetime | None = vars(record).get("updated_at") or vars(record).get("created_at")
    return moment and moment.astimezone()


def likeness(ours: Server, theirs: Server) -> int:
    """0 for two machines. No one sign is enough: rented containers share addresses and keys, and names are reused."""
    name = ours.name == theirs.name
    key = not set(ours.host_keys).isdisjoint(theirs.host_keys)
    endpoint = not _endpoints(ours).isdisjoint(_endpoints(theirs))
    if endpoint and not (ours.host_keys or theirs.host_keys):  # Both are the controller's own machine.
        key = ours.lease_dir == theirs.lease_dir
    if endpoint:
        return 2 * key + name + 1 if key or name else 0
    # One machine, reached by an alias here and by its address there. Clones of an image differ in their ports.
    ports = [{login.route.port for login in server.logins} for server in (ours, theirs)]
    same_port = None in ports[0] | ports[1] or not ports[0].isdisjoint(ports[1])
    return int(name and key and same_port and "rented" not in (ours.profile, theirs.profile))


def succeed(ours: Record, theirs: Record) -> Combined:
    """Theirs was made from ours, so it takes its place."""
    if not (isinstance(ours, Server) and isinstance(theirs, Server)):
        return Combined(theirs.model_copy(update={"id": ours.id}), {})
    own = {"id": ours.id, "logins": _logins(theirs, ours), **{key: getattr(ours, key) for key in _SERVER_ANCHORS}}
    return Combined(theirs.model_copy(update=own), _clashes(ours, theirs, _SERVER_ANCHORS[1:]))


def combine(ours: Record, theirs: Record) -> Combined:
    """Both have changed, or were recorded apart."""
    if isinstance(ours, Server) and isinstance(theirs, Server):
        return _combine_servers(ours, theirs)
    if isinstance(ours, Pitfall) and isinstance(theirs, Pitfall):
        return _combine_pitfalls(ours, theirs)
    if isinstance(ours, Note) and isinstance(theirs, Note):
        clashes = _clashes(ours, theirs, ("text",))
        won = bool(clashes) and _is_newer(theirs, ours)
        return Combined(theirs.model_copy(update={"id": ours.id}) if won else ours, clashes, won)
    return Combined(ours, _clashes(ours, theirs, ("kind", "path") if isinstance(ours, Dataset) else ("location",)))


def _combine_pitfalls(ours: Pitfall, theirs: Pitfall) -> Combined:
    clashes = _clashes(ours, theirs, _PITFALL_TEXT)
    won = bool(clashes) and _is_newer(theirs, ours)
    winner, loser = (theirs, ours) if won else (ours, theirs)
    if any(theirs.votes.get(agent, vote) != vote for agent, vote in ours.votes.items()):
        clashes["votes"] = ours.votes, theirs.votes
    update = {
        "id": ours.id,
        "votes": loser.votes | winner.votes,
        "tags": _union(ours.tags, theirs.tags),
        "seen_on": winner.seen_on or loser.seen_on,
        "source": winner.source or loser.source,
        "verified": winner.verified or (loser.verified and loser.workaround == winner.workaround),
    }
    return Combined(winner.model_copy(update=update), clashes, won)


def _combine_servers(ours: Server, theirs: Server) -> Combined:
    blanks = {key: getattr(theirs, key) for key in ("provider", "hourly_price") if getattr(ours, key) is None}
    unions = {key: _union(getattr(ours, key), getattr(theirs, key)) for key in ("tags", "excluded_gpus")}
    server = ours.model_copy(update={**blanks, **unions, "logins": _logins(ours, theirs)})
    clashes = {key: pair for key, pair in _clashes(server, theirs, _SERVER_SETTINGS).items() if pair[1] is not None}
    for login in theirs.logins:
        if login not in server.logins:
            kept = next(each for each in server.logins if _owner(each) == _owner(login))
            clashes[f"login of {login.agent}"] = kept.model_dump(mode="json"), login.model_dump(mode="json")
    return Combined(server, clashes)


def _logins(first: Server, second: Server) -> list[Login]:
    owners = set(map(_owner, first.logins))
    return [*first.logins, *(login for login in second.logins if _owner(login) not in owners)]


def _owner(login: Login) -> tuple[str, str]:
    return login.agent, login.controller


def _endpoints(server: Server) -> set[tuple[object, ...]]:
    return {
        (login.route.host.lower(), login.route.port or 22, login.route.jump)
        if login.route.host
        else (login.controller.partition("@")[2],)
        for login in server.logins
    }


def _clashes(ours: Record, theirs: Record, fields: tuple[str, ...]) -> dict[str, tuple[Any, Any]]:
    here, there = (record.model_dump(mode="json", include=set(fields)) for record in (ours, theirs))
    return {key: (here[key], there[key]) for key in fields if here[key] != there[key]}


def _is_newer(one: Record, other: Record) -> bool:
    first, second = changed_at(one), changed_at(other)
    return bool(first and second and first > second)


def _union(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys(first + second))
