"""Figures that were worked out by hand, for servers and claims that come and go."""

from datetime import UTC, datetime, timedelta

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server, remove_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from tests.history.past import CARD_MIB, MONDAY
from tests.history.test_report import figures
from tests.user import eventually


def declare(past, name, **settings):
    ensure_server(past.context, ServerSpec.of(name=name, **settings))


def test_a_mixed_pool_across_a_week_boundary_before_and_after_thinning(past):
    """From Sunday 22:00 to Monday 03:00. The second hour of Monday has no samples."""
    past.now = MONDAY - timedelta(hours=2)
    past.add("box", gpus=4, hourly_price=4)
    past.add("pod", hourly_price=6, expires_at=MONDAY + timedelta(hours=1))
    past.add("cpu", gpus=0, hourly_price=1)
    past.add("old", gpus=1, hourly_price=2)
    held = [
        past.claim("ada", "box", 0, 1),
        past.claim("bo", "box", 2, share_mib=CARD_MIB // 2),
        past.claim("bo", "pod", 0, 1, whole=True),
        past.claim("ada", "cpu", whole=True),
    ]
    past.load |= {"box": [90, 0, 50, 80], "pod": [70, 70]}
    past.run(every=60, minutes=2)
    past.run(every=590, minutes=118)
    remove_server(past.context, "old")
    past.set("box", hourly_price=8)
    past.run(hours=1)
    past.load["pod"] = None
    past.wait(minutes=61)
    past.tick()
    past.run(every=590, minutes=59)
    for claim in held:
        past.release(claim)
    for days in (0, 1, 5, 45):
        past.wait(days=days)
        past.tick()
        report = past.report("2023-12-31", "2024-01-01")
        names = ("name", "claimed", "sampled", "used", "cost")
        assert [figures(row, *names, "idle_cost") for row in report.agents] == [
            ("ada", 10, 8, 4, 21, 6),
            ("bo", 8.5, 8, 8, 22, 0),
        ]
        assert [figures(row, *names, "unclaimed_used") for row in report.weeks] == [
            ("2023-W52", 9, 9, 7, 19, 2),
            ("2024-W01", 9.5, 7, 5, 24, 2),
        ]
        rest = 21 * (days > 0)
        assert {row.name: figures(row, "available", "used", "paid", "unused_cost") for row in report.servers} == {
            "box": (20 + 4 * rest, 6, 32 + 8 * rest, 6),
            "pod": (6, 6, 18, 0),
            "cpu": (0, 0, 5 + rest, None),
            "old (removed)": (2, 0, 4, 4),
        }
    assert list(past.folder.glob("days-*"))


def test_a_price_holds_from_when_it_is_set_also_without_ticks(past):
    past.add("box", hourly_price=2)
    for price in (10, 1):
        past.wait(hours=1)
        declare(past, "box", hourly_price=price)
    past.wait(hours=1)
    assert past.report().total.paid == 2 + 10 + 1


def test_a_first_price_that_is_corrected_at_once_leaves_no_trace(past):
    past.add("box")
    past.wait(hours=10)
    declare(past, "box", hourly_price=240)
    past.run(every=300, minutes=30)
    declare(past, "box", hourly_price=2)
    past.wait(minutes=30)
    assert past.report().total.paid == 22


def test_the_time_between_an_expiry_and_a_renewal_is_not_paid_also_without_ticks(past):
    past.add("pod", hourly_price=2, expires_at=MONDAY + timedelta(hours=1))
    past.claim("ada", "pod", 0)
    past.wait(hours=10)
    declare(past, "pod", expires="5h")
    past.wait(hours=1)
    assert figures(past.report().total, "paid", "claimed") == (4, 2)


def test_a_server_that_is_shut_down_is_not_available_and_its_price_is_unknown(past):
    past.add("pod", hourly_price=2, expires_at=MONDAY + timedelta(hours=20))
    past.tick()
    past.claim("ada", "pod", 0)
    past.run(hours=1)
    past.set("pod", enabled=False, shut_down_at=past.now)
    past.wait(hours=10)
    declare(past, "pod", enabled=True)
    past.run(every=60, hours=1)
    past.set("pod", enabled=False, shut_down_at=past.now)
    past.wait(hours=30)
    report = past.report()
    assert figures(report.total, "available", "claimed", "coverage_percent", "paid") == (4, 2, 100, 4)
    assert [row.is_price_missing for row in report.days] == [True, False]
    (warning,) = report.warnings
    assert "pod" in warning
    assert "shut down" in warning


def test_a_share_keeps_its_size_when_its_card_is_gone(past):
    past.add("box")
    past.tick()
    share = past.claim("ada", "box", 1, share_mib=CARD_MIB // 4)
    past.run(hours=1)
    past.release(share)
    past.load["box"] = [0]
    past.run(hours=1)
    assert past.report().total.claimed_gpu_hours == 0.25


def test_idle_time_never_costs_more_than_the_claim(past):
    past.add("box", gpus=1, hourly_price=1)
    past.tick()
    claim = past.claim("ada", "box", 0)
    past.run(hours=2)
    past.release(claim)
    past.set("box", hourly_price=9)
    past.tick()
    past.run(hours=2)
    assert figures(past.report().agents[0], "cost", "idle_cost") == (2, 2)


def test_an_intent_that_was_abandoned_costs_nothing(past):
    past.add("box", hourly_price=1)
    intent = past.claim("ada", "box", state="pending", whole=True)
    past.wait(hours=2)
    past.release(intent, "it was claimed elsewhere instead")
    assert not past.report().agents


def test_an_overdue_claim_ends_when_its_gpus_are_taken_and_not_when_someone_looks(user, host):
    user.gpupool("claim", "--gpus", "2", "--task", "first", "--for", "1s")
    eventually(lambda: pool_status(user.context()).servers[0].free_gpus == 2)
    user.gpupool("claim", "--gpus", "2", "--task", "second", "--agent", "bo")
    a_day_later = user.context(clock=lambda: datetime.now(UTC) + timedelta(days=1))
    pool_status(a_day_later)
    (first,), (second,) = a_day_later.memory.archived(Claim), a_day_later.state().all(Claim)
    assert first.ended_at == second.created_at
