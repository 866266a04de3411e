"""gpupool pitfall."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ansible_collections.gpupool.core.plugins.plugin_utils.names import printable
from gpupool import BadInput

from . import known, options
from .base import Call, command, group, warn, write

if TYPE_CHECKING:
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import PitfallView

app = group("Record problems and their fixes.")

Key = Annotated[str, Argument(help="The pitfall's key, or its title.")]
Description = Annotated[str | None, Option(help="What goes wrong, with the error's own words; - reads stdin.")]
DescriptionFile = Annotated[Path | None, Option(help="Read the description from this file.")]
Severity = Annotated[str | None, Option(help="critical, warning (for a new one, the default) or info.")]
Source = Annotated[str | None, Option(help="Where the fix is from, such as a URL.")]
SeenOn = Annotated[str | None, Option(help="The server whose driver, CUDA and GPU it was seen on.")]
Driver = Annotated[str | None, Option(help="The driver's version, in place of the captured one.")]
Cuda = Annotated[str | None, Option(help="The CUDA version, in place of the captured one.")]
Gpu = Annotated[str | None, Option(help="The GPU's model, in place of the captured one.")]
Format = Annotated[str | None, Option("--format", help="jsonl, json, yaml or markdown; else by suffix, else jsonl.")]
OnlyProvider = Annotated[str | None, Option("--provider", help="Only this provider's.")]
OnlyTags = Annotated[list[str] | None, Option("--tag", help="Only those with this tag. Repeatable.")]
OnlySeverity = Annotated[str | None, Option("--severity", help="Only those of this severity.")]


@command(app, "add", changes=True)
def add_pitfall(
    call: Call,
    title: Annotated[str, Option(help="The problem in a line.")],
    workaround: Annotated[str, Option(help="What fixes it. It is shown, and never run.")],
    description: Description = None,
    description_file: DescriptionFile = None,
    severity: Severity = None,
    tags: Annotated[list[str] | None, Option("--tag", help="A tag. Repeatable.")] = None,
    server: Annotated[
        str | None, Option(help="The server it concerns; else the whole pool.", autocompletion=known.servers)
    ] = None,
    provider: Annotated[str | None, Option(help="The provider whose servers it concerns.")] = None,
    source: Source = None,
    seen_on: SeenOn = None,
    driver: Driver = None,
    cuda: Cuda = None,
    gpu: Gpu = None,
) -> None:
    """Record a pitfall, or update the one with this title."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.draft import Draft
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import record_pitfall

    text = _description(description, description_file)
    if text is None:
        raise BadInput("say what goes wrong with --description TEXT, --description - for stdin, or --description-file")
    details = Draft(tags=tags, source=source, seen_on=seen_on, driver=driver, cuda=cuda, gpu=gpu)
    change = record_pitfall(call.context, title, text, workaround, severity, server, provider, details)
    warn(change.warnings)
    outcome = "Already known as" if not change.changed else "Updated" if change.before else "Recorded"
    call.show(change, f"{outcome} {change.key}")


@command(app, "show")
def show_pitfall(call: Call, key: Key) -> None:
    """Show all of a pitfall."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import find

    found = find.show_pitfall(call.context, key)
    call.show(found, _in_full(found))


@command(app, "list")
def list_pitfalls(
    call: Call,
    server: options.OnlyServer = None,
    provider: OnlyProvider = None,
    tags: OnlyTags = None,
    severity: OnlySeverity = None,
) -> None:
    """List the pitfalls."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import record

    pitfalls = record.list_pitfalls(call.context, server, provider, tags or (), severity)
    rows = (
        [each.key, each.severity, each.scope, _standing(each), f"{each.title}\n{each.workaround}"] for each in pitfalls
    )
    call.show_table(pitfalls, ["KEY", "SEVERITY", "SCOPE", "VOTES", "TITLE AND WORKAROUND"], rows)


@command(app, "edit", changes=True)
def edit_pitfall(
    call: Call,
    key: Key,
    title: Annotated[str | None, Option(help="The problem in a line.")] = None,
    description: Description = None,
    description_file: DescriptionFile = None,
    workaround: Annotated[str | None, Option(help="What fixes it.")] = None,
    severity: Severity = None,
    tags: Annotated[list[str] | None, Option("--tag", help="A tag, in place of the old ones. Repeatable.")] = None,
    server: Annotated[str | None, Option(help="It concerns this server.", autocompletion=known.servers)] = None,
    provider: Annotated[str | None, Option(help="It concerns this provider's servers.")] = None,
    pool_wide: Annotated[bool, Option("--pool", help="It concerns the whole pool.")] = False,
    source: Source = None,
    seen_on: SeenOn = None,
    driver: Driver = None,
    cuda: Cuda = None,
    gpu: Gpu = None,
    reset_votes: Annotated[bool, Option("--reset-votes", help="Forget the votes, as for a new workaround.")] = False,
) -> None:
    """Change what is given, and keep the rest. An empty value clears the tags, the source or what it was seen on."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import record
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.draft import Draft

    text = _description(description, description_file)
    draft = Draft(title, text, workaround, severity, tags, source, seen_on, driver, cuda, gpu)
    if draft == Draft() and not (server or provider or pool_wide or reset_votes):
        raise BadInput("say what to change, as in: gpupool pitfall edit KEY --workaround TEXT")
    change = record.edit_pitfall(call.context, key, draft, server, provider, pool_wide, reset_votes)
    warn(change.warnings)
    call.show(change, f"{change.key}: {'changed' if change.changed else 'unchanged'}")


@command(app, "remove", changes=True)
def remove_pitfall(call: Call, key: Key) -> None:
    """Remove a pitfall."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import record
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.secrets import mask_secrets

    removed = record.remove_pitfall(call.context, key)
    key = removed.key if removed else mask_secrets(key)
    call.show(removed or {"key": key, "changed": False}, f"{key}: {'removed' if removed else 'not on record'}")


