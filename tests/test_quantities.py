from datetime import UTC, datetime, timedelta, timezone

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import (
    parse_duration,
    parse_expiry,
    parse_mib,
    parse_past,
)


@pytest.mark.parametrize(
    "text",
    [
        "90m",
        "90",
        90,
        " 1H30M ",
        "1.5 hours",
        "1h 30min",
        "5400s",
        "+90m",
        "1\xa0h, 30 m",
        "９０ｍ",
        "1小时30分钟",
        "1.5个小时",
    ],
)
def test_ninety_minutes(text):
    assert parse_duration(text) == timedelta(minutes=90)


@pytest.mark.parametrize("text", [None, 0, "0", "0m", "none", "None", "never"])
def test_no_limit(text):
    assert parse_duration(text) is None
    assert parse_expiry(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "-5m",
        "1:30",
        "soon",
        "nan",
        "99999999999d",
        "9" * 400,
        "inf",
        "1e3",
        "+5",
        "1,5h",
        "1h30",
        "1.2.3w 1h",
        "0.0000001s",
        "1h" + " " * 60 + "x",
    ],
)
def test_bad_durations(text):
    with pytest.raises(BadInput, match="not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    "text",
    [
        "2030-01-31T10:00Z",
        "2030/1/31 18:00 +08:00",
        "2030-01-31 6:00 PM UTC+8",
        "Jan 31, 2030 6 p.m. UTC+8",
        "31 Jan 2030 10:00 UTC",
        "2030-01-31 18:00 utc +8",
        "January 31st, 2030 at 10am GMT",
        "Thu, 31 Jan 2030 10:00:00 GMT",
        "Thu Jan 31 10:00:00 UTC 2030",
        "2030年1月31日 18点 +08:00",
        "2030年01月31日18：00 UTC+8",
        "2030-01-31T1800+0800",
    ],
)
def test_dates(text):
    assert parse_expiry(text) == datetime(2030, 1, 31, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2030",
        "2030-13-45",
        "2030-31-01",
        "tomorrow",
        "2030-01-31 18:00 CST",
        "20300131",
        "31.01.2030",
        "2030-01-31 18:00 CST+8",
        "2030-01-31 5m",
        "2030-01-31 2031",
        "0030-01-02",
    ],
)
def test_ambiguous_dates_are_refused(text):
    with pytest.raises(BadInput, match="year first"):
        parse_expiry(text)


@pytest.mark.parametrize(("sold_as", "reported_mib"), [("80GB", 81559), ("16", 15360), ("48g", 46068), (24, 23034)])
def test_a_card_has_the_memory_it_is_sold_with(sold_as, reported_mib):
    assert reported_mib * 0.9 < parse_mib(sold_as) <= reported_mib


@pytest.mark.parametrize(
    "text",
    ["40000", "lots", "1,5GB", "-1GB", "40 parsecs", "1.2.3GB", "1,024MiB", "40gbit", "nan", "inf", "9" * 30 + "GB"],
)
def test_bad_sizes(text):
    with pytest.raises(BadInput, match="size"):
        parse_mib(text)


@pytest.mark.parametrize("text", ["5GiB", "5 gib", "5Gi", "5.GiB", "5120\xa0MiB", "５ＧｉＢ"])
def test_five_gib(text):
    assert parse_mib(text) == 5120


def test_a_bare_fraction_and_several_parts():
    assert parse_duration(".5") == parse_duration("30", bare_unit="s") == timedelta(seconds=30)
    assert parse_duration("1mo12d") == parse_duration("1个月12天") == timedelta(days=42)


NOW = datetime(2030, 2, 1, 20, tzinfo=UTC)


@pytest.mark.parametrize("text", ["44h", "Yesterday", "昨天", "2030/1/31", "31 jan 2030", "2030年1月31日"])
def test_a_moment_in_the_past(text):
    assert parse_past("start", text, NOW, UTC) == datetime(2030, 1, 31, tzinfo=UTC)


def test_today_is_the_day_of_the_zone():
    assert parse_past("start", "today", NOW, timezone(timedelta(hours=8))) == datetime(2030, 2, 1, 16, tzinfo=UTC)


@pytest.mark.parametrize("text", ["30", "2029"])
def test_a_bare_number_is_no_moment(text):
    with pytest.raises(BadInput, match="how long ago"):
        parse_past("start", text, NOW)
