"""Writes docs/reference.md from the code."""

from __future__ import annotations

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer
import yaml

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils.errors import BY_KIND
from gpupool.cli.help import HEADINGS
from gpupool.cli.help_layout import choices_of, spell_argument
from gpupool.cli.main import INTERRUPTED, OWN_FAILURE
from gpupool.cli.tree import app_for
from gpupool.mcp.tools import TOOLS

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"

_INTRODUCTION = """# Reference

`make reference` writes this page from the code. `gpupool COMMAND --help` adds examples, `ansible-doc gpupool.core.NAME`
a module's options, and `help(gpupool.Pool)` the methods' types.

[Commands](#commands) · [Environment variables](#environment-variables) · [Exit codes](#exit-codes) ·
[Ansible](#ansible) · [MCP tools](#mcp-tools) · [Python](#python)"""

# Where each is set, and what it means. A variable that the code names and this table does not is an error.
_VARIABLES = {
    "GPUPOOL_MEMORY": ("Controller", "The [memory](memory.md): a folder or `ssh://user@host:port/path`"),
    "GPUPOOL_AGENT": ("Controller", "Who acts; `user@host` by default"),
    "GPUPOOL_TIMEOUT": ("Controller", "Seconds for a host to answer"),
    "GPUPOOL_BACKUPS": ("Controller", "Its folder for [backups](backups.md)"),
    "GPUPOOL_SEMANTIC": ("Controller", "Also [search](search.md) by meaning"),
    "GPUPOOL_SEMANTIC_MODEL": ("Controller", "The model for that: a folder, or a name on the Hugging Face hub"),
    "GPUPOOL_FETCH_SPLIT": ("Controller", "The size from which a [download](fetch.md) is split over routes"),
    "NO_COLOR": ("Controller", "No colour, unless it is empty"),
    "GPUPOOL_SERVICE": ("Console", "The name of the service that runs the playbook: [AWX](awx.md) or Semaphore"),
    "GPUPOOL_LOGIN": ("Console", "The agent whose logins to the servers it uses"),
    "GPUPOOL_VOLUME": ("Console", "A lasting folder, for backups and waiting jobs"),
    "GPUPOOL_MEMORY_KEY": ("Console", "The file with its private key for an `ssh://` memory"),
    "GPUPOOL_MEMORY_HOST_KEYS": ("Console", "The host keys of that memory"),
    "GPUPOOL_CPU_ONLY": ("Host", "`1` uses a host [without a working GPU](hardware.md) for its CPUs"),
    "GPUPOOL_PROXY_FILES": ("Host", "The files that name its download proxies, separated by colons"),
    "GPUPOOL_RUN": ("Job", "Its request id"),
    "GPUPOOL_WORKSPACE": ("Job", "Its [workspace](runs.md#the-workspace)"),
    "GPUPOOL_OUTPUT": ("Job", "The folder for its results, which is backed up"),
    "GPUPOOL_LOGS": ("Job", "The folder for its logs, which is backed up"),
    "GPUPOOL_DATASETS": ("Job", "The folder with a link for each `--dataset`"),
    "GPUPOOL_MODELS": ("Job", "The folder with a link for each `--model`"),
    "GPUPOOL_SHARE_MIB": ("Job", "The size of its share of a card"),
    "GPUPOOL_SLICES": ("Job", "Its MIG slices"),
}
# Between gpupool's own processes.
_INTERNAL_VARIABLES = {"GPUPOOL_SECRET_", "GPUPOOL_SSH", "GPUPOOL_SSH_PASSWORD"}
# An option that this many commands describe alike is described once.
_SHARED_FROM = 3


def page() -> str:
    parts = [_INTRODUCTION, *_commands(), *_variables(), *_exit_codes(), *_ansible(), *_tools(), *_methods()]
    return "\n\n".join(parts) + "\n"


def _commands() -> Iterator[str]:
    root: Any = typer.main.get_command(app_for(None))
    everything = dict(_leaves("", root))
    uses = Counter((_flag(each), each.help) for command in everything.values() for each in _options(command))
    shared = {flag: text for (flag, text), count in reversed(uses.most_common()) if count >= _SHARED_FROM}
    common = {flag for flag, text in shared.items() if uses[flag, text] > 0.9 * len(everything)}

    def row(path: str, command: Any) -> list[str]:
        own = [each for each in _options(command) if shared.get(_flag(each)) != each.help]
        named = [_flag(each) for each in _options(command) if each not in own and _flag(each) not in common]
        described = [f"{_flag(each)} {'Required. ' * each.required}{each.help}" for each in own]
        arguments = [spell_argument(each) for each in command.params if each.param_type_name == "argument"]
        usage = " ".join([path, *arguments])
        return [f"`{usage}`", _summary(command.help), "<br>".join(filter(None, [*described, " ".join(named)]))]

    yield "## Commands"
    yield (
        f"Nearly all take {', '.join(sorted(common))}. Those, and the options that are only named in a row, are under "
        "[shared options](#shared-options)."
    )
    for heading, names in HEADINGS.items():
        yield f"### {heading}"
        chosen = (leaf for name in names.split() for leaf in _leaves(name, root.commands[name]))
        yield _table(["Command", "Does", "Options"], (row(*leaf) for leaf in chosen))
    yield "### Shared options"
    yield _table(["Option", "Meaning"], sorted(shared.items()))


