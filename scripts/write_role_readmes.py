"""Gives each role the README that Galaxy demands, from its argument spec: `write_role_readmes.py COLLECTION`."""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

import yaml


def markdown(description: str | list[str]) -> str:
    """One line, with Ansible's markup, such as V(90m), as code."""
    text = " ".join([description] if isinstance(description, str) else description)
    return " ".join(re.sub(r"\b(?:RV|[CEMOV])\(((?:\\.|[^)])*)\)", r"`\1`", text).split())


def row(name: str, option: dict[str, Any]) -> str:
    kind = f"list of {option['elements']}" if "elements" in option else option.get("type", "str")
    default = f"`{json.dumps(option['default'])}`" if "default" in option else ""
    meaning = markdown(option["description"])
    if choices := option.get("choices"):
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    cells = (f"`{name}`", kind, "required" if option.get("required") else default, meaning)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def readme(role: Path) -> str:
    spec = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"]
    name = f"gpupool.core.{role.name}"
    rows = [row(variable, option) for variable, option in spec.get("options", {}).items()]
    paragraphs = [
        f"# {name}",
        markdown(spec["short_description"]) + ".",
        markdown(spec.get("description", "")),
        "\n".join(["| Variable | Type | Default | Meaning |", "|---|---|---|---|", *rows]) if rows else "",
        f"See also `ansible-doc -t role {name}`.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    for folder in Path(sys.argv[1], "roles").iterdir():
        (folder / "README.md").write_text(readme(folder))
