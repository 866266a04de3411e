"""A role's option as a question in a survey, and the typed answer as the option's value."""

from __future__ import annotations

import math
import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..module_utils.errors import BadInput
from .names import check_name, check_text, did_you_mean

COLLECTION = Path(__file__).parents[2]
LONGEST_ANSWER = 100_000

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_MARKUP = re.compile(r"\b[CVOEM]\(([^)]*)\)")


@dataclass(frozen=True)
class Question:
    option: str
    spec: dict[str, Any]

    @property
    def variable(self) -> str:
        """Not the option's own name: an extra variable outranks all others, so it could not be converted."""
        return f"survey_{self.option}"

    @property
    def type(self) -> str:
        """The spec's, or `words` for a list whose items may hold commas, as requirements do."""
        kind = str(self.spec.get("type", "str"))
        return "words" if kind == "raw" and self.spec.get("default") == [] else kind

    @property
    def choices(self) -> list[str]:
        return ["false", "true"] if self.type == "bool" else list(self.spec.get("choices", []))

    @property
    def default(self) -> str:
        """As it would be typed."""
        value = self.spec.get("default")
        return "" if value in (None, []) else str(value).lower() if isinstance(value, bool) else str(value)

    @property
    def help(self) -> str:
        text = self.spec["description"]
        hint = {"list": " Separate several with commas.", "words": " Separate several with spaces."}
        return _MARKUP.sub(r"\1", text if isinstance(text, str) else " ".join(text)) + hint.get(self.type, "")

    def read(self, answer: str | None) -> Any:
        """A blank gives the role's default."""
        if not answer:
            if self.spec.get("required"):
                raise BadInput(f"{self.option} needs an answer")
            return self.spec.get("default")
        text = check_text(f"answer to {self.option}", answer, LONGEST_ANSWER)
        try:
            return self._convert(text)
        except (KeyError, ValueError):
            wanted = {"int": "a whole number", "float": "a number", "words": "words whose quotes are closed"}
            expected = f"one of {', '.join(self.choices)}" if self.choices else wanted[self.type]
            raise BadInput(f"{self.option} must be {expected}, not {text[:80]!r}") from None

    def _convert(self, text: str) -> Any:
        if self.type == "bool":
            return _FLAGS[text.lower()]
        if self.type == "int":
            return int(text)
        if self.type == "list":
            return [item.strip() for item in re.split(r"[,\n]", text) if item.strip()]
        if self.type == "words":
            return [self._requirement(item) for word in shlex.split(text) if (item := word.strip(","))]
        if (self.choices and text not in self.choices) or (self.type == "float" and not math.isfinite(float(text))):
            raise ValueError(text)
        return float(text) if self.type == "float" else text

    def _requirement(self, word: str) -> str:
        """As a line of a requirements file, it could read the service's own files (`-r`) and variables."""
        if word.lstrip().startswith("-") or "${" in word:
            raise BadInput(
                f"{self.option} takes no options or variables, such as {word[:80]!r}; "
                "put them in a requirements file in the project's repository"
            )
        return word


def question(role: str, option: str, required: bool = False) -> Question:
    options = role_spec(role)["options"]
    if option not in options:
        raise BadInput(f"the role {role} has no option {option}{did_you_mean(option, options)}")
    if options[option].get("type") == "dict":
        raise BadInput(f"{option} is a mapping, which a survey cannot ask for")
    return Question(option, options[option] | ({"required": True} if required else {}))


@cache
def role_spec(role: str, entry_point: str = "main") -> dict[str, Any]:
    path = COLLECTION / "roles" / check_name("role", role) / "meta" / "argument_specs.yml"
    if not path.exists():
        raise BadInput(f"gpupool.core has no role {role}")
    return dict(yaml.safe_load(path.read_text(encoding="utf-8"))["argument_specs"][entry_point])


def in_project(option: str, answer: str, project: Path) -> str:
    """Whoever may launch a template must not get the service's own files, such as its keys, sent to a server."""
    path = (project / answer).resolve()
    if not path.is_relative_to(project.resolve()):
        raise BadInput(f"{option} must be a path inside the project's repository, not {answer[:80]!r}")
    return str(path)


def source_in_project(option: str, answer: str, project: Path) -> str:
    """An address, or the name of something in the pool, stays as it is."""
    is_address = re.match(r"[a-z][a-z0-9+]*://", answer) and not answer.startswith("file:")
    if is_address or (re.fullmatch(r"\w[\w.-]{0,63}", answer) and not (project / answer).exists()):
        return answer
    return in_project(option, answer.removeprefix("file://"), project)
