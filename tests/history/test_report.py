import csv
import io
from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.history.export import render, save_report
from ansible_collections.gpupool.core.plugins.plugin_utils.history.period import period_of
from ansible_collections.gpupool.core.plugins.plugin_utils.history.text import as_text
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import remove_server
from tests.history.past import CARD_MIB, MONDAY


def figures(row, *names):
    return tuple(getattr(row, name if hasattr(row, name) else f"{name}_gpu_hours") for name in names)


@pytest.fixture
def lab_day(past):
    """Four GPUs at 2 an hour each, for 4 hours. The third hour has no ticks."""
    past.add("box", gpus=4, hourly_price=8)
    past.tick()
    ada = past.claim("ada", "box", 0, 1)
    past.claim("bo", "box", 2, share_mib=CARD_MIB // 4)
    past.load["box"] = [90, 2, 50, 70]
    past.run(hours=2)
    past.wait(hours=1)
    past.release(ada)
    past.load["box"] = [0, 0, 50, 0]
    past.wait(minutes=1)
    past.tick()
    past.run(every=60, minutes=59)
    return past


def test_hours_and_costs_by_agent_and_server(lab_day):
    report = lab_day.report()
    ada, bo = report.agents
    names = ("claimed", "sampled", "used", "used_percent", "coverage_percent", "cost", "idle_cost")
    assert figures(ada, "name", *names) == ("ada", 6, 4, 2, 50, 66.7, 12, 4)
    assert figures(bo, "name", *names) == ("bo", 1, 0.75, 0.75, 100, 75, 2, 0)
    for row in (report.total, *report.servers, *report.weeks, *report.days):
        assert figures(row, "available", "claimed", "used", "unclaimed_used") == (16, 7, 2.75, 2)
        assert figures(row, "coverage_percent", "paid", "cost", "unused_cost") == (75, 32, 14, 10)
    assert not report.warnings


def test_filters(lab_day):
    lab_day.add("other")
    lab_day.claim("ada", "other", 0)
    lab_day.wait(hours=1)
    assert figures(lab_day.report(holders=["ada"]).total, "claimed", "used", "paid") == (7, 2, None)
    assert figures(lab_day.report(servers=["other"]).total, "claimed", "used", "cost") == (1, None, None)
    assert lab_day.report("2024-01-01 01:00", "2024-01-01 02:00").total.claimed_gpu_hours == 2.25
    assert "did you mean 'ada'" in lab_day.report(holders=["adda"]).warnings[0]
    with pytest.raises(BadInput, match="did you mean 'box'"):
        lab_day.report(servers=["bax"])


def test_no_samples_is_not_no_use_and_no_price_is_not_free(past):
    past.add("own")
    past.claim("ada", "own", 0)
    past.release(past.claim("bo", "own", state="pending", whole=True), "it was never taken")
    past.wait(hours=2)
    report = past.report()
    (ada,) = report.agents
    assert figures(ada, "claimed", "used", "coverage_percent", "cost", "is_price_missing") == (2, None, 0, None, True)
    assert "no samples" in report.warnings[0]
    assert ["ada", "2.0", "?", "?", "0%"] in [line.split() for line in as_text(report).splitlines()]
    row = next(csv.DictReader(io.StringIO(render(report, "csv"))))
    assert (row["used_gpu_hours"], row["cost"]) == ("", "")

    past.add("rented", hourly_price=2)
    past.tick()
    past.claim("ada", "rented", 0)
    past.run(hours=1)
    report = past.report()
    assert "without a price on own" in report.warnings[0]
    assert " 1.00+" in as_text(report, ["agent"])


def test_prices_change_and_a_server_that_is_gone_keeps_its_past(past):
    past.add("pod", expires_at=MONDAY + timedelta(hours=3))
    past.tick()
    past.claim("ada", "pod", 0)
    past.run(hours=1)
    past.set("pod", hourly_price=2)
    past.run(hours=1)
    past.set("pod", hourly_price=10)
    past.tick()
    past.run(hours=2)
    remove_server(past.context, "pod", force=True)
    past.add("pod", gpus=0, hourly_price=1)
    past.claim("bo", "pod", whole=True)
    past.wait(hours=5)
    remove_server(past.context, "pod", force=True)
    past.wait(hours=5)
    report = past.report(servers=["pod"])
    assert [figures(row, "paid", "cost") for row in report.servers] == [(14, 7), (5, 5)]
    assert all(row.name.startswith("pod (removed, srv-") for row in report.servers)
    assert [figures(row, "name", "claimed", "cost") for row in report.agents] == [("ada", 3, 7), ("bo", 0, 5)]


def test_weeks_and_trends(past):
    past.add("box")
    for hours in (10, 20, 30):
        claim = past.claim("ada", "box", 0)
        past.wait(hours=hours)
        past.release(claim)
        past.wait(hours=7 * 24 - hours)
    past.wait(hours=1)
    report = past.report()
    assert [figures(row, "name", "start", "claimed", "trend_percent") for row in report.weeks] == [
        ("2024-W01", date(2024, 1, 1), 10, None),
        ("2024-W02", date(2024, 1, 8), 20, 100),
        ("2024-W03", date(2024, 1, 15), 30, 50),
        ("2024-W04", date(2024, 1, 22), 0, None),
    ]
    assert [row.claimed_gpu_hours for row in report.agent_weeks] == [10, 20, 30]
    assert "▃▆█ +50%" in as_text(report, ["agent"])


def test_charts_draw_time_without_samples_apart(lab_day):
    report = lab_day.report()
    (bar,) = (line.split()[1] for line in as_text(report, ["agent"], True, 57).splitlines() if line.startswith("ada"))
    assert bar == "█" * 10 + "▒" * 10 + "?" * 10
    boxes = ElementTree.fromstring(render(report, "svg", ["agent"])).findall("{*}rect")
    of_ada = {box.get("fill"): box.get("width") for box in boxes if "".join(box.itertext()).startswith("ada")}
    assert "url(#gap)" in of_ada
    assert len(of_ada) == 3
    assert len(set(of_ada.values())) == 1


@pytest.mark.parametrize(
    "name", ["=1+1", "@SUM(1)", "-2", 'a;=1,"b"', "<script>&\uffff", "two\nlines\x1b[2J", "研究者"]
)
def test_names_stay_text(past, name):
    past.add("box")
    past.claim(name, "box", 0)
    past.wait(hours=1)
    report = past.report()
    text = render(report, "csv", ["agent"])
    assert len(list(csv.reader(io.StringIO(text)))) == 2
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert {each.tag.rpartition("}")[2] for each in ElementTree.fromstring(render(report, "svg"))} == {
        *("title", "defs", "rect", "text")
    }
    assert "<script" not in render(report, "html")
    assert "\x1b" not in as_text(report) + as_text(report, chart=True)


def test_an_empty_period_renders_and_bad_files_are_refused(lab_day, tmp_path):
    report = lab_day.report("2023-01-01", "2023-02-01")
    assert all("no record" in render(report, kind) for kind in ("txt", "svg", "html"))
    for name, cause in (("a.pdf", "ends in .csv"), ("missing/a.csv", "no folder")):
        with pytest.raises(BadInput, match=cause):
            save_report(report, tmp_path / name)


NOW = datetime(2024, 6, 15, 12, 34, 56, tzinfo=UTC)


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("1h", None, ("06-15 11:34:56", "06-15 12:34:56")),
        ("24h", None, ("06-14 12:30:00", "06-15 12:34:56")),
        ("90d", "2999-01-01", ("03-17 00:00:00", "06-15 12:34:56")),
        ("7d", "yesterday", ("06-08 00:00:00", "06-15 00:00:00")),
        (date(2024, 5, 1), "2024-05-31", ("05-01 00:00:00", "06-01 00:00:00")),
        ("2024-06-10 08:00+08:00", "2024-06-10 05:10", ("06-10 00:00:00", "06-10 06:00:00")),
    ],
)
def test_periods(since, until, expected):
    assert tuple(f"{datetime.fromtimestamp(each, UTC):%m-%d %X}" for each in period_of(since, until, NOW)) == expected


@pytest.mark.parametrize(
    "since", ["30", "never", "2024-13-01", "2025-01-01", "0001-01-01", "-3d", "99999d", "x" * 9999]
)
def test_bad_periods(since):
    with pytest.raises(BadInput):
        period_of(since, None, NOW)
