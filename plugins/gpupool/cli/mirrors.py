"""gpupool mirror."""

from __future__ import annotations

from typing import Annotated, Literal

from typer import Argument, Option

from . import options
from .base import Call, command, group

app = group("Name mirrors for downloads and packages.")

Kind = Annotated[Literal["download", "pypi", "conda"] | None, Option("--kind", help="What it serves.")]


@command(app, "add", changes=True)
def add_mirror(
    call: Call,
    name: Annotated[str, Argument(help="A name of your own, or a preset: tsinghua, ustc or aliyun.")],
    url: Annotated[str | None, Argument(help="Its address, without credentials. A preset needs none.")] = None,
    kind: Kind = None,
    origin: Annotated[str | None, Option(help="The start of the download addresses that it stands in for.")] = None,
    tag: Annotated[str | None, Option(help="Only servers with this tag use it.")] = None,
) -> None:
    """Add a mirror, which downloads or installs then race against their usual route."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors import registry

    change = registry.add_mirror(call.context, name, url, kind, origin, tag)
    call.show(change, "\n".join(f"{name}: {each.url} for {each.origin or each.kind}" for each in change.mirrors))


@command(app, "list")
def list_mirrors(
    call: Call,
    server: options.OnlyServer = None,
    presets: Annotated[bool, Option("--presets", help="List the public mirrors that can be added by name.")] = False,
) -> None:
    """List the mirrors."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors import registry

    if presets:
        offered = registry.list_presets()
        call.show_table(offered, ["NAME", "KIND", "URL"], (list(each.values()) for each in offered))
        return
    found = registry.list_mirrors(call.context, server)
    rows = ([each.name, each.kind, each.tag, each.url, each.origin] for each in found)
    call.show_table(found, ["NAME", "KIND", "TAG", "URL", "ORIGIN"], rows)


@command(app, "remove", changes=True)
def remove_mirror(
    call: Call, name: Annotated[str, Argument(help="The name that it was added under.")], kind: Kind = None
) -> None:
    """Remove the mirrors of a name, or only the one of a kind."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.mirrors import registry

    change = registry.remove_mirror(call.context, name, kind)
    call.show(change, f"{name}: {'removed' if change.changed else 'not on record'}")
