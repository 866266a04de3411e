"""Colour on a real terminal, and closed streams. The GPUs are simulated."""

import re

import pexpect
import pytest

from tests.user import PROGRAMS


def colours(shown):
    """The parameters of SGR sequences that set a colour; bold and dim are not colour."""
    numbers = {int(number) for sequence in re.findall(r"\x1b\[([\d;]+)m", shown) for number in sequence.split(";")}
    return numbers & {*range(30, 49), *range(90, 108)} - {39}


def on_a_terminal(user, *words, quit_after=None, **variables):
    env = user.env | {"TERM": "xterm-256color"} | variables
    terminal = pexpect.spawn(str(PROGRAMS / "gpupool"), list(words), env=env, encoding="utf-8", timeout=300)
    shown = ""
    if quit_after:
        terminal.expect(quit_after)
        shown = terminal.before
        terminal.send("q")
    return shown + terminal.read()


def test_no_color_turns_every_colour_off(lab, user, host):
    user.enrol(gone := lab.host("gone"))
    gone.stop()
    host.gpus.occupy(0, 4096)

    def views(**variables):
        yield on_a_terminal(user, "status", **variables)
        yield on_a_terminal(user, "top", "--once", **variables)
        yield on_a_terminal(user, "top", quit_after="q quits", **variables)

    assert all(map(colours, views(NO_COLOR="")))
    for shown in views(NO_COLOR="0", FORCE_COLOR="1"):
        assert "offline" in shown.lower() and not colours(shown)

    forced = {"NO_COLOR": "yes, please", "FORCE_COLOR": "1", "ANSIBLE_FORCE_COLOR": "1"}
    for words, expected in [
        (["--help"], "Examples:"),
        (["claim", "--gpus"], "requires an argument"),
        (["run", "--name", "fails", "--server", "one", "--", "false"], "[gpupool] started"),
        (["run", "--name", "refused", "--server", "one", "--gpus", "2", "--", "true"], "error: "),
        (["report", "--chart"], "GPU"),
    ]:
        shown = on_a_terminal(user, *words, **forced)
        assert expected in shown and not colours(shown), shown


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("search - <&-", 2, "error: there is nothing to search for\n"),
        ("plan - <&-", 2, "error: "),
        ("top <&- >&-", 0, ""),
        ("search - <&- 2>&-", 2, ""),
    ],
)
def test_a_closed_stream_is_an_empty_one(user, line, code, said):
    stderr = user.execute("sh", "-c", f"gpupool {line}", code=code).stderr
    assert stderr.startswith(said) and "Traceback" not in stderr
