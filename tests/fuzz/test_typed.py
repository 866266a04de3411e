"""What people type gives a valid value or BadInput, and what gpupool spells is read back the same."""

import base64
import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import quote

from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.gpupool.core.plugins.plugin_utils import quantities
from ansible_collections.gpupool.core.plugins.plugin_utils.access.public_key import read_public_key
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.conda_specs import parse_conda_spec
from ansible_collections.gpupool.core.plugins.plugin_utils.history.period import period_of
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts import connect_string
from ansible_collections.gpupool.core.plugins.plugin_utils.limits import amounts
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.address import parse_address
from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.addresses import Address, parse_uri
from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter, evaluate
from gpupool import BadInput
from tests.fuzz.damage import damaged, fuzzed

NOW = datetime(2030, 6, 15, 12, tzinfo=UTC)
DURATIONS = ("90", "1h30m", "1.5 hours", "2w 3d", "1小时30分钟", "none")
DATES = ("2030-01-31 18:00:05 +08:00", "Jan 31, 2030 6pm UTC", "2030年1月31日 18点30分", "9999-12-31T23:59Z", "today")
KEY = base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(range(32))).decode()


@fuzzed
@given(damaged(*DURATIONS))
def test_a_duration_is_positive_and_bounded(text):
    with suppress(BadInput):
        duration = quantities.parse_duration(text)
        assert duration is None or timedelta() < duration <= timedelta(days=3650)


@fuzzed
@given(st.integers(1, 3650 * 24 * 60))
def test_a_spelled_duration_is_read_back(minutes):
    shown = minutes if minutes < 24 * 60 else minutes - minutes % 60
    assert quantities.parse_duration(quantities.spell_minutes(minutes)) == timedelta(minutes=shown)


@fuzzed
@given(damaged(*DATES, *DURATIONS))
def test_a_moment_has_a_zone_and_a_period_runs_forward(text):
    with suppress(BadInput):
        expiry = quantities.parse_expiry(text)
        assert not isinstance(expiry, datetime) or expiry.tzinfo is UTC
    for since, until in ((text, None), (None, text)):
        with suppress(BadInput):
            start, end = period_of(since, until, NOW)
            assert start < end <= NOW.timestamp() + 86400


@fuzzed
@given(
    st.datetimes(datetime(1970, 1, 2), datetime(2999, 1, 1)),
    st.integers(-48, 56),
    st.sampled_from(
        [
            *("%Y-%m-%dT%H:%M%z", "%Y/%m/%d %H:%M:00 UTC%z", "%Y.%m.%d %I:%M %p %z", "%a, %d %b %Y %H:%M GMT %z"),
            *("%B %d, %Y at %I:%M%p %z", "%d-%b-%Y %H:%M %z", "%Y年%m月%d日 %H时%M分 %z", "%a %b %d %H:%M:00 %z %Y"),
        ]
    ),
    st.sampled_from([str, str.lower, str.upper]),
)
def test_every_spelling_of_a_moment_is_that_moment(clock, quarters, form, case):
    moment = clock.replace(second=0, microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert quantities.parse_expiry(case(moment.strftime(form))) == moment
    assert quantities.parse_expiry(moment) == moment


@fuzzed
@given(damaged("80GB", "24000 MiB", "1.5t", "16", "0.5", "none"))
def test_an_amount_is_finite(text):
    for parse in (quantities.parse_mib, amounts.parse_ram, amounts.parse_cores, amounts.parse_gpus):
        with suppress(BadInput):
            assert 0 <= (parse(text) or 0) <= 2**40


@fuzzed
@given(st.integers(0, 2**59))
def test_a_spelled_size_is_read_back(size):
    assert math.isclose(quantities.parse_mib(quantities.spell_size(size)) * 2**20, size, rel_tol=0.05)


@fuzzed
@given(
    damaged(
        "ssh -p 2222 -J ada@gate:22,b -o 'ServerAliveInterval 30' -4 root@box.invalid",
        "ssh://ada@[fe80::1%eth0]:22/",
        "$ ssh -l ada -i /dev/null -oPort=22 box",
    )
)
def test_a_connect_string_is_written_as_it_is_read(text):
    try:
        route = connect_string.parse_connect_string(text)
    except BadInput:
        return
    assert route.port is None or 0 < route.port < 65536
    if len(written := connect_string.format_connect_string(route)) <= 4096:
        assert connect_string.parse_connect_string(written) == route


@fuzzed
@given(damaged("ssh://ada@box.invalid:2222/srv/my%20pool", "ssh://[fe80::1%25eth0]/~/记忆"))
def test_the_url_of_a_memory_is_written_as_it_is_read(text):
    try:
        address = parse_address(text)
    except BadInput:
        return
    assert parse_address(address.url) == address


@fuzzed
@given(*[st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=20)] * 2, st.integers(1, 65535))
def test_any_login_of_a_proxy_survives_its_uri(user, password, port):
    uri = f"socks5://{quote(user, safe='')}:{quote(password, safe='')}@[::1]:{port}#name"
    assert parse_uri(uri) == Address("socks5", "::1", port, user, password)


@fuzzed
@given(damaged(f"# ada\nssh-ed25519 {KEY} ada@laptop\n"))
def test_a_public_key_is_one_line_of_two_words(text):
    try:
        key = read_public_key(text)
    except BadInput:
        return
    assert len(key.text.split()) == 2 and "\n" not in key.comment
    assert read_public_key(key.text).text == key.text


@fuzzed
@given(damaged("conda-forge::ffmpeg>=6.1,<7|==5.*", "openssl=1.1.1w=h7f_0", "x~=1!2.0"), damaged("1!6.1.1w+cuda"))
def test_a_conda_spec_can_be_compared_with_any_version(text, version):
    with suppress(BadInput):
        assert parse_conda_spec(text).matches({"version": version, "build": "h7f_0"}) in (True, False)


@fuzzed
@given(
    damaged("length(gpus[?memory_total_mib > `40000`][0:2]) >= `1` && contains(tags, 'a')", "ceil(avg(gpus[].index))")
)
@example("gpus[::0]")
@example("ceil(`1e999`)")
def test_a_query_gives_an_answer_or_is_refused(text):
    with suppress(BadInput):
        assert Filter.of(where=text).where == text
    with suppress(BadInput):
        evaluate(text, {"gpus": [{"index": 0, "memory_total_mib": 81920}], "tags": ["a"]})
