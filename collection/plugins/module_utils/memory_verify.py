"""Checking the audit log against its chain, beside the folder, so that no copy stands in for the log."""

from __future__ import annotations

import io
import os
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, Iterator, Tuple

from . import memory_chain, memory_folder, memory_journal
from .errors import BadInput

# The line of the file, the kind of fault, and a sentence.
Problem = Tuple[int, str, str]
_MOST_PROBLEMS = 100


def verify(folder: str, noted: list[Any] | None = None) -> dict[str, Any]:
    """`noted` is the number and hash of an earlier head. Writers wait only while the log is opened."""
    folder = os.path.expanduser(folder)
    with memory_folder.explained(folder), ExitStack() as stack:
        if not memory_folder.exists(folder):
            raise BadInput(f"there is no memory in {folder}")
        file: BinaryIO = io.BytesIO()
        with memory_journal.locked(folder):
            for document in memory_folder.DOCUMENTS:
                name = memory_folder.copies(document)[0]
                with suppress(ValueError):  # Damage is passed over, but a newer format is refused.
                    memory_folder.parse(memory_folder.read_file(folder, name)[1], name, ValueError)
            ends = memory_folder.document_ends(folder)
            with suppress(FileNotFoundError):
                file = stack.enter_context(open(os.path.join(folder, memory_folder.AUDIT_LOG), "rb"))
            size = file.seek(0, os.SEEK_END)
        log = _Log(file, size, ends)
    heads = memory_chain.anchors(ends)
    problems = [*log.faults, *log.against(heads), *(log.against_noted(memory_chain.Head(*noted)) if noted else [])]
    problems.sort(key=lambda problem: problem[0])
    return {
        "head": str(heads[-1]) if heads else None,
        "lines": log.lines,
        "not_covered": log.earlier_lines,
        "later_not_covered": log.older_writers_lines,
        "problem_count": len(problems),
        "problems": [dict(zip(("line", "kind", "message"), each)) for each in problems[:_MOST_PROBLEMS]],
    }


class _Log:
    def __init__(self, file: BinaryIO, size: int, documents: list[bytes]) -> None:
        self.lines = self.earlier_lines = self.earlier_bytes = self.last_restore = self.older_writers_lines = 0
        self.faults: list[Problem] = []
        # By the number in the chain: each line that bears it, and where.
        self.entries: dict[int, list[tuple[int, memory_chain.Link]]] = {}
        self._operations: set[str] = set()
        # The lines without a hash since the last one that has one, with their operations.
        self._unchained: list[tuple[int, str]] = []
        line = b""
        file.seek(0)
        for line in iter(lambda: file.readline(size - file.tell()), b""):
            self.lines += 1
            link = memory_chain.link_of(line)
            if link:
                if self._unchained:
                    self._settle(f'"{memory_chain.AFTER}": "{self._unchained[-1][1]}"'.encode() in line)
                self._operations.add(memory_chain.operation_of(line))
                self.entries.setdefault(link.number, []).append((self.lines, link))
                if b'"action": "memory.restore"' in line:
                    self.last_restore = self.lines
            elif not self.entries:
                self.earlier_lines += 1
                self.earlier_bytes += len(line)
            elif not line.rstrip().endswith(b"}") and line.strip():
                self.faults.append((self.lines, "edited", "it is cut short or damaged"))
            else:
                self._unchained.append((self.lines, memory_chain.operation_of(line)))
        self._settle(bool(memory_chain.unchained_commit(line, documents)))

    def _settle(self, committed: bool) -> None:
        """A teammate who has not upgraded yet commits lines without a hash, and that is no fault."""
        for line, operation in self._unchained:
            if committed and operation and operation not in self._operations:
                self.older_writers_lines += 1
            else:
                self.faults.append((line, "inserted", "it is not part of the chain: it was inserted, or lost its hash"))
        self._unchained = []

    def against(self, heads: list[memory_chain.Head]) -> Iterator[Problem]:
        if not heads:
            if self.entries:
                yield self.lines, "head", "the documents hold no head, so lines may be missing after this one"
            newest = max(self.entries, default=0)
        else:
            newest = heads[-1].number
        # Backwards, since each entry vouches for the one before it.
        vouched = dict(heads)
        kept: dict[int, int] = {}
        for number in sorted(self.entries, reverse=True):
            wanted, bearers = vouched.get(number), self.entries[number]
            line, link = max(bearers, key=lambda each: (each[1].sound, each[1].digest == wanted))
            for other, __ in bearers:
                if other != line:
                    yield other, "inserted", f"it bears the number of entry {number}, which is on line {line}"
            if number > newest:
                yield line, "inserted", f"entry {number} is past the head, which is entry {newest}"
                continue
            kept[number] = line
            if not link.sound:
                yield line, "edited", f"entry {number} does not match its hash"
                continue
            if wanted not in (None, link.digest):
                yield line, "edited", f"entry {number} has another hash than the chain holds for it"
            if vouched.setdefault(number - 1, link.previous) != link.previous:
                yield line, "edited", f"entry {number} does not follow from the head that a document holds"
        if vouched.get(0) not in (None, memory_chain.origin(self.earlier_bytes).digest):
            then = int(vouched[0], 16)
            kind = "inserted" if self.earlier_bytes > then else "missing"
            yield 1, kind, f"the log had {then} bytes before the chain's start, and now has {self.earlier_bytes}"
        yield from self._gaps(kept, newest)
        in_file = sorted(kept, key=kept.__getitem__)
        for before, number in zip(in_file, in_file[1:]):
            if number < before:
                yield kept[number], "reordered", f"entry {number} comes after entry {before}"

    def against_noted(self, noted: memory_chain.Head) -> Iterator[Problem]:
        bearers = self.entries.get(noted.number, [])
        if all(link.digest != noted.digest for __, link in bearers):
            cause = f"was rewritten at or before entry {noted.number}" if bearers else f"has no entry {noted.number}"
            restore = f"; line {self.last_restore} says that a snapshot was restored" if self.last_restore else ""
            line = bearers[0][0] if bearers else self.lines + 1
            yield line, "head", f"the noted head is not in this log, which {cause} or is another memory's{restore}"

    def _gaps(self, kept: dict[int, int], newest: int) -> Iterator[Problem]:
        numbers = [0, *sorted(kept), newest + 1]
        for before, after in zip(numbers, numbers[1:]):
            if after - before > 1:
                which = f"entry {after - 1} is" if after - before == 2 else f"entries {before + 1} to {after - 1} are"
                where = "before this line" if after in kept else "from the end of the log"
                yield kept.get(after, self.lines + 1), "missing", f"{which} missing {where}"
