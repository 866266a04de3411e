"""gpupool installed outside the checkout, on sshd hosts with simulated GPUs. Packages come from the real index."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from operator import mul
from pathlib import Path

import pytest

from tests.user import PROGRAMS

TRAIN = ("run", "--name", "digits", "--src", "digits", "--requirements", "digits/requirements.txt")
FAIL_ON_OUR_DEPRECATIONS = (
    "import warnings; "
    "warnings.filterwarnings('error', category=DeprecationWarning, module='(ansible_collections.)?gpupool')\n"
)
# ansible-test cannot, having none of the requirements. Semantic search is an extra.
IMPORT_EVERY_PLUGIN = """
import importlib, pathlib, sys
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader()
root = pathlib.Path(sys.argv[1])
paths = [path for path in root.glob("*/gpupool/core/plugins/**/[!_]*.py") if path.parent.name != "semantic"]
assert paths
for path in paths:
    importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
"""
SAVE_THE_GPU = """
import os, tomli_w
with open(os.environ["GPUPOOL_OUTPUT"] + "/gpu.toml", "wb") as saved:
    tomli_w.dump({"gpu": os.environ["CUDA_VISIBLE_DEVICES"]}, saved)
"""


def install(user, installer, *arguments):
    """Makes a fresh environment with this one's ansible-core, and puts it on the user's PATH in place of this one."""
    venv = user.home / "venv"
    python = venv / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    command = {
        "pip": [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"],
        "uv": [PROGRAMS / "uv", "pip", "install", "--python", python],
    }[installer]
    subprocess.run(
        [*command, "--quiet", f"ansible-core=={version('ansible-core')}", *arguments], cwd=user.home, check=True
    )
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "deprecations.pth").write_text(FAIL_ON_OUR_DEPRECATIONS)
    others = [folder for folder in user.env["PATH"].split(os.pathsep) if not Path(folder, "gpupool").exists()]
    user.env["PATH"] = os.pathsep.join([str(python.parent), *others])
    # Nothing was compiled on installing, so the first command has to be able to keep its bytecode.
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        user.env.pop(name, None)
    return venv


def assert_the_collection_comes_from(folder, user):
    (root,) = json.loads(user.execute("ansible-galaxy", "collection", "list", "gpupool.core", "--format=json").stdout)
    assert Path(root).is_relative_to(folder)


@pytest.fixture
def git_url(source, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository")
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    isolated = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "The working tree"]):
        subprocess.run(["git", *words], cwd=repository, env=isolated, check=True)
    return f"git+{repository.as_uri()}"


def train_on_a_new_pool(lab, user, source):
    hosts = {name: lab.host(name) for name in ("one", "two", "three")}
    for host in hosts.values():
        user.enrol(host)
    shutil.copytree(source / "examples/digits", user.home / "digits")
    run = user.json(*TRAIN, "--", "python", "train.py")
    assert any(package.startswith("scikit-learn==") for package in run["installed"])
    assert Path(run["workspace"]).is_relative_to(hosts[run["server"]].home)
    assert_finished(run, user)
    return run


def assert_finished(run, user):
    assert run["exit_code"] == 0
    output = Path(run["backup"]["location"], "output")
    assert output.is_relative_to(user.home)
    assert accuracy_of(output) > 0.93
    servers = user.json("status")["servers"]
    assert [(server["claims"], server["runs"], server["free_gpus"]) for server in servers] == [([], [], 2)] * 3


def accuracy_of(output):
    """Worked out here from the weights that came back, and not taken from the job."""
    model, held_out = (json.loads((output / name).read_text()) for name in ("model.json", "held_out.json"))

    def predict(image):
        return max(range(10), key=lambda digit: sum(map(mul, model["weights"][digit], image)) + model["biases"][digit])

    right = [predict(image) == label for image, label in zip(held_out["images"], held_out["labels"], strict=True)]
    assert len(right) == 450
    return sum(right) / len(right)


@pytest.mark.main_job
def test_from_the_wheel(lab, user, source, wheel):
    assert_the_collection_comes_from(install(user, "uv", wheel), user)
    first = train_on_a_new_pool(lab, user, source)

    second = user.json(*TRAIN, "--", "python", "train.py")
    assert (second["server"], second["installed"]) == (first["server"], [])
    assert second["workspace"] != first["workspace"]
    assert_finished(second, user)

    demo = user.json("demo")
    assert [(run["exit_code"], run["installed"]) for run in demo["runs"]] == [(1, ["tinyfit==1.0"]), (0, [])]
    assert demo["simulated_gpus"]
    assert demo["servers"][0]["claims"] == []


def test_from_a_git_url(lab, user, source, git_url):
    assert_the_collection_comes_from(install(user, "pip", git_url), user)
    first = train_on_a_new_pool(lab, user, source)

    variables = {
        "experiment_name": "digits",
        "experiment_request_id": "second",
        "experiment_src": "digits",
        "experiment_requirements": ["digits/requirements.txt"],
        "experiment_command": "python train.py",
    }
    user.execute("ansible-playbook", "-i", user.inventory(), "gpupool.core.experiment", "-e", json.dumps(variables))
    second = user.json("run", "--request-id", "second")
    assert (second["server"], second["installed"]) == (first["server"], [])
    assert_finished(second, user)


@pytest.mark.main_job
def test_the_galaxy_tarball_works_without_the_package(lab, user, tarball):
    venv = install(user, "uv")
    user.execute("ansible-galaxy", "collection", "install", "--offline", tarball)
    assert_the_collection_comes_from(user.home / ".ansible", user)
    collections = user.home / ".ansible/collections"
    requirements = collections / "ansible_collections/gpupool/core/requirements.txt"
    subprocess.run([PROGRAMS / "uv", "pip", "install", "--quiet", "--python", venv, "-r", requirements], check=True)
    assert not list(venv.rglob("gpupool"))
    assert shutil.which("gpupool", path=user.env["PATH"]) is None
    user.execute("python", "-c", IMPORT_EVERY_PLUGIN, collections)

    def ansible(*argv):
        done = user.execute(*argv)
        assert "[DEPRECATION WARNING]" not in done.stdout + done.stderr
        return done.stdout

    host = lab.host("one")
    readme = requirements.with_name("README.md").read_text()
    block = re.search(r"## Run a job.*?```sh\n(.*?)```", readme, re.DOTALL)[1]
    address = '"ssh -p 2222 user@203.0.113.7"'
    assert address in block
    project = user.home / "project"
    project.mkdir()
    (project / "requirements.txt").write_text("tomli-w\n")
    (project / "train.py").write_text(SAVE_THE_GPU)
    block = block.replace(address, f'"{host.connect_string}" lease_dir={host.lease_dir}')
    ansible("sh", "-ec", f"cd project\n{block}")
    (saved,) = (user.home / ".local/share/gpupool/backups").rglob("gpu.toml")
    assert tomllib.loads(saved.read_text())["gpu"] in host.gpus.uuids
    listed = ansible("ansible-inventory", "-i", project / "pool.gpupool.yml", "--list")
    assert json.loads(listed)["idle"]["hosts"] == ["box"]
