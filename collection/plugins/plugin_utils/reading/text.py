"""The one way in which a user's file becomes bytes and text."""

from __future__ import annotations

import os
import re
import stat
from pathlib import Path
from typing import BinaryIO

from ...module_utils.errors import BadInput

Source = Path | BinaryIO


def read_text(source: Source, most_bytes: int, limited: str) -> str:
    """`limited` ends the refusal "over the limit of 4 MiB for ...", and may go on with a remedy."""
    return decoded(read_bytes(source, most_bytes, limited), name_of(source))


def read_bytes(source: Source, most_bytes: int, limited: str) -> bytes:
    try:
        data = _read_file(source, most_bytes) if isinstance(source, Path) else source.read(most_bytes + 1)
    except OSError as error:
        raise BadInput(f"cannot read {name_of(source)}: {error.strerror}") from error
    except ValueError:
        raise BadInput(f"cannot read {name_of(source)!r}: no file can have that name") from None
    if data is None or len(data) > most_bytes:
        limit = f"{most_bytes >> 20:,} MiB" if most_bytes >> 20 else f"{most_bytes:,} bytes"
        raise BadInput(f"{name_of(source)} is over the limit of {limit} for {limited}")
    return data


def decoded(data: bytes, name: str) -> str:
    """Without a byte order mark, and with every line end as \\n."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{name}, line {line}: this is not UTF-8 text; save it as UTF-8 "
            "(in PowerShell, with `| Out-File -Encoding utf8` in place of `>`)"
        ) from None


def unfenced(text: str) -> str:
    """Without the ``` lines in which a chat gives a file. The first stays, empty, so that line numbers are right."""
    fence = re.match(r"(`{3,}+)(?:jsonl?|ya?ml|markdown|md|te?xt)? *(?=\n)", text)
    if fence and text.rstrip().endswith(fence[1]):
        return text[fence.end() :].rstrip().removesuffix(fence[1])
    return text


def name_of(source: Source) -> str:
    return str(source) if isinstance(source, Path) else "standard input"


def _read_file(path: Path, most_bytes: int) -> bytes | None:
    """None for a file that is known to be too large."""
    # A plain open would wait for ever on a named pipe that has no writer. One with a writer, as from <(...), works.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        os.set_blocking(file.fileno(), True)
        found = os.fstat(file.fileno())
        if stat.S_ISREG(found.st_mode):
            return file.read() if found.st_size <= most_bytes else None
        if stat.S_ISFIFO(found.st_mode):
            if not file.peek(1):
                raise BadInput(f"cannot read {path}: it is a pipe, and nothing was written to it")
        elif not file.isatty() and file.peek(1):
            raise BadInput(f"cannot read {path}: it is a device, not a file")
        return file.read(most_bytes + 1)
