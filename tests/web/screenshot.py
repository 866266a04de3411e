"""Makes docs/images/dashboard.png again, from a simulated pool: `python -m tests.web.screenshot`."""

import os
import tempfile
from pathlib import Path

from .browser import chromium, viewing
from .simulated import SimulatedPool

IMAGE = Path(__file__).parents[2] / "docs" / "images" / "dashboard.png"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        with (
            SimulatedPool(Path(folder, "memory")).served() as link,
            chromium() as browser,
            viewing(browser, link, scale=0.75) as page,
        ):
            page.wait_for_selector(".plot svg")
            page.screenshot(path=IMAGE)
    print(f"{IMAGE}: {IMAGE.stat().st_size // 1000} KB")
