from pathlib import Path

import pytest

from .documents import PREFIX, documents
from .returns import faults
from .scenes import EVERY_SCENE

COLLECTION = Path(__file__).parents[2] / "collection"


def test_ansible_doc_lists_every_plugin_and_role():
    folders = {kind: kind for kind in ("lookup", "filter", "callback", "inventory")} | {"module": "modules"}
    plugins = {f"{kind}/{path.stem}" for kind in folders for path in COLLECTION.glob(f"plugins/{folders[kind]}/*.py")}
    assert set(documents()) == plugins | {f"role/{path.name}" for path in COLLECTION.glob("roles/*")}


def test_every_example_is_in_a_scene():
    assert sorted(EVERY_SCENE) == sorted(documents()), "list each once in tests/examples/scenes.py"


def test_every_document_is_complete():
    gaps = [f"{name}: {gap}" for name, document in documents().items() for gap in gaps_of(name, document)]
    assert not gaps, "\n".join(gaps)


def gaps_of(name, document):
    kind, short_name = name.split("/")
    for part in document.parts:
        yield from (f"no {key}" for key in ("short_description", "description") if not part.get(key))
        yield from gaps_in(part.get("options", {}))
    if PREFIX + short_name not in document.examples:
        yield "no example that uses it"
    if kind in ("module", "lookup", "filter") and not document.returns:
        yield "no RETURN"
    yield from gaps_in(document.returns)
    if kind == "module":
        yield from (f"{key} has no `returned`" for key, entry in document.returns.items() if "returned" not in entry)


def gaps_in(entries):
    for name, entry in entries.items():
        # Ansible's own inventory_cache fragment leaves out that option's type.
        wanted = ["description"] if name == "cache_prefix" else ["description", "type"]
        wanted += ["elements"] if entry.get("type") == "list" else []
        yield from (f"{name} has no {key}" for key in wanted if not entry.get(key))
        for inner in ("options", "suboptions", "contains"):
            yield from gaps_in(entry.get(inner, {}))


@pytest.mark.parametrize(
    ("returned", "fault"),
    [
        ({"rows": [], "more": 1}, "more is not documented"),
        ({"changed": True}, "rows is missing after a success"),
        ({"rows": [{"size": True}]}, "rows[].size is a bool, and documented as int"),
        ({"rows": [{"size": None}, {}]}, "rows[].size is missing"),
    ],
)
def test_a_result_that_differs_from_its_documentation_is_caught(returned, fault):
    rows = {"type": "list", "elements": "dict", "returned": "success", "contains": {"size": {"type": "int"}}}
    assert list(faults({"rows": rows}, returned)) == [fault]
