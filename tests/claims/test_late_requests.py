"""A request for a lease that arrives after its claim was given up, and controllers whose clocks disagree."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import leases
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import extend
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.request import ClaimRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.take import claim
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from gpupool import Pool, Unreachable

HOUR = timedelta(hours=1)


class SlowLink:
    """Holds back the request for a lease until `deliver`."""

    def __init__(self, carrier):
        self.carrier = carrier

    def execute(self, command, stdin, timeout):
        if json.loads(stdin)[3] != "take":
            return self.carrier.execute(command, stdin, timeout)
        self.deliver = lambda: self.carrier.execute(command, stdin, timeout)
        raise Unreachable("no answer")


def off_by(offset):
    return lambda: datetime.now(UTC) + offset


def test_a_request_that_arrives_after_its_claim_was_given_up_takes_nothing(user, host, seen_by):
    pool = Pool(user.memory, user.agent)
    for give_up in (lambda: pool.release("train"), lambda: seen_by(user, clock=off_by(HOUR))):
        context = user.context()
        link = context.carriers["one"] = SlowLink(context.host(context.server("one")).carrier)
        with pytest.raises(Unreachable, match="may have been taken"):
            claim(context, ClaimRequest("train"))
        give_up()
        assert user.context().state().all(Claim) == []
        assert link.deliver().status == 0
        assert leases.look(str(host.lease_dir))["leases"] == []
    assert pool.claim(task="train").changed


def test_an_extension_goes_by_the_hosts_clock(user, host, seen_by):
    def hours_left():
        return round(leases.look(str(host.lease_dir))["leases"][0]["remaining_seconds"] / 3600, 1)

    held = Pool(user.memory, user.agent).claim(task="train", duration="1h")
    seen_by(user, clock=off_by(5 * HOUR))  # The record now says six hours.
    assert extend(user.context(), held.id, 3 * HOUR).changed
    assert hours_left() == 3
    seen_by(user, clock=off_by(-5 * HOUR))
    extend(user.context(), held.id, HOUR)
    assert hours_left() == 3
