"""Apprise, which is slow to import. Its log lines can quote a URL, so none of them is passed on."""

from __future__ import annotations

import logging
import re
from types import ModuleType
from typing import Literal

from ...module_utils.errors import BadInput

SEND_SECONDS = 30

_TYPES = {"firing": "warning", "cleared": "success", "test": "info"}


def split_urls(text: str) -> list[str]:
    """As Apprise does: at a space, comma or semicolon before the next scheme."""
    return list(_apprise().utils.parse.parse_urls(text.strip())) or [text]


def check_url(url: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}://[^\x00-\x1f]*", url):
        raise BadInput("a notify URL is one line that starts with its service, as in json://HOST/PATH or ntfy://TOPIC")
    if _apprise().Apprise.instantiate(url) is None:
        scheme = url.partition("://")[0].lower()
        hint = f"a plain webhook is json{scheme[4:]}://HOST/PATH" if scheme in ("http", "https") else None
        hint = hint or "see its service's page at https://github.com/caronc/apprise"
        raise BadInput(f"Apprise cannot use this {scheme}:// URL; {hint}")
    return url


def send(url: str, event: Literal["firing", "cleared", "test"], title: str, body: str) -> str | None:
    """Returns why it was not delivered."""
    apprise, said = _apprise(), []
    services = apprise.Apprise()
    services.add([url])
    outcome = services.notify(
        body,
        title,
        _TYPES[event],
        # Without it, Apprise passes the text unescaped to services that take HTML or Markdown.
        body_format="text",
        timeout=SEND_SECONDS,
        log_callback=lambda entry, _: said.append(entry.message),
        log_level=logging.WARNING,
    )
    if outcome:
        return None
    if status := re.search(r"error=(\d{3})\b", " ".join(said)):
        return f"the service answered with HTTP status {status[1]}"
    if outcome.status == apprise.AppriseResultStatus.TIMEOUT:
        return f"the service did not answer within {SEND_SECONDS} s"
    if re.search("connection error", " ".join(said), re.IGNORECASE):
        return "the service could not be reached, or did not answer in time"
    return "the service did not take it"


def _apprise() -> ModuleType:
    import apprise

    logging.getLogger("apprise").propagate = False
    return apprise
