"""Chromium, and a page in it that notes what must never happen."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
WALL = {"width": 1920, "height": 1080}
PHONE = {"width": 390, "height": 844}

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def viewing(browser, link, scale=1, expected=()):
    """Fails on a request to another origin, and on a console error that has none of the `expected` words."""
    session = browser.new_context(viewport=WALL, device_scale_factor=scale, locale="en-GB", timezone_id="UTC")
    page, requests, errors = session.new_page(), [], []
    page.set_default_timeout(120_000)
    session.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: (errors.append(f"a script ran: {dialog.message}"), dialog.dismiss()))
    try:
        page.goto(link)
        yield page
    finally:
        session.close()
        assert [error for error in errors if not any(word in error for word in expected)] == [], errors
    assert {urlsplit(url)[:2] for url in requests} == {urlsplit(link)[:2]}