def _leaves(path: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from _leaves(f"{path} {name}".strip(), child)


def _options(command: Any) -> list[Any]:
    return [each for each in command.params if each.param_type_name == "option" and not each.hidden]


def _flag(option: Any) -> str:
    names = " / ".join(filter(None, [", ".join(option.opts), ", ".join(option.secondary_opts)]))
    return f"`{names}`" if option.is_flag else f"`{names} {'|'.join(choices_of(option)) or '…'}`"


def _variables() -> Iterator[str]:
    sources = [*(ROOT / "plugins").rglob("*.py"), *(ROOT / "collection" / "plugins").rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"\bGPUPOOL_[A-Z_]+", path.read_text("utf-8"))}
    if missing := named - _VARIABLES.keys() - _INTERNAL_VARIABLES:
        raise SystemExit(f"describe {', '.join(sorted(missing))} in {__file__}")
    yield "## Environment variables"
    yield "You set the controller's and the hosts'. gpupool sets a job's, and an exported project a console's."
    yield _table(["Variable", "Of", "Meaning"], ([f"`{name}`", *rest] for name, rest in _VARIABLES.items()))


def _exit_codes() -> Iterator[str]:
    errors = sorted(BY_KIND.values(), key=lambda error: error.exit_code)
    yield "## Exit codes"
    yield _table(
        ["Code", "`error_kind`", "Meaning"],
        [
            ["0", "", "Done."],
            *([str(each.exit_code), f"`{each.kind}`", _summary(each.__doc__ or "Bad input.")] for each in errors),
            [str(OWN_FAILURE), "", "A failure of its own, in a command that otherwise exits with a job's code."],
            [str(INTERRUPTED), "", "Interrupted."],
        ],
    )


def _ansible() -> Iterator[str]:
    plugins = ROOT / "collection" / "plugins"
    yield "## Ansible"
    yield "Each name is in `gpupool.core`."
    yield "### Modules"
    yield _table(["Module", "Does"], map(_plugin, sorted(plugins.glob("modules/[!_]*.py"))))
    yield "### Other plugins"
    others = (
        path for kind in ("inventory", "lookup", "filter", "callback") for path in plugins.glob(f"{kind}/[!_]*.py")
    )
    yield _table(["Kind", "Plugin", "Does"], sorted([path.parent.name, *_plugin(path)] for path in others))
    yield "### Roles"
    specs = sorted(ROOT.glob("collection/roles/*/meta/argument_specs.yml"))
    roles = ([f"`{path.parts[-3]}`", _yaml(path)["argument_specs"]["main"]["short_description"]] for path in specs)
    yield _table(["Role", "Does"], roles)
    yield "### Playbooks"
    playbooks = sorted(ROOT.glob("playbooks/*.yml"))
    yield _table(["Playbook", "Does"], ([f"`{path.stem}`", _yaml(path)[-1]["name"]] for path in playbooks))


def _plugin(path: Path) -> list[str]:
    assignments = (each for each in ast.parse(path.read_text("utf-8")).body if isinstance(each, ast.Assign))
    (text,) = (ast.literal_eval(each.value) for each in assignments if ast.unparse(each.targets[0]) == "DOCUMENTATION")
    return [f"`{path.stem}`", yaml.safe_load(text)["short_description"]]


def _yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_text("utf-8"))


def _tools() -> Iterator[str]:
    def row(tool: Any) -> list[str]:
        schema = tool.input_schema()
        inputs = (f"**{name}**" if name in schema.get("required", ()) else name for name in schema["properties"])
        hint = "read-only" if tool.read_only else "destructive" if tool.destructive else ""
        return [f"`{tool.name}`", _summary(tool.description), ", ".join(inputs), hint]

    yield "## MCP tools"
    yield "Of [`gpupool mcp`](mcp.md). Required inputs are in bold."
    yield _table(["Tool", "Does", "Inputs", "Hint"], map(row, TOOLS.values()))


def _methods() -> Iterator[str]:
    def row(name: str, method: Any) -> list[str]:
        parameters = list(inspect.signature(method).parameters.values())[1:]
        required = [each.name for each in parameters if each.default is each.empty and each.kind != each.VAR_KEYWORD]
        call = ", ".join([*required, *["…"] * (len(required) < len(parameters))])
        returned = inspect.signature(method).return_annotation.replace("types.", "")
        return [f"`{name}({call})`", f"`{returned}`", _summary(inspect.getdoc(method))]

    methods = inspect.getmembers(gpupool.Pool, inspect.isfunction)
    yield "## Python"
    yield "The methods of [`gpupool.Pool`](python.md), with their required arguments."
    yield _table(["Method", "Returns", "Does"], (row(*each) for each in methods if not each[0].startswith("_")))


def _summary(text: str | None) -> str:
    return " ".join((text or "").strip().partition("\n\n")[0].split())


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
