"""The page in Chromium."""

import os

import pytest
from playwright.sync_api import expect

from gpupool import Pool

from .browser import PHONE, viewing
from .simulated import SimulatedPool

MARKUP = "<img src=x onerror=alert(1)>"
# Which of the elements lie outside the window, or outside the list that holds them.
OUT_OF_SIGHT = """(elements) => elements.filter((element) => {
    const box = element.getBoundingClientRect();
    const list = (element.closest(".paged") ?? document.documentElement).getBoundingClientRect();
    return !box.height || box.right > innerWidth + 1 || box.bottom > Math.min(innerHeight, list.bottom) + 1;
}).length"""
GAPS_WITH_AN_EMPTY_LAST_STEP = """async () => {
    const { showHistory } = await import("./charts.js");
    const history = await (await fetch("api/history")).json();
    const { gpus } = history.series;
    gpus.splice(-2, 2, 1, null);
    showHistory(history);
    return document.querySelector(".plot").querySelectorAll(".gap").length;
}"""

expect.set_options(timeout=120_000)


def test_a_real_pool_with_markup_in_its_names_through_a_restart(user, host, browser, serving):
    pool = Pool(user.memory, f"agent{MARKUP}")
    pool.claim(task=f"task{MARKUP}", duration="90m")
    pool.claim("one", task=f"later{MARKUP}", duration="1h", start="3h")
    pool.record_pitfall(f"Workers die {MARKUP}", "killed by signal: Bus error", f"<script>alert(2)</script>{MARKUP}")
    host.gpus.cut(1, ["3g.40gb", "1g.10gb"])
    host.gpus.occupy(1, 4096, os.getpid(), f"program{MARKUP}", slice_index=1)
    flags = "--every", "1", "--token-file", user.home / "token"
    first = serving(*flags)
    started = first.__enter__()
    link = f"{started['url']}?token={(user.home / 'token').read_text().strip()}"
    try:
        with viewing(browser, link, expected=["net::ERR_"]) as page:
            assert page.url == started["url"]
            assert page.evaluate("document.cookie") == ""
            expect(page.locator(".tile.idle")).to_contain_text(f"task{MARKUP}")
            expect(page.locator(".tile.unclaimed")).to_contain_text(f"program{MARKUP}")
            expect(page.locator(".tile.unclaimed")).to_contain_text("1.1 · 4/10G")
            expect(page.locator("#attention")).to_contain_text("No claim on one GPU 1.1")
            expect(page.locator(".server .model")).to_contain_text("A100 MIG 1g.10gb")
            expect(page.locator("#timers")).to_contain_text(f"task{MARKUP}")
            expect(page.locator(".bar.reservation")).to_contain_text(f"later{MARKUP}")
            page.click(".server")
            expect(page.locator("#sheet")).to_contain_text(f"PID {os.getpid()}")
            page.keyboard.press("Escape")
            page.fill("#query", "DataLoader worker is killed by signal: Bus error")
            page.press("#query", "Enter")
            expect(page.locator(".workaround")).to_have_text(f"<script>alert(2)</script>{MARKUP}")
            assert page.locator("img, body script").count() == 0

            first.__exit__(None, None, None)
            expect(page.locator("#banner")).to_contain_text("server does not answer")
            expect(page.locator(".tile.unclaimed")).to_have_count(1)
            pool.release(f"task{MARKUP}")
            with serving(*flags, port=started["port"]):
                expect(page.locator(".bar.ended")).to_have_count(1)
                expect(page.locator("#banner")).to_be_hidden()
                state = user.memory / "state.json"
                whole = state.read_bytes()
                state.write_text("{")
                expect(page.locator("#banner")).to_contain_text("damaged")
                state.write_bytes(whole)
                expect(page.locator("#banner")).to_be_hidden()
    finally:
        first.gen.close()


def test_every_panel_on_a_wall_and_on_a_phone(tmp_path, browser):
    with SimulatedPool(tmp_path / "memory", hours_of_history=19).served() as link, viewing(browser, link) as page:
        expect(page.locator("#totals b")).to_have_text(["10", "28", "2", "2", "1"])
        for text in ("train-1 GPU 3 is at 88 °C", "desk-2 is offline", "2 GPUs idle on lab-1", "No claim on lab-1"):
            expect(page.locator("#attention")).to_contain_text(text)
        expect(page.locator("#timers .timer").first).to_contain_text("nightly")
        expect(page.locator("#timers .soon", has_text="server")).to_contain_text("rented-1")
        expect(page.locator("#queue li").first).to_contain_text("llm-ablation · pretrain · 8 GPUs")
        expect(page.locator("#queue li").first).to_contain_text("of the 8 needed")
        # Before the first sample, and while nothing ticked.
        chart = page.locator(".plot").first
        expect(chart.locator(".gap")).to_have_count(2)
        expect(chart.locator(".line")).to_have_count(2)
        # Just after a step begins, it has no sample yet.
        assert page.evaluate(GAPS_WITH_AN_EMPTY_LAST_STEP) == 2
        page.select_option("#history-server", "desk-2")
        expect(page.locator("#history")).to_contain_text("No samples")
        page.set_viewport_size(PHONE)
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("servers", [0, 2, 40])
def test_the_whole_pool_fits_a_wall_screen(tmp_path, browser, servers):
    with SimulatedPool(tmp_path / "memory", servers, 0).served() as link, viewing(browser, link) as page:
        expect(page.locator("#freshness")).to_contain_text("live")
        assert (page.locator(".server").count(), page.locator(".welcome").count()) == (servers, not servers)
        assert page.locator(".tile, .bare, section").evaluate_all(OUT_OF_SIGHT) == 0
        if servers == 40:
            expect(page.locator("#timers-panel .page")).to_contain_text("2/")
