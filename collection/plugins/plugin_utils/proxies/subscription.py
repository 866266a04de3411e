"""Importing the proxies that a web address lists."""

from __future__ import annotations

import hashlib
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from ...module_utils.errors import BadInput, PoolError, Unreachable
from ..context import Context
from ..names import slug
from .importing import ProxyImport, import_list
from .lists import LARGEST_FILE


def import_subscription(context: Context, url: str) -> ProxyImport:
    """It is downloaded once, and its address is not stored."""
    return import_list(context, _download(url, context.timeout), _name_of(url), "the subscription")


def _name_of(url: str) -> str:
    return f"{slug(str(urlsplit(url).hostname))}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"


def _download(url: str, seconds: float) -> bytes:
    """The address holds the subscription's token, so no error quotes it."""
    try:
        if urlsplit(url).scheme not in ("http", "https") or urlsplit(url).username:
            raise ValueError
        with urlopen(Request(url, headers={"User-Agent": "gpupool"}), timeout=seconds) as response:
            return bytes(response.read(LARGEST_FILE + 1))
    except HTTPError as error:
        raise PoolError(f"the subscription's server answered with the status {error.code}") from None
    except OSError as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise Unreachable(f"cannot download the subscription: {cause}") from None
    except (ValueError, HTTPException):
        raise BadInput("the url must be an http or https address of a web server, without a login or spaces") from None
