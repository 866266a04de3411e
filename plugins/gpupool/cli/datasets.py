"""gpupool dataset."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.quantities import spell_size
from ansible_collections.gpupool.core.plugins.plugin_utils.wording import counted

from . import known, options
from .base import Call, Finished, command, group, warn

app = group("Register the datasets and models that servers have.")

AnyServer = Annotated[str | None, Argument(help="The server's name; else all of them.", autocompletion=known.servers)]


@command(app, "add", changes=True)
def add_dataset(
    call: Call,
    server: options.Server,
    name: Annotated[str, Argument(help="Its name in the pool.")],
    path: Annotated[
        str | None, Argument(help="Where it is on the server; else its recorded path, or its place in the shared area.")
    ] = None,
    model: Annotated[bool, Option("--model", help="It is a model.")] = False,
    source: Annotated[str | None, Option(help="Where it can be downloaded again, without credentials.")] = None,
) -> None:
    """Check and measure a path, and link it into the shared area."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets import registry

    added = registry.add_dataset(call.context, server, name, path, "model" if model else None, source)
    warn(added.warnings)
    size = f"{spell_size(added.size_bytes)} in {counted(added.files or 0, 'file')}"
    call.show(added, f"{added.name} on {added.server}: {added.path} ({size})")


@command(app, "list")
def list_datasets(
    call: Call,
    server: options.OnlyServer = None,
    missing: Annotated[bool, Option("--missing", help="List those that verify did not find.")] = False,
) -> None:
    """List the datasets and models."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets import registry

    gone = registry.list_missing(call.context, server)
    found = gone if missing else registry.list_datasets(call.context, server)
    if not missing:
        warn(f"{each.name} on {each.server} was missing when it was last verified" for each in gone)
    rows = (
        [each.name, each.kind, each.server, spell_size(each.size_bytes), each.files, each.path, each.source]
        for each in found
    )
    call.show_table(found, ["NAME", "KIND", "SERVER", "SIZE", "FILES", "PATH", "SOURCE"], rows)


@command(app, "verify", changes=True)
def verify_datasets(
    call: Call,
    server: AnyServer = None,
    name: Annotated[
        str | None, Argument(help="The dataset's name; else all of them.", autocompletion=known.datasets)
    ] = None,
    content: Annotated[bool, Option("--content", help="Also hash every file.")] = False,
) -> None:
    """Check that datasets are as recorded. Exits 1 if one is missing or changed, else 4 if one is unreachable."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets import verify

    verdicts = verify.verify_datasets(call.context, server, name, content)
    rows = ([each.name, each.server, each.state, each.detail] for each in verdicts)
    call.show_table(verdicts, ["NAME", "SERVER", "STATE", "DETAIL"], rows)
    if fault := verify.fault_in(verdicts):
        raise Finished(fault.exit_code)


@command(app, "scan", changes=True)
def scan_datasets(
    call: Call,
    server: AnyServer = None,
    register: Annotated[bool, Option("--register", help="Register what is new and complete.")] = False,
    caches: Annotated[list[str] | None, Option("--cache", help="Another Hugging Face cache. Repeatable.")] = None,
) -> None:
    """Find what is in the shared area and the Hugging Face caches."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets import scan

    result = scan.scan_datasets(call.context, server, register, caches or [])
    warn(f"not scanned: {error}" for error in result.errors.values())
    states = {"registered": "would register"} if call.dry_run else {}
    rows = (
        [
            *(each.name, each.kind, each.server, spell_size(each.size_bytes), states.get(each.state, each.state)),
            (each.source or each.path) + (f"\n{each.detail}" if each.detail else ""),
        ]
        for each in result.found
    )
    call.show_table(result, ["NAME", "KIND", "SERVER", "SIZE", "STATE", "FROM"], rows)


@command(app, "remove", changes=True)
@command(app, "forget", changes=True)
def remove_dataset(
    call: Call,
    server: options.Server,
    name: Annotated[str, Argument(help="The dataset or model.", autocompletion=known.datasets)],
) -> None:
    """Forget a dataset or model. Its files stay."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.datasets import registry

    changed = registry.remove_dataset(call.context, server, name) is not None
    said = f"{name} on {server}: {'forgotten' if changed else 'not on record'}"
    call.show({"name": name, "server": server, "changed": changed}, said)
