"""Cutting text into words, each with the term under which it is indexed."""

from __future__ import annotations

import re
import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

from Stemmer import Stemmer

_TOKEN = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+(?:(?:[._-]+|::)[^\W_\u3400-\u9fff]+)*\+{0,2}")
_PART = re.compile(r"\d+(?:\.\d+)*|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+\+{0,2}")
_VERSION = re.compile(r"(\d+\.\d+)\.")
_NEGATED = re.compile(
    r"\b(?:(ca|wo)n['\u2019]?t|(can)not|(do|does|did|is|was|are|could|has|have)n['\u2019]?t)\b", re.IGNORECASE
)
_MOST_PARTS = 6
PHRASE = "="
_PHRASE_KEYS = 1 << 16


class Word(NamedTuple):
    term: str
    spelling: str
    # Ids of the glossary's lines that it, or a phrase around it, stands on.
    concepts: tuple[str, ...] = ()
    # A name such as libcuda.so.1 is one word, followed by its parts.
    is_compound: bool = False
    # Ids of the lines of related words that it stands on.
    subjects: tuple[str, ...] = ()
    # The parts of a long name must not outweigh a sentence.
    share: float = 1

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.term, *self.concepts, *self.subjects)


def is_chinese(text: str) -> bool:
    return "\u3400" <= text[0] <= "\u9fff"


def split_words(text: str) -> list[Word]:
    """A run of Chinese characters stays one word here, for the glossary to divide."""
    text = _NEGATED.sub(_spelt_out, unicodedata.normalize("NFKC", text))
    return [word for token in _TOKEN.findall(text) for word in _words_of_token(token)]


def phrase_keys(words: list[Word]) -> set[str]:
    """A key for every three words in a row. They are folded into a fixed number, which bounds the index."""
    terms = [word.term for word in words if not word.is_compound]
    phrases = (" ".join(terms[start : start + 3]) for start in range(len(terms) - 2))
    return {f"{PHRASE}{zlib.crc32(phrase.encode()) % _PHRASE_KEYS}" for phrase in phrases}


def plain_word(spelling: str) -> Word:
    # A stemmer must not be shared between threads, and making one is cheap.
    return Word(Stemmer("english", 0).stemWord(spelling), spelling)


@lru_cache(maxsize=50_000)
def _words_of_token(token: str) -> tuple[Word, ...]:
    if is_chinese(token):
        return (Word(token, token),)
    parts = [part.lower() for part in _PART.findall(token)] or [token.lower()]
    whole = "".join(parts)
    if parts[0].startswith("lib") and len(parts[0]) > 4 and not parts[0].startswith("libra"):
        parts[0] = parts[0][3:]
    if parts == [whole]:
        series = _VERSION.match(whole)
        return (Word(whole, whole, (), True), plain_word(series[1])) if series else (plain_word(whole),)
    parts = parts[:_MOST_PARTS]
    return (
        plain_word(whole)._replace(is_compound=True, share=0.5),
        *(plain_word(part)._replace(share=len(parts) ** -0.4) for part in parts),
    )


def _spelt_out(match: re.Match[str]) -> str:
    verb = match[match.lastindex or 0].lower()
    return {"ca": "can", "wo": "will"}.get(verb, verb) + " not"
