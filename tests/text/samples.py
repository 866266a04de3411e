"""Texts that mean something to another program. Obeyed, one makes a file RAN or a folder UP in the lab, or says 49."""

import re
from pathlib import Path

# A tag has up to 64 characters.
SYNTAX = """=1+1 t{{7*7}}t $(touch RAN) '$(touch RAN)' "q" <i>[bold]%n zq"""
OPTION = "-oProxyCommand=touch RAN zq"
PATH = "../../UP/zq"
CONTROLS = "a\x1b]0;t\x07\x9b2J\ntouch RAN\n# t{{7*7}}t <i>[bold]%n"
EVERY = {"syntax": SYNTAX, "option": OPTION, "path": PATH, "controls": CONTROLS}

RENDERED = "t49t"
STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def obeyed(paths):
    return sorted({Path(path).name for path in paths} & {"RAN", "UP"})
