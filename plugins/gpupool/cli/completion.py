"""gpupool completion, and the answer to a shell that asks what Tab should offer."""

from __future__ import annotations

import os
import re
from typing import Annotated, Literal

import typer
from typer import Argument
from typer.completion import completion_init, get_completion_script  # type: ignore[attr-defined]

from .base import Call, command
from .main import COMPLETION_REQUEST
from .tree import app_for

top = typer.Typer()


@command(top, "completion")
def completion(call: Call, shell: Annotated[Literal["bash", "zsh", "fish"], Argument(help="Your shell.")]) -> None:
    """Print the script that makes Tab complete commands, options and the pool's names."""
    script = get_completion_script(prog_name="gpupool", complete_var=COMPLETION_REQUEST, shell=shell)
    call.show({"shell": shell, "script": script}, script)


def answer_shell() -> None:
    """Typer prints the answer, and exits."""
    if os.environ[COMPLETION_REQUEST] == "complete_bash":
        line = _rejoin_bash_words()
    else:
        line = os.environ.get("_TYPER_COMPLETE_ARGS", "")
    finished_word = re.match(r"\S+\s+(\S+)\s", line)
    os.environ["COLUMNS"] = "1000"  # Typer wraps descriptions, and fish would offer each further line as a word.
    completion_init()
    app_for(finished_word and finished_word[1])(prog_name="gpupool", complete_var=COMPLETION_REQUEST)


def _rejoin_bash_words() -> str:
    """Up to the cursor. bash breaks `--server=lab1` and `ssh://team@lab1` into several words, one to a line."""
    words = os.environ["COMP_WORDS"].split("\n")[: int(os.environ["COMP_CWORD"]) + 1]
    line = re.sub(r"\n([:=@]+)\n(?=.)", r"\1", "\n".join(words))
    os.environ.update(COMP_WORDS=line, COMP_CWORD=str(line.count("\n")))
    return line
