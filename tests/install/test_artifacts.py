"""The contents of the wheel, the Galaxy tarball and the sdist."""

import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import yaml

from scripts.write_sanity_ignores import CONTROLLER_PYTHONS

ROOT = Path(__file__).parents[2]


def files_under(folder, prefix=""):
    return {prefix + str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def collection_files(source):
    files = files_under(source / "collection") | files_under(source / "playbooks", "playbooks/")
    assert {"playbooks/experiment.yml", "roles/job/tasks/main.yml", "README.md", "requirements.txt"} <= files
    return files


def text_in(tarball, name):
    with tarfile.open(tarball) as archive:
        return archive.extractfile(name).read().decode()


def test_the_wheel_holds_the_collection_and_the_package_and_nothing_else(wheel, source):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    collection = {f"ansible_collections/gpupool/core/{name}" for name in collection_files(source)}
    package = files_under(source / "plugins/gpupool", "gpupool/")
    assert {name for name in names if ".dist-info/" not in name} == collection | package
    assert {"gpupool/demo/nvidia_smi.awk", "gpupool/demo/project/train.py", "gpupool/py.typed"} <= names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_the_tarball_holds_the_collection_as_real_files(tarball, source):
    with tarfile.open(tarball) as archive:
        members = [member for member in archive if not member.isdir()]
    assert all(member.isfile() for member in members)
    expected = collection_files(source) - {"galaxy.yml"} | {"LICENSE", "MANIFEST.json", "FILES.json"}
    expected |= {f"roles/{role.name}/README.md" for role in (source / "collection/roles").iterdir()}
    expected |= {f"tests/sanity/ignore-{core}.txt" for core in CONTROLLER_PYTHONS}
    assert {member.name for member in members} == expected


def test_a_roles_readme_has_each_of_its_variables(tarball, source):
    spec = yaml.safe_load((source / "collection/roles/claim/meta/argument_specs.yml").read_text())
    rows = [line.split(" | ") for line in text_in(tarball, "roles/claim/README.md").splitlines() if "| `" in line]
    table = {name.strip("|` "): cells for name, *cells in rows}
    assert list(table) == list(spec["argument_specs"]["main"]["options"])
    assert table["claim_task"][:2] == ["str", "required"]
    assert table["claim_tags"][:2] == ["list of str", "`[]`"]
    assert "`90m`" in table["claim_duration"][2]


def test_each_sanity_ignore_says_why_and_none_excuses_an_import_on_a_host(tarball):
    lines = text_in(tarball, "tests/sanity/ignore-2.19.txt").splitlines()
    assert lines
    assert [line for line in lines if not line.partition(" # ")[2]] == []
    assert [line for line in lines if line.startswith("plugins/module") and " import-" in line] == []


def test_ansible_builder_finds_the_requirements(user, tarball):
    # Unforced, the checkout on sys.path would count as installed.
    user.execute("ansible-galaxy", "collection", "install", "--offline", "--force", tarball)
    found = yaml.safe_load(user.execute("ansible-builder", "introspect", user.home / ".ansible/collections").stdout)
    assert {line.split(">=")[0] for line in found["python"]} >= {"pydantic", "tinydb"}
    assert {line.split()[0] for line in found["system"]} == {"openssh-client", "openssh-clients", "rsync"}


def test_the_sdist_holds_the_source_alone(tmp_path, source):
    subprocess.run([sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    packed = set().union(*(files_under(source / part, f"{part}/") for part in ("collection", "playbooks", "plugins")))
    assert names == packed | {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
