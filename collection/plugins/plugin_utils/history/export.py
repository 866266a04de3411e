"""A report in the format that a file's name asks for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ...module_utils.errors import BadInput, PoolError
from ..names import local_path
from .drawing import as_html, as_svg
from .tables import USUAL, as_csv
from .text import as_text
from .views import Grouping, Report

FORMATS: dict[str, Callable[[Report, Sequence[Grouping]], str]] = {
    "csv": as_csv,
    "html": as_html,
    "svg": as_svg,
    "txt": lambda report, groupings: as_text(report, groupings) + "\n",
}


def render(report: Report, kind: str, groupings: Sequence[Grouping] = ()) -> str:
    if kind not in FORMATS:
        raise BadInput(f"a report's file name ends in .{', .'.join(FORMATS)}, which says its format")
    return FORMATS[kind](report, list(dict.fromkeys(groupings)) or USUAL)


def save_report(
    report: Report, path: str | os.PathLike[str], groupings: Sequence[Grouping] = (), dry_run: bool = False
) -> str:
    file = local_path(path)
    text = render(report, file.suffix.lower().removeprefix("."), groupings)
    if not file.parent.is_dir():
        raise BadInput(f"there is no folder {file.parent}")
    try:
        if not dry_run:
            file.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise PoolError(f"cannot write {file}: {error.strerror}") from error
    return str(file)
