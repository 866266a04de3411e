"""Audit lines as CSV or JSON lines."""

from __future__ import annotations

import csv
import io
import json
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ...module_utils.errors import BadInput, PoolError
from ...module_utils.files import replace_file
from ..context import Context
from ..names import local_path
from ..spreadsheets import inert_cell
from .listing import MAIN_FIELDS, Entry, Selection, details_of, list_audit

Format = Literal["csv", "jsonl"]

_COLUMNS = (*MAIN_FIELDS, "controller", "operation")
_BY_SUFFIX: dict[str, Format] = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


class AuditExport(BaseModel):
    file: str
    format: Format
    lines: int
    changed: bool


def render(entries: list[Entry], form: Format) -> bytes:
    if form == "jsonl":
        return "".join(json.dumps(entry) + "\n" for entry in entries).encode()
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow([*_COLUMNS, "details"])
    for entry in entries:
        details = json.dumps(details_of(entry), ensure_ascii=False)
        cells = [*map(entry.get, _COLUMNS), details]
        writer.writerow("" if cell is None else inert_cell(str(cell)) for cell in cells)
    return text.getvalue().encode(errors="replace")


def export_audit(
    context: Context, wanted: Selection, file: Path, form: Format | None = None, force: bool = False
) -> AuditExport:
    """An earlier export is replaced only by one that continues it, so a log that lost lines cannot undo its copy."""
    file = local_path(file).resolve()
    form = form or _BY_SUFFIX.get(file.suffix.lower())
    if form is None:
        raise BadInput(f"name the format, csv or jsonl, or end {file.name} in .csv or .jsonl")
    if (file.exists() and not file.is_file()) or not file.parent.is_dir():
        raise BadInput(f"{file} is not a regular file in an existing folder")
    if not context.memory.is_remote and file.parent == Path(context.memory.folder).resolve():
        raise BadInput(f"{file} would be inside the memory's own folder; export elsewhere")
    entries = list_audit(context, wanted)
    # Excel needs the mark to read UTF-8.
    data = (b"\xef\xbb\xbf" if form == "csv" else b"") + render(entries, form)
    try:
        earlier = file.read_bytes() if file.exists() else None
        if earlier and not data.startswith(earlier) and not force:
            raise BadInput(f"{file} holds something that this export lacks; name another file, or force this")
        if earlier != data and not context.dry_run:
            replace_file(os.fspath(file), data, keep_access=True)
    except OSError as error:
        raise PoolError(f"cannot write {file}: {error.strerror}") from error
    return AuditExport(file=str(file), format=form, lines=len(entries), changed=earlier != data)
