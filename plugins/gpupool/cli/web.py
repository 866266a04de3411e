"""gpupool web."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gpupool import BadInput

from .base import Call, command

top = typer.Typer()


@command(top, "web", changes=True)
def web(
    call: Call,
    port: Annotated[int, Option(min=0, max=65535, help="Its port on 127.0.0.1; 0 takes a free one.")] = 8642,
    every: Annotated[str, Option("--every", "--interval", help="The time between probes.")] = "10s",
    token_file: Annotated[
        Path | None, Option(help="Keep the token in this file across restarts; it is made if it is missing.")
    ] = None,
    detach: Annotated[bool, Option("--detach", help="Run in the background, with a token that is kept.")] = False,
    stop: Annotated[bool, Option("--stop", help="Stop the one that runs in the background.")] = False,
) -> None:
    """Serve a read-only dashboard on this machine's loopback, behind a token."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.live import service
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.token import kept_token

    if detach and stop:
        raise BadInput("give --detach or --stop, not both")
    if stop:
        stopped = service.stop_dashboard(call.context)
        call.show(stopped, "Stopped the dashboard" if stopped.changed else "No dashboard runs in the background")
    elif detach:
        started = service.start_dashboard(call.context, port, every, token_file)
        if call.dry_run:
            said = "The dashboard would start" if started.changed else "The dashboard runs already"
        else:
            path = Path(str(started.token_file))
            said = f"{_invitation(str(started.url), kept_token(path), path)}\nStop it with: gpupool web --stop"
        call.show(started, said)
    elif call.dry_run:
        raise BadInput("--dry-run goes with --detach or --stop; the dashboard itself changes nothing")
    else:
        _serve(call, port, every, token_file.expanduser().absolute() if token_file else None)


def _serve(call: Call, port: int, every: str, token_file: Path | None) -> None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.polling import parse_interval
    from ansible_collections.gpupool.core.plugins.plugin_utils.live.token import kept_token, new_token
    from gpupool.web.content import Content
    from gpupool.web.server import DashboardServer

    content = Content(call.context, parse_interval(every))
    token = kept_token(token_file) if token_file else new_token()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), DashboardServer(port, token, content) as server, content.poller:
        link = server.url if token_file else f"{server.url}?token={token}"
        document = {"url": link, "port": server.server_port, "token_file": token_file}
        call.show(document, f"{_invitation(server.url, token, token_file)}\nCtrl-C stops it.")
        sys.stdout.flush()
        server.serve_forever()


def _invitation(url: str, token: str, token_file: Path | None) -> str:
    """A token that lasts is shown only on a terminal, since other output may be a log."""
    if token_file and not sys.stdout.isatty():
        return f"The dashboard is at {url}?token=TOKEN with the token in {token_file}"
    return f"The dashboard is at {url}?token={token}"
