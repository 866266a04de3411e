"""Letting different words for one thing meet, within English and between English and Chinese."""

from __future__ import annotations

import marshal
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

from .terms import Word, is_chinese, split_words

_HEADINGS = re.compile("# Related words|# Words that carry no meaning")
_LONGEST_CHINESE = 8
_LONGEST_PHRASE = 5
_CONCEPT, _SUBJECT = "#", "@"
# One that every supported Python reads, since they may share a cache.
_MARSHAL_VERSION = 4


class Glossary:
    def __init__(self, text: str) -> None:
        synonyms, related, fillers = map(_rows, _HEADINGS.split(text))
        self._chinese: dict[str, tuple[str, ...]] = {}
        self._phrases: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.spellings: set[str] = set()
        subjects: dict[str, list[str]] = defaultdict(list)
        for wordings in related:
            for wording in wordings:
                subjects[wording].append(_SUBJECT + wordings[0])
                self._add(wording, subjects[wording])
        for wordings in synonyms:
            for wording in wordings:
                self._add(wording, [_CONCEPT + wordings[0], *subjects[wordings[0]]])
        self._phrase_starts = {phrase[0] for phrase in self._phrases if len(phrase) > 1}
        words = split_words(" ".join(chain(*fillers)))
        self.fillers = {word.term for word in words}
        self.spellings.update(word.spelling for word in words)

    def as_bytes(self) -> bytes:
        return marshal.dumps(vars(self), _MARSHAL_VERSION)

    @classmethod
    def from_bytes(cls, content: bytes) -> Glossary:
        parsed = cls.__new__(cls)
        vars(parsed).update(marshal.loads(content))
        return parsed

    def explain(self, words: list[Word]) -> list[Word]:
        """The words with their concepts, and Chinese divided into words."""
        concepts = [self._phrases.get((word.term,), ()) for word in words]
        simple = [place for place, word in enumerate(words) if not word.is_compound]
        for number, place in enumerate(simple):
            if words[place].term in self._phrase_starts:
                for length in range(2, _LONGEST_PHRASE + 1):
                    span = simple[number : number + length]
                    if len(span) == length and (found := self._phrases.get(tuple(words[at].term for at in span))):
                        for at in span:
                            concepts[at] += found
        explained: list[Word] = []
        for word, own in zip(words, concepts, strict=True):
            if is_chinese(word.term):
                explained += self._divided(word.term)
            else:
                explained.append(_with_ids(word, own) if own else word)
        return explained

    def _add(self, wording: str, ids: list[str]) -> None:
        words = split_words(wording)
        if len(words) == 1 and is_chinese(wording):
            self._chinese[wording] = (*self._chinese.get(wording, ()), *ids)
            return
        self.spellings.update(word.spelling for word in words)
        forms = {tuple(word.term for word in words if not word.is_compound)}
        if wording.isascii() and " " not in wording and words:
            forms.add((words[0].term,))
        for form in filter(None, forms):
            self._phrases[form] = (*self._phrases.get(form, ()), *ids)

    def _divided(self, run: str) -> Iterator[Word]:
        """Known words, longest first; pairs of characters stand in for the words between them."""
        unknown, start = "", 0
        while start < len(run):
            pieces = (run[start:end] for end in range(min(len(run), start + _LONGEST_CHINESE), start, -1))
            known = next((piece for piece in pieces if piece in self._chinese or piece in self.fillers), None)
            if known is None:
                unknown += run[start]
            else:
                yield from _pairs(unknown)
                unknown = ""
                if known in self._chinese:
                    # 解析依赖 (solving dependencies) also says 依赖 (dependency).
                    inner = [pair.term for pair in _pairs(known) if pair.term in self._chinese and len(known) > 2]
                    for each in (known, *inner):
                        yield _with_ids(Word(each, each), self._chinese[each])
            start += len(known) if known else 1
        yield from _pairs(unknown)


_loaded: list[Glossary] = []


def glossary() -> Glossary:
    if not _loaded:
        _loaded.append(Glossary(Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8")))
    return _loaded[0]


def adopt_glossary(content: bytes) -> None:
    """Use one that this same code parsed earlier. Parsing takes several times as long as a search."""
    if not _loaded:
        _loaded.append(Glossary.from_bytes(content))


def words_of(text: str) -> list[Word]:
    return glossary().explain(split_words(text))


@lru_cache(maxsize=20_000)
def _with_ids(word: Word, ids: tuple[str, ...]) -> Word:
    concepts, subjects = (
        tuple(dict.fromkeys(each for each in ids if each[0] == mark)) for mark in (_CONCEPT, _SUBJECT)
    )
    return word._replace(concepts=concepts, subjects=subjects)


def _rows(text: str) -> list[list[str]]:
    return [line.split(", ") for line in text.splitlines() if line and not line.startswith("#")]


def _pairs(run: str) -> Iterator[Word]:
    for start in range(max(len(run) - 1, min(len(run), 1))):
        yield Word(run[start : start + 2], run[start : start + 2])
