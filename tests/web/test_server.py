"""The dashboard over HTTP, and in the background."""

import json
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.live.token import kept_token
from gpupool import BadInput, Pool
from gpupool.web import content
from tests.live.test_top import everything_in
from tests.user import eventually

ROUTES = ["/", "/api/pool", "/api/history", "/api/search?q=bus+error", "/metrics", "/main.js", "/layout.css"]


def get(port, path, method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_every_route_needs_the_token_and_none_writes_or_probes(user, host, serving):
    pool = Pool(user.memory, "ada")
    pool.claim(task="train")
    pool.record_pitfall("Workers die", "killed by signal: Bus error", "Use num_workers=0.")
    # `status` would write this lease back.
    for slot in host.lease_dir.glob("GPU-*"):
        slot.unlink()
    calls = host.folder / "calls"
    host.gpus.executable.write_text(f'#!/bin/sh\necho >> {calls}\nexec {host.gpus.command} "$@"\n')
    places = user.memory, host.home, host.lease_dir
    before = list(map(everything_in, places))

    with serving("--every", "1h") as started:
        port, token = started["port"], started["url"].partition("?token=")[2]
        bearer = {"Authorization": f"Bearer {token}"}
        board = eventually(lambda: json.loads(get(port, "/api/pool", **bearer).text)["board"])
        assert board["servers"][0]["claims"][0]["task"] == "train"
        probed = calls.read_text()
        for route in [*ROUTES, "/nothing"]:
            wrong = [{}, {"Authorization": f"Bearer {token[:-1]}"}, {"Cookie": f"gpupool-{port}=\xe9"}]
            assert [get(port, route, **headers).status for headers in wrong] == [401] * 3
            assert get(port, route, Host="lab.example.org", **bearer).status == 403
            assert get(port, route, "POST", **bearer).status == 405
        for route in ROUTES:
            answer = get(port, route, Host="localhost:9000", **bearer)
            assert answer.status == 200, route
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            assert token not in answer.text
        assert 'gpupool_server_up{server="one"} 1' in get(port, "/metrics", **bearer).text
        assert json.loads(get(port, f"/api/pool?after={board['time']}", **bearer).text)["board"] is None
        bad = ["/../server.py", "/api/history?days=-1", "/api/search?q=", f"/api/search?q={'x' * 2001}"]
        assert [get(port, route, **bearer).status for route in bad] == [404, 400, 400, 400]
        assert calls.read_text() == probed
        assert f"cannot listen on port {port}" in user.refusal(1, "web", "--port", port)
    assert list(map(everything_in, places)) == before


def test_old_figures_are_called_stale_and_are_not_scraped(user, monkeypatch):
    served = content.Content(user.context(), 10)
    served.poller.refresh()
    assert json.loads(served.reply("/api/pool", {}).body)["is_stale"] is False
    monkeypatch.setattr(type(served.poller.reading), "age_seconds", 600)
    assert json.loads(served.reply("/api/pool", {}).body)["is_stale"] is True
    with pytest.raises(content.PoolError, match="no current probe"):
        served.reply("/metrics", {})
    assert not user.memory.exists()


def test_a_memory_whose_host_is_down_is_shown_from_its_copy(lab, user, host, serving):
    keeper = lab.host("keeper", 0)
    Pool(user.memory, "ada").claim(task="train")
    user.env = user.colleague("ada", keeper).env

    with serving("--every", "1") as started:

        def board():
            return json.loads(get(started["port"], "/api/pool?" + urlsplit(started["url"]).query).text)["board"] or {}

        assert eventually(board)["is_from_copy"] is False
        keeper.stop()
        eventually(lambda: board()["is_from_copy"])
        assert board()["servers"][0]["claims"][0]["task"] == "train"
        keeper.start()
        eventually(lambda: not board()["is_from_copy"])


def test_token_files(tmp_path):
    path = tmp_path / "new" / "token"
    assert kept_token(path) == kept_token(path)
    path.write_bytes(b"\xef\xbb\xbfmy-own-token-for-the-wall\r\n")
    assert kept_token(path) == "my-own-token-for-the-wall"
    for bad in (b"", b"short", b"two words that are long enough", b"x" * 5000, b"\xff" * 20):
        path.write_bytes(bad)
        with pytest.raises(BadInput, match=r"one token|not UTF-8"):
            kept_token(path)
        assert path.read_bytes() == bad
    path.chmod(0o644)
    with pytest.raises(BadInput, match="chmod 600"):
        kept_token(path)
    with pytest.raises(BadInput, match="not a plain file"):
        kept_token(path.parent)


def test_started_from_python_it_follows_its_token_file(user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / "data"))
    pool, token = Pool(user.memory), "a-token-of-my-own-choosing"
    try:
        first = pool.start_dashboard(port=0)
        assert not pool.start_dashboard(port=0).changed
        old = kept_token(Path(first.token_file))
        Path(first.token_file).write_text(token)
        port = urlsplit(pool.start_dashboard(port=0).url).port
        assert [get(port, f"/?token={each}").status for each in (old, token)] == [401, 200]
        # Tunnels to two controllers' dashboards end at one port there, and at two here.
        assert get(port, f"/?token={token}", Host="localhost:9").headers["Set-Cookie"].startswith("gpupool-9=")
    finally:
        stopped = pool.stop_dashboard()
    assert (stopped.changed, stopped.running, pool.stop_dashboard().changed) == (True, False, False)
    assert not user.memory.exists()


def test_the_playbooks_and_the_background(user, host):
    def play(*flags):
        playbooks = ["gpupool.core.dashboard", "-e", "dashboard_port=0", *flags]
        return user.execute("ansible-playbook", "-i", user.inventory(probe=False), *playbooks).stdout

    assert user.json("web", "--detach", "--port", "0", "--dry-run")["changed"]
    assert not list(user.home.rglob("dashboards"))
    host.gpus.occupy(1, 4096)
    try:
        said = play("-v", "--diff")
        assert "changed=1" in said
        running = user.json("web", "--detach", "--port", "0")
        assert (running["changed"], running["running"]) == (False, True)
        token, process = Path(running["token_file"]).read_text().strip(), psutil.Process(running["pid"])
        port = urlsplit(running["url"]).port
        assert [each.laddr for each in process.net_connections() if each.status == "LISTEN"] == [("127.0.0.1", port)]
        assert get(port, f"/api/pool?token={token}").status == 200
        assert token not in str([said, running, process.cmdline(), process.environ(), Path(running["log"]).read_text()])

        again = user.json("web", "--detach", "--port", port, "--every", "1m")
        assert again["changed"]
        assert again["pid"] != running["pid"]
        assert get(port, f"/api/pool?token={token}").status == 200
        assert "changed=1" in play("-e", "dashboard_state=stopped", "--check")
    finally:
        stopped = user.json("web", "--stop")
    assert (stopped["changed"], user.json("web", "--stop")["changed"]) == (True, False)
    assert '"unclaimed": 1' in user.execute("ansible-playbook", "gpupool.core.top", "-e", "top_marked=true").stdout
