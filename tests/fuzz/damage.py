"""Strategies that damage valid samples. Text that is random from its start never gets past a parser's first check."""

import copy
import re

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

_QUICK = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
fuzzed = settings() if settings.get_current_profile_name() == "long" else _QUICK

PIECES = [
    *"\n\r\t :,.;|=@#/\\-+*&!%?\"'`()[]{}<>~$_0",
    *("", "\r\n", "\n\n", "\n  ", "\n- ", ": ", ", ", "\x00", "\x1b[31m", "\x85", "\xa0", "\u2028", "\ufeff", "\u3000"),
    *("-1", "1.5", "1e999", "nan", "inf", "NaN", "Infinity", "0x1f", "9" * 25, "9" * 5000, "²", "٣", "１", "İ", "ß"),
    *(
        "null",
        "true",
        "N/A",
        "[N/A]",
        "[]",
        "{}",
        "显存",
        "：",
        "👩‍💻",
        "%ff",
        "%00",
        "\\ud800",
        "\\u0000",
        "://",
        "..",
    ),
    *("&a ", "*a", "<<: ", "? ", "!!int ", "!!binary ", "!x ", "---\n", "|\n", "```", "\n## ", "[" * 40, "x" * 300),
]
JUNK = [
    *(None, True, 0, -1, 1.5, 10**30, 10**400, float("nan"), float("inf"), "", "x", "²", "9" * 5000, "\x00", "\ud800"),
    *([], {}, [None], [[]], [1, 2], ["x"], {"x": None}, {"x": []}),
]


@st.composite
def damaged(draw, *samples):
    """One of the texts, with a few of its words replaced, dropped, repeated or moved, or with its end cut off."""
    words = re.findall(r"[0-9]+|[^\W\d]+|.", draw(st.sampled_from(samples)), re.DOTALL)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.sampled_from(range(len(words) + 1)))
        edit = draw(st.sampled_from(["replace"] * 5 + ["insert"] * 3 + ["drop", "copy", "cut"]))
        if edit in ("replace", "insert"):
            words[at : at + (edit == "replace")] = [draw(st.sampled_from(PIECES))]
        elif edit == "copy":
            start = draw(st.sampled_from(range(len(words) + 1)))
            words[at:at] = words[start : start + draw(st.integers(1, 30))]
        else:
            del words[at : None if edit == "cut" else at + draw(st.integers(1, 8))]
    return "".join(words)


@st.composite
def damaged_document(draw, *samples):
    """One of the JSON values, with a few of its parts dropped, replaced by junk or, if they are text, damaged."""
    holder = [copy.deepcopy(draw(st.sampled_from(samples)))]
    for _ in range(draw(st.integers(1, 3))):
        parent, key = draw(st.sampled_from(list(_places(holder))))
        if isinstance(parent[key], str) and draw(st.booleans()):
            parent[key] = draw(damaged(parent[key]))
        elif parent is not holder and draw(st.integers(0, 4)) == 4:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(draw(st.sampled_from(JUNK)))
    return holder[0]


def _places(parent):
    for key in range(len(parent)) if isinstance(parent, list) else parent:
        if isinstance(parent[key], list | dict):
            yield from _places(parent[key])
        yield parent, key
