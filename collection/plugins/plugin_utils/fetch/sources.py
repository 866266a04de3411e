"""A source as it is typed, turned into a request for the download engine."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from ...module_utils.download_http import basic_login, is_signed
from ...module_utils.download_source import Request
from ...module_utils.errors import BadInput
from ..memory.records import Mirror
from ..mirrors.addresses import check_address, check_base_url
from ..names import check_text, local_path
from ..quantities import parse_mib
from ..reading.text import read_text

_SPLIT_OVER = "500MB"
_LONGEST_TOKEN = 16_384
_SEGMENT = r"\w[\w.-]*"
_HUB = re.compile(
    rf"(?P<repository>{_SEGMENT}(/{_SEGMENT})?)(@(?P<revision>refs/(pr|convert)/[^/]+|[^/]+))?(/(?P<path>.*))?",
    re.ASCII,
)
_RELEASE_PAGE = re.compile(r"https://github\.com/([^/]+/[^/]+)/releases(?:/latest|/tag/([^?#]+?))?/?\??(?:#.*)?")
# What differs between two signed links to one file. By whole words, since `design=` and `tokenizer=` choose a file.
_SIGNING = re.compile(
    r"(?i)(x-(amz|goog|oss)-[^=]*|([^=]*[-_.])?(sig|signature|token|credential|expires|policy|key-pair-id)|sk?[etpv])="
)
_ENDPOINTS = {
    "hf": ("HF_ENDPOINT", "https://huggingface.co"),
    "modelscope": ("MODELSCOPE_ENDPOINT", "https://www.modelscope.cn"),
    "github": ("GITHUB_API_URL", "https://api.github.com"),
}


@dataclass(frozen=True)
class Remote:
    """`shown` has no secret in it. `recorded` is the same, or None where that would not download it again."""

    kind: str
    shown: str
    recorded: str | None
    identity: str
    endpoint: str = field(repr=False)
    token: dict[str, str] = field(repr=False)
    repository: str = ""
    is_dataset: bool = False
    revision: str = ""
    path: str = ""
    include: tuple[str, ...] = ()

    def request(self, sha256: str | None, mirrors: Sequence[Mirror], timeout: float) -> Request:
        # People point HF_ENDPOINT at a mirror, too.
        is_mirror = self.kind != "url" and any(each.url.rstrip("/") == self.endpoint for each in mirrors)
        split_mib = parse_mib(os.environ.get("GPUPOOL_FETCH_SPLIT") or _SPLIT_OVER) or 0
        return Request(
            kind=self.kind,
            endpoint=self.endpoint,
            repository=self.repository,
            is_dataset=self.is_dataset,
            revision=self.revision,
            path=self.path,
            include=list(self.include),
            token={} if is_mirror else self.token,
            sha256=sha256,
            mirrors=[[each.name, each.origin, each.url] for each in mirrors if each.origin],
            split_bytes=int(split_mib * 2**20),
            timeout=timeout,
        )


def identity_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def check_sha256(text: str) -> str:
    digest = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise BadInput(f"a SHA-256 is 64 hexadecimal digits, and this has {len(digest)} characters")
    return digest


def parse_remote(text: str, include: Sequence[str] = ()) -> Remote:
    """The errors do not repeat the text, which may hold a secret."""
    text = check_text("source", text, 8000)
    if re.search(r"[\t\r\n]", text):  # urlsplit would drop them without a word.
        raise BadInput("the source has a line break or a tab in it; give one source, on one line")
    if page := _RELEASE_PAGE.fullmatch(text):
        text = f"github://{page[1]}" + (f"@{quote(unquote(page[2]), safe='')}" if page[2] else "")
    scheme, __, rest = text.partition("://")
    if scheme.lower() in _ENDPOINTS:
        return _on_hub(scheme.lower(), rest, include)
    if scheme.lower() not in ("http", "https"):
        raise BadInput("a source starts with https://, http://, hf://, modelscope:// or github://, or is a local path")
    if include:
        raise BadInput("a URL is one file, so there is nothing to choose among with --include")
    return _at_url(text)


def _at_url(text: str) -> Remote:
    try:
        parts = urlsplit(text)
        if not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise BadInput("the URL is malformed; write a / in a password as %2F, # as %23 and ? as %3F") from None
    plain = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".replace(" ", "%20")
    url = plain + (f"?{parts.query}".replace(" ", "%20") if parts.query else "")
    recorded = None if is_signed(url) else _recordable(url)
    lasting = [pair for pair in parts.query.split("&") if recorded or not _SIGNING.match(pair)]
    name = re.sub(r"[/\x00-\x1f]", "_", unquote(parts.path.rstrip("/").rpartition("/")[2]))
    name = name.encode()[-200:].decode(errors="ignore") if name.strip(".") else "download"
    shown = recorded or _recordable(plain) or f"{parts.scheme}://{parts.hostname}"
    return Remote("url", shown, recorded, identity_of(plain, lasting), url, basic_login(parts), path=name)


def _on_hub(kind: str, rest: str, include: Sequence[str]) -> Remote:
    rest, __, query = rest.partition("?include=")
    patterns = sorted({*include, *parse_qs(f"include={query}").get("include", [])})
    is_dataset = kind != "github" and rest.startswith("datasets/")
    found = _HUB.fullmatch(re.sub("^(datasets|models)/", "", rest) if kind != "github" else rest)
    if not found or (kind != "hf" and "/" not in found["repository"]):
        shape = "OWNER/REPOSITORY[@TAG][/ASSET]" if kind == "github" else "[datasets/]OWNER/NAME[@REVISION][/PATH]"
        raise BadInput(f"write this source as {kind}://{shape}")
    revision, path = unquote(found["revision"] or ""), unquote(found["path"] or "").strip("/")
    if {".", ".."}.intersection([revision, *path.split("/")]):
        raise BadInput("a revision or path in a repository has no . or .. in it")
    revision = "" if revision == {"hf": "main", "modelscope": "master", "github": "latest"}[kind] else revision
    # One spelling, so that the pool's copies are found by it.
    shown = f"{kind}://{'datasets/' * is_dataset}{found['repository']}"
    shown += f"@{quote(revision, safe='')}" * bool(revision) + f"/{quote(path, '/*[]')}" * bool(path)
    shown += "?" * bool(patterns) + "&".join(f"include={quote(pattern, '/*[]')}" for pattern in patterns)
    variable, usual = _ENDPOINTS[kind]
    if kind == "modelscope" and os.environ.get("MODELSCOPE_DOMAIN"):
        usual = f"https://{os.environ['MODELSCOPE_DOMAIN']}"
    endpoint = check_base_url(variable, os.environ.get(variable) or usual).rstrip("/")
    where = (found["repository"], is_dataset, revision, path, tuple(patterns))
    return Remote(kind, shown, _recordable(shown), identity_of(shown), endpoint, _token(kind), *where)


def _token(kind: str) -> dict[str, str]:
    variables = {"hf": ["HF_TOKEN"], "modelscope": ["MODELSCOPE_API_TOKEN"], "github": ["GITHUB_TOKEN", "GH_TOKEN"]}
    token = next(filter(None, (os.environ.get(name, "").strip() for name in variables[kind])), "")
    if kind == "hf" and not token:  # Where `hf auth login` leaves it.
        home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
        path = local_path(os.environ.get("HF_TOKEN_PATH") or Path(home, "token"))
        if os.path.isfile(path) and os.access(path, os.R_OK):
            token = read_text(path, _LONGEST_TOKEN, "a token").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise BadInput(f"the token in {variables[kind][0]} or its file holds spaces or other stray characters")
    if not token:
        return {}
    return {"Cookie": f"m_session_id={token}"} if kind == "modelscope" else {"Authorization": f"Bearer {token}"}


def _recordable(source: str) -> str | None:
    with suppress(BadInput):
        return check_address("source", source)
    return None
