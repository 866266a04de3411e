"""The terminal of `gpupool top`: one screen that is redrawn, and its keys."""

from __future__ import annotations

import os
import re
import select
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ansible_collections.gpupool.core.plugins.plugin_utils.live.polling import Poller, Reading
from ansible_collections.gpupool.core.plugins.plugin_utils.live.views import Usage

from .live_text import plain, summary, table

_KEY = re.compile(r"\x1b[\[O][0-9]*[A-Z~]|.", re.DOTALL)
_BY_LINE = {"j": 1, "\x1b[B": 1, "\x1bOB": 1, "k": -1, "\x1b[A": -1, "\x1bOA": -1}
_BY_PAGE = {" ": 1, "\x1b[6~": 1, "b": -1, "\x1b[5~": -1, "G": 10_000, "g": -10_000}
_REDRAW_SECONDS = 0.25


def print_once(usage: Usage) -> None:
    console = Console()
    lines = [*summary(usage), Text(), *table(usage, console.width if sys.stdout.isatty() else None)]
    console.print(Text("\n").join(lines), soft_wrap=True)


def watch(poller: Poller[Usage]) -> None:
    """Until q or Ctrl-C."""
    console = Console()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the terminal is put back.
    with suppress(KeyboardInterrupt), _single_keys() as keyboard, Live(screen=True, auto_refresh=False) as screen:
        first_row, page, drawn = 0, 1, None
        while True:
            if drawn != (poller.reading, console.size, first_row):
                reading, size = poller.reading, console.size
                frame, first_row, page = _frame(reading, size.width, size.height, first_row)
                screen.update(frame, refresh=True)
                drawn = reading, size, first_row
            if select.select([keyboard], [], [], _REDRAW_SECONDS)[0]:
                typed = os.read(keyboard, 256).decode(errors="replace")
                for key in _KEY.findall(typed or "q"):
                    if key in ("q", "Q"):
                        return
                    first_row = max(0, first_row + _BY_LINE.get(key, 0) + _BY_PAGE.get(key, 0) * page)


def _frame(reading: Reading[Usage], width: int, height: int, first_row: int) -> tuple[Text, int, int]:
    """With the first row that it shows, and how many fit."""
    assert reading.value is not None
    headings, *rows = table(reading.value, width)
    notices = [plain(f"warning: {each}", "yellow") for each in reading.value.warnings[:2]]
    if reading.error:
        notices.insert(0, plain(f"NOT CURRENT: {reading.error}", "bold white on red"))
    head = [*summary(reading.value), *notices, Text(), headings]
    page = max(1, height - len(head) - 1)
    first_row = min(first_row, max(0, len(rows) - page))
    shown = rows[first_row : first_row + page]
    scrolling = f"rows {first_row + 1}-{first_row + len(shown)} of {len(rows)}; arrows, space and b scroll; "
    foot = plain((scrolling if len(rows) > page else "") + "q quits", "dim")
    frame = Text("\n", no_wrap=True, overflow="ellipsis").join([*head, *shown, *[Text()] * (page - len(shown)), foot])
    return frame, first_row, page


@contextmanager
def _single_keys() -> Iterator[int]:
    keyboard = sys.stdin.fileno()
    before = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard)
    try:
        yield keyboard
    finally:
        termios.tcsetattr(keyboard, termios.TCSAFLUSH, before)
