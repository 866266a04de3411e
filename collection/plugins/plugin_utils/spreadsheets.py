"""Text on its way into a CSV file, which a spreadsheet may open."""

from __future__ import annotations

import re

from .names import printable

# In some languages a spreadsheet splits at semicolons. It then misreads the quotes, and finds new cells inside ours.
_BEFORE_A_FORMULA = re.compile(r'(?:^|(?<=[;\n]))(?=[ \t"]*[-=+@])')


def inert_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return _BEFORE_A_FORMULA.sub("'", printable(text))
