import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Server

TRAIN = """
import os, sys
open(os.path.join(os.environ["GPUPOOL_OUTPUT"], "said.txt"), "w").write(sys.argv[1])
print("trained")
sys.exit(int(sys.argv[2]))
"""


@pytest.fixture
def team(lab, user):
    """A server that was enrolled from a laptop, with a key file that only the laptop has."""
    host = lab.host("one")
    user.enrol(host)

    def move_to_laptop(transaction):
        server = transaction.first(Server, name="one").model_copy(deep=True)
        [login] = server.logins
        login.controller, login.route.key = "ada@laptop", "/home/ada/.ssh/only-on-the-laptop"
        login.route.options["identitiesonly"] = "yes"
        transaction.save(server, "server.change")

    user.context().change(move_to_laptop)
    (lab.folder / "volume").mkdir()
    (lab.folder / "console" / "project" / "digits").mkdir(parents=True)
    (lab.folder / "console" / "project" / "digits" / "train.py").write_text(TRAIN)
    return host


@pytest.fixture
def export(lab, user):
    def run(console, *flags):
        project = lab.folder / "console" / "project"
        user.gpupool(console, "export", project, "--volume", lab.folder / "volume", *flags)
        return project

    return run
