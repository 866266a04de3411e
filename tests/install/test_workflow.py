"""The GitHub workflow keeps in step with the Makefile."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
MAKEFILE = (ROOT / "Makefile").read_text()
JOB = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]["test"]
MATRIX = JOB["strategy"]["matrix"]


def test_it_makes_every_part_of_make_test():
    parts = re.search(r"^test:(.*)##", MAKEFILE, re.MULTILINE)[1].split()
    # Each target that needs the packages asks for them itself.
    assert MATRIX["target"] == [part for part in parts if part != "system-packages"]
    assert JOB["steps"][-1]["run"].startswith("make ${{ matrix.target }} ")


def test_it_has_the_python_that_the_newest_ansible_needs():
    version = re.search(r"^NEWEST_PYTHON_VERSION := (.*)", MAKEFILE, re.MULTILINE)[1]
    assert {"target": "test-newest", "python": version} in MATRIX["include"]
