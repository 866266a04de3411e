"""From a host's rows to its logins, and which of them the audit log does not have yet. Nothing here has effects."""

from __future__ import annotations

import re
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from pydantic import BaseModel, Field

from ..memory.records import Record, Stored
from ..names import printable

MOST_PER_LOOK = 100
_MOST_REMEMBERED = 64
_DAY_SECONDS = 86400
# sshd accepts a login, and the terminal opens once the login's own scripts have run.
_SAME_LOGIN_SECONDS = 10
_ACCEPTED = re.compile(r"Accepted (\S+) for (\S+) from (\S+) port (\d+) ssh2(?:: \S+ (SHA256:\S+))?")

Moment = Annotated[float, Field(ge=0, lt=1e11)]


class Look(BaseModel):
    """A host's answer."""

    now: Moment
    asked_from: str
    boot: tuple[Annotated[str, Field(max_length=64)], Moment] | None
    rows: dict[str, list[tuple[Moment, str, str, str] | tuple[Moment, str]]]
    unreadable: dict[str, str]


class HostLogin(Stored):
    time: float
    user: str
    origin: str = ""
    terminal: str = ""
    method: str = ""
    key: str = ""
    # By source, what tells this login from every other there.
    marks: dict[str, str]

    @property
    def caller(self) -> tuple[str, str, str]:
        return self.user, self.origin, self.key

    def could_be(self, other: HostLogin) -> bool:
        """The same login in another source. Addresses are not compared, since wtmp may hold a name instead."""
        if self.user != other.user or self.marks.keys() & other.marks.keys():
            return False
        if self.terminal and other.terminal and self.terminal != other.terminal:
            return False
        if self.method and other.method and (self.caller, self._port) != (other.caller, other._port):
            return False
        return bool(self.origin) == bool(other.origin) and abs(self.time - other.time) <= _SAME_LOGIN_SECONDS

    @property
    def _port(self) -> str:
        return (self.marks.get("journal") or self.marks.get("auth.log", "")).rpartition(" ")[2]


class Collected(Record):
    """What the audit log has of a host. It changes in the commit of those lines, so that none is written twice."""

    document = "state"
    table = "host_events"

    # By the host's clock. Logins up to then are settled, and of later ones the log has those in `recent`.
    since: float
    recent: list[HostLogin] = Field(default_factory=list)
    boot_ids: list[str] = Field(default_factory=list)

    def remembering(self, logins: list[HostLogin]) -> Collected:
        known = sorted([*self.recent, *logins], key=lambda login: login.time)
        kept = [each for each in known[-_MOST_REMEMBERED:] if known[-1].time - each.time < 2 * _DAY_SECONDS]
        forgotten = [each.time for each in known[: len(known) - len(kept)]]
        return self.model_copy(update={"recent": kept, "since": max([self.since, *forgotten])})


def logins_of(look: Look) -> list[HostLogin]:
    """Oldest first, each with what all of the sources say of it."""
    found: list[HostLogin] = []
    for source, rows in look.rows.items():
        logins = list({each.marks[source]: each for each in _parse(source, rows)}.values())
        pairs = [(old, new) for new in logins for old in _around(found, new.time) if old.could_be(new)]
        joined = set()
        for old, new in sorted(pairs, key=lambda pair: _distance(*pair)):
            if id(new) not in joined and source not in old.marks:
                joined.add(id(new))
                old.marks |= new.marks
                old.time, old.terminal = max(old.time, new.time), old.terminal or new.terminal
                if new.method:
                    old.origin, old.method, old.key = new.origin, new.method, new.key
        found.sort(key=lambda login: login.time)
        for each in logins:
            if id(each) not in joined:
                insort(found, each, key=lambda login: login.time)
    # What is dated in the future would put every real login before `since`.
    return [each for each in found if each.time <= look.now + 60]


def unrecorded(logins: list[HostLogin], known: Collected, is_own: Callable[[HostLogin], bool]) -> list[HostLogin]:
    """Programs log in all day, so one without a terminal counts once a day for each caller, and our own never."""
    marked = {mark: each for each in known.recent for mark in each.marks.items()}
    met = {id(marked[mark]) for login in logins for mark in login.marks.items() if mark in marked}
    last_call = {each.caller: each.time for each in known.recent if not each.terminal}
    new = []
    for login in logins:
        if login.time <= known.since or not marked.keys().isdisjoint(login.marks.items()):
            continue
        if twin := next((each for each in known.recent if id(each) not in met and each.could_be(login)), None):
            met.add(id(twin))
            continue
        if not login.terminal:
            if is_own(login) or login.time - last_call.get(login.caller, 0) < _DAY_SECONDS:
                continue
            last_call[login.caller] = login.time
        new.append(login)
    return new


def _parse(source: str, rows: list[Any]) -> Iterator[HostLogin]:
    for time, *texts in rows:
        words = [" ".join(printable(text).split()) for text in texts]
        if len(words) == 3:
            user, origin, terminal = (word[:100] for word in words)
            marks = {source: f"{time:.6f} {terminal}"}
            terminal = "" if terminal == "ssh" else terminal  # PAM's name for a session without one.
            yield HostLogin(time=time, user=user, origin=origin, terminal=terminal, marks=marks)
        elif accepted := _ACCEPTED.match(words[0]):
            method, user, origin, port, key = (word[:100] for word in accepted.groups(""))
            marks = {source: f"{time:.6f} {port}"}
            yield HostLogin(time=time, user=user, origin=origin, method=method, key=key, marks=marks)


def _around(logins: list[HostLogin], time: float) -> list[HostLogin]:
    """The nearest few, so that a burst of logins costs no more than its length."""
    middle = bisect_left(logins, time, key=lambda login: login.time)
    return logins[max(0, middle - 16) : middle + 16]


def _distance(old: HostLogin, new: HostLogin) -> tuple[bool, bool, float]:
    """A terminal opens after its own login was accepted, however soon the next one follows."""
    return (
        old.origin != new.origin,
        bool(new.method) and not old.method and new.time > old.time,
        abs(old.time - new.time),
    )
