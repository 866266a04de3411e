"""What a fetch is after, and how well a record of the pool fits it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel, Field

from ...module_utils.dataset_measure import measure
from ...module_utils.errors import BadInput, PoolError
from ..context import Context
from ..datasets.records import Registered
from ..memory.records import DatasetKind, SavedDataset
from ..names import check_name, check_text, slug
from .sources import Remote, check_sha256, identity_of, parse_remote


class Delivery(BaseModel):
    """How it got to the server. `source` and `sha256` are what its record may say of it."""

    origin: Literal["present", "server", "peer", "backup", "download", "controller", "upload"]
    came_from: str | None = None
    routes: list[str] = Field(default_factory=list)
    engine: str | None = None
    size_bytes: int | None = None
    files: int | None = None
    source: str | None = None
    sha256: str | None = None
    warnings: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Wanted:
    """With neither `remote` nor `local`, it is what the pool knows as `pool_name`."""

    pool_name: str
    identity: str
    sha256: str | None = None
    remote: Remote | None = None
    local: Path | None = None
    # Of a local source, as `dataset verify` would hash it.
    local_hash: str | None = None

    @property
    def content_hash(self) -> str | None:
        return self.local_hash or self.sha256

    def fit(self, known: Registered | SavedDataset, kind: DatasetKind | None) -> str | None:
        """By what the record is this: its hash, its source, or a name that nothing contradicts."""
        digest = known.known_hash if isinstance(known, Registered) else known.sha256
        if self.content_hash and digest:
            return "hash" if self.content_hash == digest else None
        if self.remote and known.source:
            return "source" if known.source == self.remote.recorded else None
        # What has changed since its download is known not to be any source's content.
        is_altered = self.remote and isinstance(known, Registered) and known.withdrawn_source
        is_named = known.name == self.pool_name and kind in (None, known.kind)
        return "name" if is_named and not is_altered and not self.local else None


def name_in(source: str) -> str | None:
    """None for a bare name, which is its own. A query and a login may hold secrets, and stay out."""
    if "/" not in source:
        return None
    parts = re.split(r"[?#]", source)[0].split("://")[-1].rstrip("/").split("/")
    return slug(parts[-1].partition("@")[0] if len(parts) > 1 else parts[0].rpartition("@")[2])


def understand(
    context: Context, source: str | Path | None, name: str | None, sha256: str | None, include: Sequence[str]
) -> tuple[str, Wanted]:
    """The name that it gets, and what it is."""
    sha256 = None if sha256 is None else check_sha256(sha256)
    is_text = isinstance(source, str)
    text = check_text("source", str(source), 8000) if source is not None else ""
    is_remote = "://" in text and not text.startswith("file://")
    if include and not is_remote:
        raise BadInput("--include chooses among the files of hf://, modelscope:// and github:// sources only")
    is_bare = is_text and "/" not in text and not text.startswith((".", "~"))
    if is_bare and Path(text[:255]).exists() and context.state().first(Registered, name=text):
        raise BadInput(f"{text} is both a local path and a dataset; write ./{text}, or give only --dataset {text}")
    from_pool = source is None or (is_bare and not Path(text[:255]).exists())
    name = name or (text if from_pool else None)
    if not name:
        raise BadInput("give it a name with --dataset NAME")
    check_name("dataset name", name)
    if from_pool:
        pool_name = check_name("dataset name, address or existing path", text or name)
        return name, Wanted(pool_name, identity_of("pool", pool_name), sha256)
    if is_remote:
        remote = parse_remote(text, include)
        return name, Wanted(name, identity_of(remote.identity, sha256), sha256, remote)
    typed = unquote(text.removeprefix("file://")) if text.startswith("file://") else text
    local = Path(os.path.expanduser(check_text("source", typed, 8000))).absolute()
    context.report(f"hashing {local}")
    try:
        found = measure(str(local), content=True)
    except OSError as error:
        raise BadInput(f"cannot read the source: {error.strerror}") from error
    if found is None or not found["files"]:
        shown = str(local).partition("?")[0].rpartition("@")[2]  # It may be a URL that lacks its start.
        raise BadInput(f"{shown} {'holds no file' if found else 'does not exist'}; an address starts with https://")
    if sha256 and found["files"] > 1:
        raise BadInput(f"a SHA-256 is for one file, and {local} has {found['files']}")
    if sha256 not in (None, digest := found["content_sha256"]):
        raise PoolError(f"{local} has the SHA-256 {digest}, not {sha256}")
    return name, Wanted(
        name, identity_of("local", digest), digest if found["files"] == 1 else None, None, local, digest
    )
