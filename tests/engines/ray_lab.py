"""Real Ray on lab hosts. They share this machine's address, and their GPUs are simulated."""

from contextlib import contextmanager
from pathlib import Path

import pytest

RAY_ENVIRONMENT = Path(__file__).parents[2] / ".venv-ray"
RAY_PYTHON = RAY_ENVIRONMENT / "bin" / "python"
# Ray is heavy, and would otherwise take every core and a third of the memory for each node.
SMALL = {"cpus": 1, "object_store": "100MiB"}


def ray_host(lab, name):
    if not (RAY_ENVIRONMENT / "installed").exists():
        pytest.skip("needs the Ray that scripts/install-ray installs")
    # Ray's folders are never removed, so they go where the lab's end takes them along.
    return lab.host(name, gpus=3, python=RAY_PYTHON, env={"RAY_TMPDIR": lab.folder})


def claimed_hosts(lab, user):
    """`head` and `worker`, whose Python has Ray. Returns their claims, of one GPU each; a teammate has the first."""
    claims = {}
    for name in ("head", "worker"):
        user.enrol(ray_host(lab, name))
        user.json("claim", name, "--task", "other work", "--agent", "bob")
        claims[name] = user.json("claim", name, "--task", "ray")
    return claims


@contextmanager
def formed_cluster(lab, user, name="tune"):
    """Yields the cluster's name. A task runs on a chosen host with `resources={"server:worker": 0.01}`."""
    claims = [claim["id"] for claim in claimed_hosts(lab, user).values()]
    user.json("ray", "up", name, *claims, "--cpus", SMALL["cpus"], "--object-store", SMALL["object_store"])
    try:
        yield name
    finally:
        user.json("ray", "down", name, "--force")
