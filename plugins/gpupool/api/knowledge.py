from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gpupool import types

from .base import Methods
from .checking import checked


class KnowledgeMethods(Methods):
    """Search, pitfalls and notes."""

    @checked
    def search(
        self,
        text: str,
        *,
        server: str | None = None,
        kinds: Sequence[str] = (),
        limit: int = 5,
        semantic: bool | None = None,
    ) -> types.SearchResult:
        """Ask the memory about `text`: an error, a log or a question.

        It gives up to `limit` hits, of the `kinds` pitfall, note, dataset and backup. `semantic` also compares by
        meaning, and defaults to GPUPOOL_SEMANTIC. No match raises nothing: look at the result's `verdict`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import search

        return search(self._context, text, server, kinds, limit, semantic)

    @checked
    def record_pitfall(
        self,
        title: str,
        description: str,
        workaround: str,
        *,
        severity: str | None = None,
        server: str | None = None,
        provider: str | None = None,
        tags: Sequence[str] = (),
        source: str | None = None,
        seen_on: str | None = None,
        driver: str | None = None,
        cuda: str | None = None,
        gpu: str | None = None,
    ) -> types.PitfallChange:
        """Record a pitfall, or update the one with this `title`.

        The `description` should have the error's own words. The `workaround` is shown, and never run; `source` is where
        it is from. `severity` is critical, warning or info, and `tags` are the pitfall's own. It concerns a `server`,
        a `provider` or the whole pool. `driver`, `cuda` and `gpu` are captured from the server `seen_on` unless given.
        Raises `BadInput` for an unknown severity, or a text that is empty or too long.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.draft import Draft
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import record_pitfall

        details = Draft(tags=tags, source=source, seen_on=seen_on, driver=driver, cuda=cuda, gpu=gpu)
        return record_pitfall(self._context, title, description, workaround, severity, server, provider, details)

    @checked
    def pitfall(self, key: str) -> types.PitfallView:
        """Show all of a pitfall, by its `key` or title.

        Raises `BadInput` for an unknown pitfall.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.find import show_pitfall

        return show_pitfall(self._context, key)

    @checked
    def pitfalls(
        self,
        *,
        server: str | None = None,
        provider: str | None = None,
        tags: Sequence[str] = (),
        severity: str | None = None,
    ) -> list[types.PitfallView]:
        """List the pitfalls, or only those of a `server`, a `provider`, a `severity` or with these `tags`."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import list_pitfalls

        return list_pitfalls(self._context, server, provider, tags, severity)

    @checked
    def edit_pitfall(
        self,
        key: str,
        *,
        title: str | None = None,
        description: str | None = None,
        workaround: str | None = None,
        severity: str | None = None,
        server: str | None = None,
        provider: str | None = None,
        pool_wide: bool = False,
        tags: Sequence[str] | None = None,
        source: str | None = None,
        seen_on: str | None = None,
        driver: str | None = None,
        cuda: str | None = None,
        gpu: str | None = None,
        reset_votes: bool = False,
    ) -> types.PitfallChange:
        """Change a pitfall, by its `key` or title. None keeps a field, and an empty value clears an optional one.

        The arguments are those of `record_pitfall`. `pool_wide` drops its server or provider, and `reset_votes` is for
        a new workaround. Raises `BadInput` for an unknown pitfall.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.draft import Draft
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import edit_pitfall

        draft = Draft(title, description, workaround, severity, tags, source, seen_on, driver, cuda, gpu)
        return edit_pitfall(self._context, key, draft, server, provider, pool_wide, reset_votes)

    @checked
    def remove_pitfall(self, key: str) -> types.PitfallChange | None:
        """Remove a pitfall, by its `key` or title. One that is not on record gives None, and raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import remove_pitfall

        return remove_pitfall(self._context, key)

    @checked
    def pitfall_worked(self, key: str) -> types.PitfallChange:
        """Say that a workaround worked, which ranks it higher and marks it as verified.

        Raises `BadInput` if no pitfall has that `key` or title.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import vote

        return vote(self._context, key, worked=True)

    @checked
    def pitfall_failed(self, key: str) -> types.PitfallChange:
        """Say that a workaround did not work, which ranks it lower.

        Raises `BadInput` if no pitfall has that `key` or title.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.record import vote

        return vote(self._context, key, worked=False)

    @checked
    def import_pitfalls(
        self, path: str | Path, *, format: str | None = None, unverified: bool = False
    ) -> types.ImportResult:
        """Add and update pitfalls from a file: all of them, or none.

        `format` is jsonl, json, yaml or markdown, else by the suffix. `unverified` marks the new ones as not verified
        on this pool. Raises `BadInput` for a fault in the file.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.importing import import_pitfalls

        return import_pitfalls(self._context, Path(path), format, unverified)

    @checked
    def import_starter(self, *, restore: bool = False) -> types.ImportResult:
        """Import the starter set of well-known pitfalls, with `restore` also those that were removed."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.importing import import_starter

        return import_starter(self._context, restore)

    @checked
    def export_pitfalls(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        server: str | None = None,
        provider: str | None = None,
        tags: Sequence[str] = (),
        severity: str | None = None,
    ) -> types.ExportResult:
        """Write the pitfalls to a file that `import_pitfalls` reads.

        The other arguments are those of `pitfalls`. Raises `BadInput` for an unknown `format`.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.exporting import export_pitfalls
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.find import Selection

        return export_pitfalls(self._context, Path(path), format, Selection(server, provider, tags, severity))

    @checked
    def set_note(self, server: str, topic: str, text: str) -> types.NoteChange:
        """Write a server's note on a `topic`, in place of the one before.

        Raises `BadInput` for a `text` that is empty or too long.
        """
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.notes import set_note

        return set_note(self._context, server, topic, text)

    @checked
    def remove_note(self, server: str, topic: str) -> types.NoteChange:
        """Remove a server's note on a `topic`. One that is not there raises nothing."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.notes import set_note

        return set_note(self._context, server, topic, None)

    @checked
    def notes(self, server: str | None = None) -> list[types.NoteView]:
        """List the notes."""
        from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.notes import list_notes

        return list_notes(self._context, server)
