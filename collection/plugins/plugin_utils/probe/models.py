"""GPU models as people write them, against the names that drivers print."""

from __future__ import annotations

import re
from itertools import takewhile

_BRANDS = {"nvidia", "geforce", "tesla", "quadro", "grid", "simulated", "amd", "radeon", "instinct"}
_VARIANTS = {"ti", "super", "d", "ada", "sff", "laptop", "xt", "xtx", "gre"}


def model_matches(wanted: str, name: str | None, maker: str = "nvidia") -> bool:
    """Each wanted word must be a whole word of the name, or neighbouring ones run together ("rtx4090")."""
    words, wanted_words = _words(name or ""), _words(wanted)
    if not words or not wanted_words:
        return False
    # Drivers often leave the maker out of the name.
    model = [word for word in wanted_words if word != maker]
    card, profile = _split_slice(words)
    # Whoever asks for an A100 does not mean a seventh of one.
    if profile and model and (_runs(profile) - _runs(card) - set(profile[2:])).isdisjoint(model):
        return False
    return _runs(words).issuperset(model)


def model_slug(name: str | None) -> str:
    """The model without maker, board or memory size, fit for a group name: "a100", "rtx_4090", "a100_mig_1g_10gb"."""
    # rocm-smi gives the chip first, as in "Arcturus GL-XL [Instinct MI100]".
    sold_as = re.search(r"\[(.+)\]", name or "")
    card, profile = _split_slice(_words(sold_as[1] if sold_as else name or ""))
    words = [word for word in card if word not in _BRANDS]
    for position, word in enumerate(words, 1):
        if not word.isalpha() and words[0] != "apple":
            return "_".join([*words[:position], *takewhile(_VARIANTS.__contains__, words[position:]), *profile])
    return "_".join(words + profile) or "unknown"


def _split_slice(words: list[str]) -> tuple[list[str], list[str]]:
    at = words.index("mig") if "mig" in words else len(words)
    return words[:at], words[at:]


def _runs(words: list[str]) -> set[str]:
    return {"".join(words[start : start + length]) for start in range(len(words)) for length in range(1, 7)}


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[0-9]) ?(?:gib|gb)\b", "gb", name.lower()))
