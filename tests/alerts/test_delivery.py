"""A real webhook on loopback. GPUs are simulated, and so is the clock where time must pass."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts import delivery
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import check_alerts, check_now
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import add_rule, list_rules, remove_rule
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import remove_server
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.heartbeat import record_tick
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick
from tests.user import snapshot

from .conftest import TOKEN, enrolled, heat, later

HOT = "FIRING: GPU 0 of one is at 91 C, above 85 C"
COOL = "CLEARED: GPU 0 of one is at 60 C"


def saved_urls(user):
    return list(user.home.glob(".local/share/gpupool/alerts/*"))


def test_a_webhook_gets_one_alert_over_several_ticks_and_one_on_clearing(user, host, hook):
    said = user.gpupool("alert", "add", "hot", "--when", "gpu_temperature", "--above", "85", "--notify", hook.url)
    context = user.context()
    assert not tick(context).changed
    heat(host, 91)
    before = (user.memory / "state.json").read_bytes()
    assert tick(user.context(dry_run=True)).alerts == ["alert hot fired: GPU 0 of one is at 91 C, above 85 C"]
    assert (hook.tries, (user.memory / "state.json").read_bytes()) == (0, before)
    fired = user.gpupool("tick")
    audit = (user.memory / "audit.jsonl").read_bytes()
    for degrees in (95, 84, 91):
        heat(host, degrees)
        assert not tick(context).changed
    assert (user.memory / "audit.jsonl").read_bytes() == audit
    assert hook.news() == [HOT]
    listed = user.gpupool("alert", "list")
    assert "FIRING since" in listed.stdout
    heat(host, 60)
    tick(context), tick(context)
    assert hook.news() == [COOL]
    assert hook.last[0]["type"] == "success"

    assert TOKEN not in "".join(each.stdout + each.stderr for each in (said, fired, listed))
    assert all(TOKEN.encode() not in content for content in snapshot(user.memory).values())
    (saved,) = saved_urls(user)
    assert (saved.stat().st_mode & 0o777, saved.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_failed_delivery_is_retried_in_order_and_for_its_own_url_only(user, host, hook, other_hook):
    context = user.context()
    add_rule(context, "hot", ["gpu_temperature"], [f"{hook.url}, {other_hook.url}"])
    hook.status = 503
    heat(host, 91)
    result = tick(context)
    assert not result.failures
    assert any("HTTP status 503" in each for each in result.warnings)
    heat(host, 60)
    tick(context)
    assert [(each.title[10:], each.attempts) for each in list_rules(context)[0].undelivered] == [(HOT, 2), (COOL, 0)]
    hook.status = 200
    tick(context), tick(context)
    assert hook.news() == other_hook.news() == [HOT, COOL]


def test_retries_slow_down_and_end(user, host, hook, monkeypatch):
    context, warnings = user.context(), []
    add_rule(context, "hot", ["gpu_temperature"], [hook.url])
    hook.status = 500
    heat(host, 91), heat(host, 91, index=1)
    check_now(context)
    for _ in range(12):
        delivery.deliver(context, [])
    assert hook.tries == 10
    delivery.deliver(later(user, minutes=11), [])
    assert hook.tries == 11
    monkeypatch.setattr(delivery, "MOST_WAITING", 1)
    delivery.deliver(context, warnings)
    assert ["GPU 1" in each.title for each in list_rules(context)[0].undelivered] == [True]
    delivery.deliver(later(user, days=4), warnings)
    assert [each.rpartition(": ")[2] for each in warnings if each.startswith("gave up 1")] == [
        "more than 1 were waiting",
        "undelivered for 3 days",
    ]
    assert not list_rules(context)[0].undelivered


def test_ticks_of_two_machines_send_each_message_once(user, host, hook, monkeypatch):
    far = user.colleague("bob", host)
    far.env["CHAT"] = user.env["CHAT"] = hook.url
    far.enrol(host)
    add_rule(user.context(), "hot", ["gpu_temperature"], notify_env=["CHAT"])
    heat(host, 91)
    with ThreadPoolExecutor() as workers:
        list(workers.map(lambda who: who.gpupool("tick"), [user, far]))
    assert hook.news() == [HOT]

    def send_after_the_other_tick(*message, send=delivery.send):
        far.gpupool("tick")
        return send(*message)

    monkeypatch.setenv("CHAT", user.env["CHAT"])
    monkeypatch.setattr(delivery, "send", send_after_the_other_tick)
    heat(host, 60)
    tick(user.context())
    assert hook.news() == [COOL]


def test_a_message_is_left_to_its_sender_until_that_must_be_dead(user, host, hook, monkeypatch):
    add_rule(user.context(), "hot", ["gpu_temperature"], [hook.url])
    heat(host, 91)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(delivery, "send", lambda *_: 1 / 0)
        check_now(user.context())
    assert not check_now(user.context()).deliveries
    check_now(later(user, minutes=3))
    assert hook.news() == [HOT]


def test_a_look_that_was_overtaken_neither_clears_nor_fires(user, host, hook):
    context = user.context()
    add_rule(context, "hot", ["gpu_temperature"], [hook.url])
    for degrees, expected in [(91, HOT), (60, COOL)]:
        old = pool_status(context).servers
        heat(host, degrees)
        check_now(context)
        check_alerts(context, old, TickResult(time=context.now()))
        assert hook.news() == [expected]


def test_a_tick_without_the_url_leaves_the_message_to_one_that_has_it(user, host, hook, monkeypatch, tmp_path):
    context = user.context()
    add_rule(context, "hot", ["gpu_temperature"], [hook.url])
    heat(host, 91)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "elsewhere"))
    assert "not saved in this account" in check_now(context).warnings[0]
    record_tick(context.acting_as("cron", "cron@nas"))
    assert not check_now(context).warnings
    record_tick(later(user, minutes=30).acting_as("cron", "cron@nas"))
    assert check_now(later(user, minutes=31)).warnings
    assert not hook.tries

    state = (user.memory / "state.json").read_bytes()
    assert add_rule(context, "hot", ["gpu_temperature"], [hook.url]).changed
    assert (user.memory / "state.json").read_bytes() == state
    check_now(context)
    assert hook.news() == [HOT]

    remove_rule(context, "hot")
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / ".local" / "share"))
    assert saved_urls(user)
    tick(context)
    assert not saved_urls(user)


def test_a_new_url_is_told_what_fires_and_an_old_one_is_not_told_again(user, host, hook, other_hook):
    context, file = user.context(), user.home / "chat.url"
    add_rule(context, "hot", ["gpu_temperature"], [hook.url])
    heat(host, 91)
    check_now(context)
    file.write_text(f"\ufeff{other_hook.url}\r\n")
    add_rule(context, "hot", ["gpu_temperature"], [hook.url], notify_file=[file], above=80)
    check_now(context)
    assert hook.news() == other_hook.news() == [HOT]


def test_removing_a_server_or_a_rule_leaves_nothing(lab, user, host, hook):
    context, two = user.context(), enrolled(lab, user, "two")
    add_rule(context, "only", ["gpu_temperature"], [hook.url], servers=["one"])
    add_rule(context, "both", ["gpu_temperature"], [hook.url], servers=["one", "two"])
    hook.status = 500
    heat(host, 91), heat(two, 91)
    assert len(check_now(context).firing) == 3
    remove_server(context, "one")
    (rule,) = list_rules(context)
    assert (rule.servers, [each.server for each in rule.firing], len(rule.undelivered)) == (["two"], ["two"], 1)
    remove_rule(context, "both")
    tick(context)
    assert not any(rows for table, rows in context.state().content.items() if table.startswith("alert"))
    assert not saved_urls(user)


def test_a_memory_that_is_away_for_a_while_costs_no_url(user, hook):
    add_rule(user.context(), "hot", ["gpu_temperature"], [hook.url])
    user.memory.rename(user.home / "unmounted")
    check_now(user.context())
    assert saved_urls(user)


def test_bad_rules_are_refused_without_showing_the_url(user, hook):
    pool, file = gpupool.Pool(user.memory), user.home / "two.url"
    file.write_text(f"{hook.url}\n{hook.url}2\n")
    for terms, cause in [
        ({"when": "gpu_temp"}, "did you mean 'gpu_temperature'"),
        ({"above": "nan"}, "not a temperature"),
        ({"when": "idle_claim", "above": 30}, "give --for"),
        ({"when": "all", "below": "5"}, "low_disk or server_expiring"),
        ({"when": "low_disk", "below": "120%"}, "not a percentage"),
        ({"when": "failed_job", "hold": "5m"}, "takes no --for"),
        ({"servers": "nine"}, "no server named"),
        ({"notify": []}, "say whom to tell"),
        ({"notify": TOKEN}, "starts with its service"),
        ({"notify": f"http://127.0.0.1/{TOKEN}"}, "json://HOST"),
        ({"notify": f"nosuch://{TOKEN}"}, "cannot use this nosuch://"),
        ({"notify_env": hook.url}, "not its value"),
        ({"notify_file": hook.url}, "not the URL"),
        ({"notify_file": file}, "one URL"),
    ]:
        with pytest.raises(gpupool.BadInput, match=cause) as refusal:
            pool.add_alert("hot", **{"when": "gpu_temperature", "notify": hook.url} | terms)
        assert TOKEN not in str(refusal.value)
    assert not (user.memory.exists() or saved_urls(user))


def test_a_test_message_and_a_saved_url_of_a_newer_format(user, hook):
    pool = gpupool.Pool(user.memory)
    pool.add_alert("lab", when="all", notify=hook.url + "&format=html")
    gpupool.Pool(user.memory, "<b>ada").test_alert("lab")
    assert hook.news() == ["TEST: the alert lab"]
    assert "<b>" not in hook.last[0]["message"]
    (saved,) = saved_urls(user)
    newer = json.dumps({"format": 2})
    saved.write_text(newer)
    assert "format 2" in user.json("alert", "test", "lab", code=1)[0]["error"]
    with pytest.raises(gpupool.PoolError, match="format 2"):
        pool.add_alert("lab", when="all", notify=hook.url + "&format=html")
    assert saved.read_text() == newer


def test_the_playbook_honours_check_mode_converges_and_hides_the_url(user, hook):
    variables = user.home / "variables.json"
    variables.write_text(json.dumps({"alert_name": "lab", "alert_urls": hook.url + "&:to=a,b", "alert_above": 80}))

    def play(*flags):
        done = user.execute("ansible-playbook", "gpupool.core.alert", f"-e@{variables}", "-vvv", "--diff", *flags)
        assert TOKEN not in done.stdout + done.stderr
        return done.stdout

    assert "gpu_temperature above 80 C" in play("--check")
    assert not (user.memory.exists() or saved_urls(user))
    assert "changed=1" in play()
    tasks = [
        {"gpupool.core.alert": {"name": "lab", "conditions": "all", "above": 80, "urls": [hook.url + "&:to=a,b"]}}
        | {"register": "again"},
        {"gpupool.core.alert_info": {}, "register": "found"},
        {"gpupool.core.alert": {"name": "lab", "state": "absent"}, "register": "gone"},
        {"set_fact": {"report": "{{ [again.changed, found.rules[0].when | length, gone.changed] }}"}},
    ]
    assert user.play(tasks, hosts="localhost")[0] == [False, 11, True]
    assert not saved_urls(user)
