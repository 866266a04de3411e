"""Ray's REST API, from its head. `api` has the dashboard's `address` and a `token_file`."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from .errors import PoolError, Unreachable

_ANSWER_SECONDS = 30


class Gone(Unreachable):
    """Nothing listens there, so the request had no effect."""


class Refused(PoolError):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


def ask(api: dict[str, Any], method: str, path: str, body: bytes | None = None) -> Any:
    """Unlike urllib, http.client takes the token through no proxy and no redirection."""
    import http.client
    from urllib.parse import urlsplit

    address, headers = api["address"], {}
    if api["token_file"]:
        with suppress(FileNotFoundError), open(api["token_file"], "rb") as file:
            headers["Authorization"] = b"Bearer " + b"".join(file.read(1 << 14).split())
    url = urlsplit(address)
    kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    connection = kind(url.netloc, timeout=_ANSWER_SECONDS)
    try:
        connection.request(method, url.path.rstrip("/") + path, body, headers)
        response = connection.getresponse()
        content = response.read()
    except ConnectionRefusedError:
        raise Gone(f"no Ray dashboard listens at {address}") from None
    except (OSError, http.client.HTTPException) as error:
        raise Unreachable(f"the Ray dashboard at {address} does not answer: {error}") from None
    finally:
        connection.close()
    if response.status in (401, 403):
        token = f"the token in {api['token_file']}" if headers else "a request without a token"
        raise Refused(f"Ray at {address} refuses {token}", response.status)
    if response.status != 200:
        said = last_line(content.decode(errors="replace"))
        raise Refused(f"Ray at {address} answered {response.status} to {method} {path}: {said}", response.status)
    try:
        return json.loads(content or "null")
    except ValueError:
        raise PoolError(f"what answers at {address} is not a Ray dashboard") from None


def version(api: dict[str, Any]) -> dict[str, Any]:
    found = ask(api, "GET", "/api/version")
    if not isinstance(found, dict) or "ray_version" not in found:
        raise PoolError(f"what answers at {api['address']} is not a Ray dashboard")
    return found


def nodes(api: dict[str, Any]) -> list[dict[str, Any]]:
    """The live ones."""
    listed = ask(api, "GET", "/api/v0/nodes?limit=10000")["data"]["result"]["result"]
    return [
        {
            "name": node["node_name"],
            "address": node["node_ip"],
            "is_head": node["is_head_node"],
            "gpus": int(node["resources_total"].get("GPU", 0)),
            "cpus": node["resources_total"].get("CPU", 0),
        }
        for node in listed
        if node["state"] == "ALIVE"
    ]


def last_line(text: str) -> str:
    """Ray's errors are tracebacks."""
    return "".join(text.strip().splitlines()[-1:])[:500]
