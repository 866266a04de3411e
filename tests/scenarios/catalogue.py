"""Which scenarios there are. Each has a lab: the function of its name in `labs` or `privileged_labs`."""

from pathlib import Path

from . import labs, privileged_labs

CHECKOUT = Path(__file__).parents[2]
BASE = CHECKOUT / "molecule/shared/base.yml"
SCENARIOS = sorted(path.parent.name for path in CHECKOUT.glob("molecule/*/molecule.yml"))


def needs_root(scenario):
    return hasattr(privileged_labs, scenario)


def lab_of(scenario):
    return getattr(privileged_labs if needs_root(scenario) else labs, scenario)
