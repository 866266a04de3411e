"""What is typed as the source of a download, and a host's records of logins."""

from contextlib import suppress
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpupool.core.plugins.module_utils import audit_sources
from ansible_collections.gpupool.core.plugins.plugin_utils.fetch.sources import parse_remote
from gpupool import BadInput
from tests.fuzz.damage import damaged, fuzzed

SOURCES = [
    "https://ada:secret@example.org:8443/data/a%20b.zip?part=1&X-Amz-Signature=ab",
    "http://[2001:db8::1]/a.tar",
    "hf://datasets/owner/name@refs/pr/1/data/*.json?include=*.txt",
    "modelscope://owner/name@v1/config.json",
    "github://owner/name@v1%2F2/asset.zip",
    "https://github.com/owner/name/releases/tag/v1.2",
]
ACCEPTED = "box sshd[7]: Accepted publickey for ada from 192.0.2.1 port 22 ssh2: ED25519 SHA256:ab\n"
AUTH_LOG = f"Jan  5 10:00:00 {ACCEPTED}2030-01-31T10:00:00.25+08:00 {ACCEPTED}"


def rows_of(read, content):
    with (
        patch.object(audit_sources, "_files", return_value=["log"]),
        patch.object(audit_sources, "_end_of", return_value=content),
    ):
        return list(read(0))


@fuzzed
@given(damaged(*SOURCES))
def test_a_source_is_refused_or_recorded_in_a_form_that_can_be_read_again(text):
    remote = None
    with suppress(BadInput):
        remote = parse_remote(text)
    if remote and remote.recorded:
        assert parse_remote(remote.recorded).recorded


def test_a_release_page_with_an_anchor_is_that_release():
    assert parse_remote("https://github.com/owner/name/releases/tag/v1#assets").recorded == "github://owner/name@v1"


@fuzzed
@given(damaged(AUTH_LOG))
def test_a_damaged_auth_log_keeps_the_lines_around_it(text):
    rows = rows_of(audit_sources._auth_log, f"{AUTH_LOG}{text}\n{AUTH_LOG}".encode())
    assert rows[:2] == rows[-2:] == rows_of(audit_sources._auth_log, AUTH_LOG.encode()) != []
    assert all(isinstance(time, float) and isinstance(message, str) for time, message in rows)


@fuzzed
@given(st.binary(max_size=1000))
def test_any_bytes_after_a_wtmp_login_give_rows(tail):
    login = audit_sources._UTMP.pack(7, b"pts/0", b"ada", b"192.0.2.1", 2000, 500_000)
    rows = rows_of(audit_sources._wtmp, login + login[:2] + tail)
    assert sorted(rows) and rows[0] == [2000.5, "ada", "192.0.2.1", "pts/0"]
