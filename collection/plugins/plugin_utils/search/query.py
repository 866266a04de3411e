"""A query as weighted words, and the entries that are worth comparing with it."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import pairwise

from .glossary import glossary
from .logs import PRINTED, Line, Role, first_error, lines_of
from .rarity import Rarity
from .terms import PHRASE, Word, phrase_keys, plain_word, split_words

# The answer to a program's output stands out more clearly than the answer to a question.
_CANDIDATES_FOR_PRINTED, _CANDIDATES_FOR_PROSE = 10, 16
_POSTINGS_READ = 20_000
_MOST_CORRECTIONS = 12
_NEIGHBOURS = 12


class Passage:
    """A line of the query or a sentence of an entry."""

    def __init__(self, words: list[Word], rarity: Rarity) -> None:
        self.words = words
        self.weights = dict(zip(words, map(rarity.of_word, words), strict=True))
        self.weight = sum(self.weights.values()) or 1
        self.keys = {key for word in self.weights for key in word.keys}
        self.simple = [word for word in words if not word.is_compound]
        self.pairs = {(a.term, b.term): (self.weights[a] + self.weights[b]) / 2 for a, b in pairwise(self.simple)}


class Query:
    def __init__(self, text: str, rarity: Rarity) -> None:
        self._index = rarity.index
        self.rarity = rarity
        self.lines: list[Line] = lines_of(text)
        self.is_log = len(self.lines) > 2
        self.is_printed = self.is_log or any(PRINTED.search(line.text) for line in self.lines)
        self.first_error = first_error(self.lines)
        self._corrections = 0
        self.passages = [Passage(self._words(line), self.rarity) for line in self.lines]
        self.weights = {word: weight for passage in self.passages for word, weight in passage.weights.items()}
        self._around: dict[int, Passage] = {}

    @property
    def is_foreign(self) -> bool:
        """A question in a language that neither the memory nor the glossary has."""
        known = [word for word in self.weights if word.concepts or self._is_known(word)]
        return not self.is_printed and len(known) < len(self.weights) / 2

    def around(self, number: int) -> Passage:
        """A line with its neighbours. Their number is fixed, so that a long log is no likelier to match by chance."""
        if number not in self._around:
            others = (other for other, line in enumerate(self.lines) if line.role != Role.WRAPPER or other == number)
            near = heapq.nsmallest(_NEIGHBOURS + 1, others, key=lambda other: abs(other - number))
            words = [word for other in sorted(near) for word in self.passages[other].weights]
            self._around[number] = Passage(words, self.rarity)
        return self._around[number]

    def candidates(self, allowed: Set[int]) -> list[int]:
        """The entries that share most with one line. Rare terms are read first, and the commonest may go unread."""
        telling = [each for each, line in zip(self.passages, self.lines, strict=True) if line.role != Role.FRAME]
        most = _CANDIDATES_FOR_PRINTED if self.is_printed else _CANDIDATES_FOR_PROSE
        lengths = self._index.lengths
        best: dict[int, float] = defaultdict(float)
        for passage in telling or self.passages:
            keys = passage.keys | phrase_keys(passage.words)
            shared = self._shared(keys, max(300, _POSTINGS_READ // len(self.passages)))
            if len(allowed) < self._index.size:
                shared = {number: shared[number] for number in shared.keys() & allowed}
            least = 0.3 * max(shared.values(), default=0)
            scores = [(score / lengths[number] ** 0.35, number) for number, score in shared.items() if score > least]
            # A long line shares something with many entries, so those that stand out come first.
            for place, (score, number) in enumerate(heapq.nlargest(most, scores)):
                best[number] = max(best[number], score / (1 + place / 8))
        return heapq.nlargest(most, best, key=best.__getitem__)

    def _shared(self, keys: Iterable[str], budget: int) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        postings = {key: self._index.holders(key) for key in keys if key not in glossary().fillers}
        for key in sorted(postings, key=lambda key: (len(postings[key]), key)):
            if budget < len(postings[key]) and scores:
                break
            budget -= len(postings[key])
            weight = self.rarity.of_key(key) * (0.5 if key[0] == PHRASE else 1)
            for number in postings[key]:
                scores[number] += weight
        return scores

    def _words(self, line: Line) -> list[Word]:
        words = split_words(line.text)
        # Only people make typos; in a program's line, a similar name is another name.
        return glossary().explain(words if self.is_printed else list(map(self._corrected, words)))

    def _is_known(self, word: Word) -> bool:
        is_common = word.term in self.rarity.background or word.spelling in glossary().spellings
        return is_common or bool(self._index.holders(word.term))

    def _corrected(self, word: Word) -> Word:
        spelling = word.spelling
        may_be_typo = len(spelling) >= 4 and spelling.isascii() and spelling.isalpha() and not word.is_compound
        if not may_be_typo or self._is_known(word) or self._corrections >= _MOST_CORRECTIONS:
            return word
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        self._corrections += 1
        close = [
            (distance, -len(self._index.holders(plain_word(other).term)), other)
            for known in (self._index.spellings, list(glossary().spellings))
            for other, distance, __ in process.extract(
                spelling, known, scorer=OSA.distance, score_cutoff=1 if len(spelling) < 8 else 2, limit=None
            )
            if other[0] == spelling[0]
        ]
        return plain_word(min(close)[2]) if close else word
