"""Apprise URLs are secrets. The memory has references, and a URL that was typed stays in a file of the account."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...module_utils.errors import BadInput, PoolError, too_new
from ...module_utils.files import replace_file
from ..context import Context
from ..memory.store import data_folder
from ..names import check_text, check_variable, local_path, unset_variable
from ..reading.text import decoded, read_bytes
from .records import AlertRule, Recipient
from .sending import check_url, split_urls

_FORMAT = 1
_LONGEST_URL = 8192


class NoUrl(PoolError):
    """This process cannot follow the reference. Another may."""


def typed_urls(texts: Sequence[str]) -> list[str]:
    urls = [url for text in texts for url in split_urls(check_text("notify URL", text, _LONGEST_URL))]
    return [check_url(url) for url in dict.fromkeys(urls)]


def saved_recipient(rule_id: str, url: str) -> Recipient:
    """The same URL has the same id on every machine. The hash is slow and salted, since a URL may hold a password."""
    digest = hashlib.scrypt(url.encode(), salt=rule_id.encode(), n=2**14, r=8, p=1, dklen=12)
    return Recipient(id=digest.hex(), kind="saved", reference=url.partition("://")[0].lower())


def referring_recipients(variables: Sequence[str], files: Sequence[str | Path]) -> list[Recipient]:
    if any(re.search(r"\w\w:/", str(file)) for file in files):
        raise BadInput("give the path of a file that holds the URL, not the URL")
    names = dict.fromkeys(map(check_variable, variables))
    paths = dict.fromkeys(str(local_path(check_text("file's path", str(file), 4096))) for file in files)
    return [
        *(Recipient(id=f"variable:{name}", kind="variable", reference=name) for name in names),
        *(Recipient(id=f"file:{path}", kind="file", reference=path) for path in paths),
    ]


def url_of(recipient: Recipient) -> str:
    if recipient.kind == "saved":
        return str(_read_saved(_file_of(recipient.id))["url"])
    if recipient.kind == "variable":
        text, place = os.environ.get(recipient.reference, ""), unset_variable(recipient.reference)
    else:
        text, place = _read_file(Path(recipient.reference)), recipient.reference
    if not text.strip():
        raise NoUrl(f"{place} is {'not set' if recipient.kind == 'variable' else 'empty'}")
    urls = split_urls(text) if len(text) <= _LONGEST_URL else []
    if len(urls) != 1:  # Or a retry would repeat the message to those that had it.
        raise BadInput(f"{place} must hold one URL and nothing else")
    return check_url(urls[0])


def is_here(recipient: Recipient) -> bool:
    try:
        url_of(recipient)
    except PoolError:
        return False
    return True


def save_url(context: Context, recipient: Recipient, url: str) -> None:
    path = _file_of(recipient.id)
    if path.exists():
        with suppress(NoUrl):
            _read_saved(path)  # Refuses a newer format.
    try:
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        replace_file(str(path), json.dumps({"format": _FORMAT, "memory": context.memory.key, "url": url}).encode())
    except OSError as error:
        raise PoolError(f"the rule is recorded, but its URL cannot be kept in {path.parent}: {error}") from error


def forget_urls(context: Context, recipients: Sequence[Recipient]) -> None:
    for recipient in recipients:
        if recipient.kind == "saved" and not context.dry_run:
            _file_of(recipient.id).unlink(missing_ok=True)


def sweep_saved(context: Context) -> None:
    """Deletes the URLs of rules that were removed elsewhere. A file is made after its rule, so it is listed before."""
    files = [] if context.dry_run else list(_folder().glob("*.json"))
    # A memory that is missing may be on a disk that is unmounted just now.
    if not files or (state := context.state()).stale or not context.memory.exists():
        return
    wanted = {_file_of(each.id) for rule in state.all(AlertRule) for each in rule.recipients if each.kind == "saved"}
    for path in set(files) - wanted:
        with suppress(PoolError, OSError):
            if _read_saved(path).get("memory") == context.memory.key:
                path.unlink()


def _read_saved(path: Path) -> dict[str, object]:
    try:
        saved = dict(json.loads(path.read_bytes()))
        if saved["format"] > _FORMAT:
            raise PoolError(too_new(path, saved["format"], _FORMAT))
        return {"memory": saved["memory"], "url": saved["url"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise NoUrl("its URL is not saved in this account; repeat `gpupool alert add` here") from None


def _read_file(path: Path) -> str:
    if not os.path.isfile(path):
        raise NoUrl(f"there is no file {path}")
    try:
        data = read_bytes(path, 4 * _LONGEST_URL, "a file with one URL")
    except BadInput as error:
        # Another account may be able to read it.
        raise (NoUrl(str(error)) if isinstance(error.__cause__, OSError) else error) from None
    return decoded(data, str(path))


def _file_of(recipient_id: str) -> Path:
    return _folder() / f"{Path(recipient_id).name}.json"


def _folder() -> Path:
    return data_folder() / "alerts"
