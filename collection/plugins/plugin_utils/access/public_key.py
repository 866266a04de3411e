"""A guest's public key, as people pass it on: a file, or its line."""

from __future__ import annotations

import base64
import binascii
import os
import re
from typing import NamedTuple

from ...module_utils.errors import BadInput
from ..names import local_path
from ..reading.text import read_text

_LONGEST = 16_384
_LINE = re.compile(r"((?:ssh|ecdsa|sk)-[\w@.-]+)\s+([A-Za-z0-9+/]+=*)(?:\s+(.*))?", re.ASCII)


class PublicKey(NamedTuple):
    # Its type and its base64.
    text: str
    comment: str


def read_public_key(given: str) -> PublicKey:
    """No error repeats the input, which may be a private key."""
    path = local_path(given)
    text = read_text(path, _LONGEST, "a public key") if os.path.isfile(path) else given
    if "PRIVATE KEY" in text or text.startswith("PuTTY-User-Key"):
        raise BadInput("that is a private key, which its owner should keep; ask for the .pub file")
    if "BEGIN SSH2 PUBLIC KEY" in text:
        raise BadInput("that key is in the SSH2 format; convert it with: ssh-keygen -i -f FILE")
    lines = list(dict.fromkeys(line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"))
    found = _LINE.fullmatch(lines[0]) if len(lines) == 1 and len(text) <= _LONGEST else None
    if not found:
        raise BadInput("the key is neither a file with one public key nor one line such as 'ssh-ed25519 AAAA... name'")
    if "-cert-" in found[1]:
        raise BadInput("that is a certificate; give the public key itself")
    if not _is_whole(found[1], found[2]):
        raise BadInput("the public key is damaged or cut short")
    return PublicKey(f"{found[1]} {found[2]}", found[3] or "")


def _is_whole(kind: str, encoded: str) -> bool:
    """A key is a row of fields with their lengths, of which the first is its type (RFC 4253, 6.6)."""
    try:
        blob = base64.b64decode(encoded, validate=True)
    except binascii.Error:
        return False
    fields, place = [], 0
    while place < len(blob):
        start = place + 4
        place = start + int.from_bytes(blob[place:start])
        fields.append(blob[start:place])
    # A key that is spelled in another way would not be found among the account's own.
    is_canonical = base64.b64encode(blob).decode() == encoded
    return is_canonical and place == len(blob) and len(fields) > 1 and fields[0] == kind.encode()
