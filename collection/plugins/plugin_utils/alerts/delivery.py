"""Sending the queued messages: in order for each recipient, and each by one process at a time."""

from __future__ import annotations

import time
from collections import Counter
from datetime import datetime, timedelta

from pydantic import BaseModel

from ...module_utils.errors import PoolError
from ..context import Context
from ..memory.store import Transaction
from ..parallel import side_by_side
from ..timers.heartbeat import LONGEST_PAUSE, recent_ticks
from .recipients import url_of
from .records import AlertRule, Message, Recipient
from .sending import SEND_SECONDS, send

GIVE_UP_AFTER = timedelta(days=3)
MOST_WAITING = 200
# Each try is audited, so after the first few they are spaced out.
_EAGER_TRIES = 10
_PAUSE = timedelta(minutes=10)
_SENDER_DEAD_AFTER = timedelta(seconds=4 * SEND_SECONDS)
_SECONDS_FOR_EACH = 60
_MOST_AT_ONCE = 8


class Delivery(BaseModel):
    rule: str
    to: str
    title: str
    delivered: bool
    error: str | None = None


def deliver(context: Context, warnings: list[str]) -> list[Delivery]:
    if not context.state().rows(Message):
        return []
    warnings += context.change(lambda transaction: _give_up(transaction, context.now()))
    state = context.state()
    waiting = {(row["rule_id"], row["recipient_id"]) for row in state.rows(Message)}
    lines = [(rule, each) for rule in state.all(AlertRule) for each in rule.recipients if (rule.id, each.id) in waiting]
    done = side_by_side(lambda line: _deliver_to(context, line[0], line[1], warnings), lines, _MOST_AT_ONCE)
    return [delivery for deliveries in done for delivery in deliveries]


def _deliver_to(context: Context, rule: AlertRule, recipient: Recipient, warnings: list[str]) -> list[Delivery]:
    def take_turn(transaction: Transaction) -> Message | None:
        message, now = transaction.first(Message, rule_id=rule.id, recipient_id=recipient.id), context.now()
        if message is None or _must_wait(message, now):
            return None
        message.attempts, message.tried_at, message.sending = message.attempts + 1, now, True
        transaction.save(message, "alert.send", rule=rule.name, to=recipient.shown, attempt=message.attempts)
        return message

    def undelivered(why: str | None) -> str:
        return f"a message of the alert {rule.name} is not delivered to {recipient.shown}: {why}"

    try:
        url = url_of(recipient)
    except PoolError as error:
        if not _is_left_to_another(context, rule, recipient):
            warnings.append(undelivered(str(error)))
        return []
    deliveries: list[Delivery] = []
    deadline = time.monotonic() + _SECONDS_FOR_EACH
    while time.monotonic() < deadline and (message := context.change(take_turn)):
        failure = send(url, message.event, message.title, message.body)
        _record(context, message, recipient, failure)
        deliveries.append(
            Delivery(rule=rule.name, to=recipient.shown, title=message.title, delivered=not failure, error=failure)
        )
        if failure:
            break
    if (first := context.state().first(Message, rule_id=rule.id, recipient_id=recipient.id)) and first.error:
        warnings.append(undelivered(f"{first.error}; a later tick tries again"))
    return deliveries


def _must_wait(message: Message, now: datetime) -> bool:
    if message.tried_at is None:
        return False
    if message.sending:
        return abs(now - message.tried_at) < _SENDER_DEAD_AFTER
    return message.attempts >= _EAGER_TRIES and abs(now - message.tried_at) < _PAUSE


def _record(context: Context, sent: Message, recipient: Recipient, failure: str | None) -> None:
    def edit(transaction: Transaction) -> None:
        if message := transaction.first(Message, id=sent.id):
            if failure:
                message.sending, message.error = False, failure
                transaction.save(message, "alert.undelivered", rule=sent.rule, to=recipient.shown, error=failure)
            else:
                transaction.delete(message, "alert.delivered", rule=sent.rule, to=recipient.shown, event=sent.event)

    context.change(edit)


def _is_left_to_another(context: Context, rule: AlertRule, recipient: Recipient) -> bool:
    """Another tick runs, and has not yet had the time to show that it lacks the URL too."""
    state, now = context.state(), context.now()
    first = state.first(Message, rule_id=rule.id, recipient_id=recipient.id)
    others = {(beat.agent, beat.controller) for beat in recent_ticks(state, now)} - {
        (context.agent, context.controller)
    }
    return first is None or (bool(others) and now - (first.tried_at or first.created_at) < 2 * LONGEST_PAUSE)


def _give_up(transaction: Transaction, now: datetime) -> list[str]:
    newer: Counter[tuple[str, str]] = Counter()
    dropped: Counter[tuple[str, str]] = Counter()
    for message in reversed(transaction.all(Message)):
        line = message.rule_id, message.recipient_id
        newer[line] += 1
        if now - message.created_at > GIVE_UP_AFTER:
            why = f"undelivered for {GIVE_UP_AFTER.days} days"
        elif newer[line] > MOST_WAITING:
            why = f"more than {MOST_WAITING} were waiting"
        else:
            continue
        transaction.delete(message, "alert.give_up", rule=message.rule, title=message.title, reason=why)
        dropped[message.rule, why] += 1
    return [f"gave up {count} of the messages of the alert {rule}: {why}" for (rule, why), count in dropped.items()]
