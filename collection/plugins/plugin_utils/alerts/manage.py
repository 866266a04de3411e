"""Adding, listing, trying and removing rules. No host is contacted."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..memory.records import Server, new_id
from ..memory.store import Transaction
from ..memory.tables import Tables
from ..names import check_name, check_text, did_you_mean
from ..timers.heartbeat import recent_ticks
from . import failed_jobs, recipients
from .delivery import Delivery
from .records import AlertRule, Message, Recipient, forget_rule, forget_unwatched_failures
from .sending import send
from .texts import title_of
from .views import RuleView, describe_rule, settings_of
from .watches import Amount, parse_watches

_MOST_RECIPIENTS = 20


class RuleChange(BaseModel):
    name: str
    changed: bool
    rule: RuleView | None = None
    warnings: list[str] = Field(default_factory=list)
    before: dict[str, Any] = Field(exclude=True)
    after: dict[str, Any] = Field(exclude=True)


def add_rule(
    context: Context,
    name: str,
    when: Sequence[str],
    notify: Sequence[str] = (),
    notify_env: Sequence[str] = (),
    notify_file: Sequence[str | Path] = (),
    above: Amount = None,
    below: Amount = None,
    hold: Amount | timedelta = None,
    servers: Sequence[str] = (),
    tags: Sequence[str] = (),
) -> RuleChange:
    """Replaces a rule of that name. What fires under it goes on firing, and is not told again."""
    _check_rule_name(name)
    watches = parse_watches(when, above, below, hold)
    if servers and tags:
        raise BadInput("name the servers, or give a tag of theirs, and not both")
    tags = sorted({check_text("tag", tag, 64) for tag in tags})
    _check_count(len(notify) + len(notify_env) + len(notify_file))
    urls, referring = recipients.typed_urls(notify), recipients.referring_recipients(notify_env, notify_file)
    _check_count(len(urls) + len(referring))
    warnings = [warning for each in referring for warning in _try_reference(each)]
    archive = failed_jobs.read_archive(context) if any(each.when == "failed_job" for each in watches) else {}

    def edit(transaction: Transaction) -> tuple[AlertRule | None, AlertRule, Tables]:
        before = transaction.first(AlertRule, name=name)
        rule = before or AlertRule(id=new_id("rule"), name=name, agent=context.agent, watches=[], recipients=[])
        rule = rule.model_copy(deep=True, update={"watches": watches, "tags": tags})
        rule.recipients = [*(recipients.saved_recipient(rule.id, url) for url in urls), *referring]
        rule.servers = {each.id: each.name for each in (context.server(server, transaction) for server in servers)}
        if archive and not (before and before.watch("failed_job")):
            failed_jobs.start_from(rule, transaction, archive, context.now())
        transaction.save(rule, "alert.add", **settings_of(rule))
        if rule != before:
            for message in transaction.all(Message, rule_id=rule.id):
                if all(each.id != message.recipient_id for each in rule.recipients):
                    transaction.remove(message)
            forget_unwatched_failures(transaction)
        return before, rule, transaction

    before, rule, state = context.change(edit)
    unsaved = [pair for pair in zip(rule.recipients, urls, strict=False) if not recipients.is_here(pair[0])]
    for recipient, url in [] if context.dry_run else unsaved:
        recipients.save_url(context, recipient, url)
    recipients.forget_urls(
        context, [each for each in (before.recipients if before else []) if each not in rule.recipients]
    )
    if tags and not any(map(rule.covers, state.all(Server))):
        warnings.append(f"no server has the tag {' and '.join(tags)} yet")
    return RuleChange(
        name=name,
        changed=rule != before or bool(unsaved),
        rule=describe_rule(rule, state),
        warnings=warnings + tick_advice(context, state),
        before=settings_of(before),
        after=settings_of(rule),
    )


def remove_rule(context: Context, name: str) -> RuleChange:
    """With what fires under it, its undelivered messages and its saved URLs. Nobody is told."""
    _check_rule_name(name)

    def edit(transaction: Transaction) -> AlertRule | None:
        if rule := transaction.first(AlertRule, name=name):
            forget_rule(transaction, rule)
        return rule

    rule = context.change(edit)
    recipients.forget_urls(context, rule.recipients if rule else [])
    return RuleChange(name=name, changed=rule is not None, before=settings_of(rule), after={})


def list_rules(context: Context) -> list[RuleView]:
    state = context.state()
    return [describe_rule(rule, state) for rule in sorted(state.all(AlertRule), key=lambda rule: rule.name)]


def send_test(context: Context, name: str) -> list[Delivery]:
    """One message to each recipient, now and with no retry. A dry run only looks for the URLs."""
    _check_rule_name(name)
    state = context.state()
    if not (rule := state.first(AlertRule, name=name)):
        hint = did_you_mean(name, (each.name for each in state.all(AlertRule)))
        raise BadInput(f"there is no alert named {name!r}{hint}")
    title = title_of("test", f"the alert {name}")
    body = (
        f"{context.agent} is trying this alert. Nothing is wrong.\nIt watches: {', '.join(settings_of(rule)['when'])}"
    )

    def try_one(recipient: Recipient) -> Delivery:
        try:
            url = recipients.url_of(recipient)
            failure = None if context.dry_run else send(url, "test", title, body)
        except PoolError as error:
            failure = str(error)
        is_sent = not (failure or context.dry_run)
        return Delivery(rule=name, to=recipient.shown, title=title, delivered=is_sent, error=failure)

    return list(map(try_one, rule.recipients))


def tick_advice(context: Context, state: Tables) -> list[str]:
    if not state.rows(AlertRule) or recent_ticks(state, context.now()):
        return []
    return ["alerts are sent by `gpupool tick`, and none has run lately; see `gpupool timer install`"]


def _check_rule_name(name: str) -> None:
    if "://" in name:  # The usual refusal would print it.
        raise BadInput("give the alert's name, not a URL")
    check_name("name for an alert", name)


def _check_count(count: int) -> None:
    if not count:
        raise BadInput("say whom to tell: --notify URL, --notify-env VARIABLE or --notify-file PATH")
    if count > _MOST_RECIPIENTS:
        raise BadInput(f"an alert may have up to {_MOST_RECIPIENTS} URLs")


def _try_reference(recipient: Recipient) -> list[str]:
    """It may be meant for another machine, so only what is there and wrong is refused."""
    try:
        recipients.url_of(recipient)
    except recipients.NoUrl as error:
        return [f"{error} here; only a tick that finds the URL can deliver to it"]
    if recipient.kind == "variable":
        return [f"a timer has no variables, so its ticks cannot deliver to {recipient.shown}"]
    return []