@command(app, "worked", changes=True)
def worked(call: Call, key: Key) -> None:
    """Say that a workaround worked, which ranks it higher and marks it as verified."""
    _vote(call, key, True)


@command(app, "failed", changes=True)
def failed(call: Call, key: Key) -> None:
    """Say that a workaround did not work, which ranks it lower."""
    _vote(call, key, False)


@command(app, "import", changes=True)
def import_pitfalls(
    call: Call,
    file: Annotated[str | None, Argument(help="JSON Lines, JSON, YAML or Markdown; - reads stdin.")] = None,
    file_format: Format = None,
    unverified: Annotated[bool, Option("--unverified", help="Mark new ones as not verified on this pool.")] = False,
    starter: Annotated[bool, Option("--starter", help="Import the starter set of well-known pitfalls.")] = False,
    restore: Annotated[bool, Option("--restore", help="With --starter: also those that were removed.")] = False,
) -> None:
    """Add and update pitfalls from a file: all of them, or none."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import importing

    if bool(file) == starter or (restore and not starter):
        raise BadInput("give either a file, or --starter with or without --restore")
    if file:
        source = sys.stdin.buffer if file == "-" else Path(file)
        result = importing.import_pitfalls(call.context, source, file_format, unverified)
    else:
        result = importing.import_starter(call.context, restore)
    warn(result.warnings)
    skipped = f", {result.skipped:,} left as you edited or removed them" if result.skipped else ""
    call.show(result, f"{result.added:,} added, {result.updated:,} updated, {result.unchanged:,} unchanged{skipped}")


@command(app, "export", changes=True)
def export_pitfalls(
    call: Call,
    file: Annotated[str, Argument(help="The file to write or replace; - is stdout.")] = "-",
    file_format: Format = None,
    server: options.OnlyServer = None,
    provider: OnlyProvider = None,
    tags: OnlyTags = None,
    severity: OnlySeverity = None,
) -> None:
    """Write the pitfalls to a file that import reads."""
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import exporting, files, find

    selection = find.Selection(server, provider, tags or (), severity)
    if file != "-":
        result = exporting.export_pitfalls(call.context, Path(file), file_format, selection)
        call.show(result, f"{result.path}: {result.exported:,} exported")
        return
    chosen = files.format_of(None, file_format)
    if call.as_json and file_format and chosen != "json":
        raise BadInput(f"stdout takes either --json or {chosen}; name a file, or leave one of them out")
    rows = exporting.rows_of(selection.pitfalls(call.context))
    # A pipe gets the pitfalls exactly, but an imported one must not drive a terminal.
    shown = printable if sys.stdout.isatty() else str
    call.show(rows, lambda: write(sys.stdout, shown(files.render(rows, chosen)).encode()))


def _description(text: str | None, file: Path | None) -> str | None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.files import read_description

    if file and text is not None:
        raise BadInput("give --description or --description-file, not both")
    if "-" in (text, str(file)):
        return read_description(sys.stdin.buffer)
    return read_description(file) if file else text


def _vote(call: Call, key: str, has_worked: bool) -> None:
    from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge import record

    change = record.vote(call.context, key, has_worked)
    counted = "counted" if change.changed else "already counted"
    call.show(change, f"{change.key}: {counted}; worked for {change.worked}, failed for {change.did_not_work}")


def _standing(found: PitfallView) -> str:
    votes = f"+{found.worked} -{found.did_not_work}" if found.votes else ""
    return votes if found.verified else f"{votes} unverified".strip()


def _in_full(found: PitfallView) -> str:
    seen = found.seen_on
    sighting = {"server": seen.server, "driver": seen.driver, "CUDA": seen.cuda, "GPU": seen.gpu} if seen else {}
    facts = {
        "key": found.key,
        "severity": found.severity,
        "scope": found.scope,
        "tags": ", ".join(found.tags),
        "seen on": ", ".join(f"{name} {value}" for name, value in sighting.items() if value),
        "source": found.source,
        "verified": "" if found.verified else "not on this pool",
        "worked for": ", ".join(agent for agent, has_worked in found.votes.items() if has_worked),
        "failed for": ", ".join(agent for agent, has_worked in found.votes.items() if not has_worked),
        "recorded": f"{found.created_at:%Y-%m-%d} by {found.author}",
        "edited": found.updated_at and f"{found.updated_at:%Y-%m-%d}",
    }
    listed = "".join(f"  {name:<11}{value}\n" for name, value in facts.items() if value)
    return f"{found.title}\n{listed}\n{found.description}\n\nWorkaround:\n{found.workaround}"
