"""The entry point, and the one place where errors become exit codes."""

from __future__ import annotations

import json
import os
import sys
from io import TextIOWrapper
from itertools import dropwhile, takewhile
from typing import NoReturn

from gpupool import BadInput, PoolError

from .startup import build_models_on_first_use, tuned_process

INTERRUPTED = 130
# Of the commands that exit with a job's code.
OWN_FAILURE = 125
COMPLETION_REQUEST = "_GPUPOOL_COMPLETE"


def main() -> NoReturn:
    with tuned_process():
        sys.exit(_answer())


def _answer() -> int:
    _replace_closed_streams()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As on stderr: what the encoding lacks is escaped.
    try:
        if os.environ.get(COMPLETION_REQUEST):
            from .completion import answer_shell

            answer_shell()
        if sys.argv[1:2] != ["mcp"]:  # It would change the MCP library's models too.
            build_models_on_first_use()
        return _dispatch(list(takewhile(lambda word: word != "--", sys.argv[1:])))
    except KeyboardInterrupt:  # While the commands load; after that, Typer answers it.
        return INTERRUPTED


def words_after_dashes() -> list[str]:
    return list(dropwhile(lambda word: word != "--", sys.argv[1:]))[1:]


def _replace_closed_streams() -> None:
    """As after `<&-`. Python has None for them, and the next file that is opened would get their number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _dispatch(own_words: list[str]) -> int:
    from .base import Finished, tell
    from .tree import app_for

    is_run = own_words[:1] == ["run"]
    is_submit = own_words[:2] in (["job", "submit"], ["job", "resubmit"])
    stays_with_job = is_submit and not {"--follow", "-f", "--interactive"}.isdisjoint(own_words)
    passes_code_on = is_run or stays_with_job or own_words[:2] == ["job", "wait"]
    try:
        app_for(*own_words[:2])(prog_name="gpupool")
    except Finished as finished:
        return finished.exit_code
    except SystemExit as stop:
        # Typer has printed its help, or what is wrong with the arguments.
        if stop.code != BadInput.exit_code:
            raise
        failure: PoolError = BadInput(getattr(stop.__context__, "format_message", str)() or "the arguments are wrong")
        if is_run and "--" not in sys.argv:
            tell("The job's own command goes after --, as in: gpupool run --name NAME -- python train.py --lr 0.1")
        elif is_submit and "--" not in sys.argv:
            tell("The job's own command goes after --, as in: gpupool job submit SERVER -- python train.py --lr 0.1")
        elif "--ssh" in own_words:
            tell("A connect string with spaces goes in quotes, as in: --ssh 'ssh -p 2222 user@host'")
    except PoolError as error:
        tell(str(error) if error.exit_code == INTERRUPTED else f"error: {error}")
        failure = error
    else:
        return 0
    if "--json" in own_words:
        print(json.dumps({"error": str(failure), "error_kind": failure.kind}))
    return OWN_FAILURE if passes_code_on and failure.exit_code != INTERRUPTED else failure.exit_code
