"""What is declared is what is imported."""

import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.check_imports import COLLECTION, imports_of

ROOT = Path(__file__).parents[2]
# The demo's project runs in an environment of its own.
DEMO_PROJECT = ROOT / "plugins/gpupool/demo/project"
SEMANTIC = ROOT / "collection/plugins/plugin_utils/search/semantic"
MCP = ROOT / "plugins/gpupool/mcp"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def by_name(lines):
    return {canonicalize_name(Requirement(line).name): line for line in lines}


def declared_for_the_wheel():
    return by_name(PROJECT["dependencies"])


def distributions_imported_by(folder, package):
    tops = {
        name.partition(".")[0]
        for path in folder.rglob("*.py")
        if ({DEMO_PROJECT, SEMANTIC, MCP} - {folder}).isdisjoint(path.parents)
        for _, name in imports_of(path, ".".join([package, *path.parent.relative_to(folder).parts]))
    }
    providers = packages_distributions()
    foreign = tops - sys.stdlib_module_names - {"gpupool", "ansible_collections"}
    return {canonicalize_name(providers[top][0]) for top in foreign}


def test_the_wheel_declares_what_it_imports():
    imported = distributions_imported_by(ROOT / "collection", COLLECTION)
    imported |= distributions_imported_by(ROOT / "plugins/gpupool", "gpupool")
    assert set(declared_for_the_wheel()) == imported


@pytest.mark.parametrize(
    ("extra", "folder", "package"),
    [("semantic", SEMANTIC, f"{COLLECTION}.plugins.plugin_utils.search.semantic"), ("mcp", MCP, "gpupool.mcp")],
    ids=["semantic", "mcp"],
)
def test_an_extra_declares_what_only_its_folder_imports(extra, folder, package):
    imported = distributions_imported_by(folder, package)
    assert set(by_name(PROJECT["optional-dependencies"][extra])) == imported - set(declared_for_the_wheel())


def test_the_collection_declares_what_it_imports_at_the_wheels_versions():
    lines = (ROOT / "collection/requirements.txt").read_text().splitlines()
    declared = by_name(line for line in lines if not line.startswith("#"))
    assert set(declared) == distributions_imported_by(ROOT / "collection", COLLECTION) - {"ansible-core"}
    assert declared.items() <= declared_for_the_wheel().items()
