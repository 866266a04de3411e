"""The hash chain of the audit log. A line's last field is `"chain": "NUMBER:PREVIOUS:HASH"`, and hashes all before it.

The newest number and hash, the head, is in the header of the document that was committed with that line. A commit goes
on from there and never from the log, so lines that were cut off stay missing, and the log's length costs nothing.
"""

from __future__ import annotations

import hashlib
import re
from typing import Any, Iterable, NamedTuple

FIELD = "chain"
# In the first line after those of a gpupool from before the chain: the last of their operations.
AFTER = "chain_after"
LONGEST_LINE = 1 << 16
# A document's header is its end, and is far shorter than this.
HEADER_BYTES = 8192
HEAD = re.compile(r"([0-9]{1,15}):([0-9a-f]{32})")
_ANCHOR = re.compile(r'"audit_head":\s*"' + HEAD.pattern)
_LINK = re.compile(rb'"chain": "([0-9]{1,15}):([0-9a-f]{32}):([0-9a-f]{32})"\}\n')
_OPERATION = re.compile(rb'"operation": "([\w-]+)"')
_AFTER_HASHED = 32 + len('"}\n')


class Head(NamedTuple):
    number: int
    digest: str

    def __str__(self) -> str:
        return f"{self.number}:{self.digest}"


class Link(NamedTuple):
    number: int
    previous: str
    digest: str
    # Whether the line's text still has that hash.
    sound: bool


def origin(earlier_bytes: int) -> Head:
    """In place of a hash, the first line names the size of what the log held before the chain."""
    return Head(0, f"{earlier_bytes:032x}")


def extend(head: Head, lines: Iterable[str], after: str = "") -> tuple[list[str], Head]:
    """Each line is a JSON object with at least one field. `after` is from `unchained_commit`."""
    chained: list[str] = []
    for line in lines:
        witness = f', "{AFTER}": "{after}"' if after and head.number and not chained else ""
        hashed = f'{line[:-1]}{witness}, "{FIELD}": "{head.number + 1}:{head.digest}:'
        head = Head(head.number + 1, _digest(hashed.encode()))
        chained.append(f'{hashed}{head.digest}"}}')
    return chained, head


def link_of(line: bytes) -> Link | None:
    found = _LINK.fullmatch(line, max(0, line.rfind(b'"chain": "')))
    if found is None:
        return None
    digest = found[3].decode()
    return Link(int(found[1]), found[2].decode(), digest, _digest(line[:-_AFTER_HASHED]) == digest)


def operation_of(line: bytes) -> str:
    found = _OPERATION.search(line)
    return found[1].decode() if found else ""


def unchained_commit(log: bytes, documents: Iterable[bytes]) -> str:
    """The last line's operation, if the line has no hash and yet a document was committed with it. Ends are enough."""
    line = log[log.rfind(b"\n", 0, -1) + 1 :]
    operation = "" if link_of(line) else operation_of(line)
    return operation if any(f'"{operation}"]'.encode() in data[-HEADER_BYTES:] for data in documents) else ""


def anchored(meta: dict[str, Any], head: Head) -> dict[str, Any]:
    """The head comes first, since a document's version needs the operations last."""
    return {"audit_head": str(head), **{name: value for name, value in meta.items() if name != "audit_head"}}


def anchors(documents: Iterable[bytes]) -> list[Head]:
    """The heads in these documents, of which the ends are enough."""
    parts = (data[-HEADER_BYTES:].decode(errors="replace").rpartition('"_meta"') for data in documents)
    found = (_ANCHOR.search(header) for __, mark, header in parts if mark)
    return sorted({Head(int(each[1]), each[2]) for each in found if each})


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
