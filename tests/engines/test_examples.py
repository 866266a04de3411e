"""The examples of the Ray modules and role, on real Ray."""

from tests.engines.ray_lab import SMALL, ray_host
from tests.examples.running import run_examples
from tests.examples.scenes import RAY


def test_ray(lab, user):
    for name in ("lab1", "lab2"):
        user.enrol(ray_host(lab, name))
    run_examples(user, RAY, {"cpus: 16": f"cpus: {SMALL['cpus']}", "8GB": SMALL["object_store"]}, hosts="all")
    assert user.json("ray", "list") == []
