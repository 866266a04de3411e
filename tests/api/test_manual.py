from tests.api.manual import EXAMPLES
from tests.environments.machine import offline_variables
from tests.environments.wheels import build_wheel

TRAIN = """
import os, sys, tiny
open(os.path.join(os.environ["GPUPOOL_OUTPUT"], "model"), "w").write(tiny.__version__)
print("trained", *sys.argv[1:])
"""


def test_the_examples_work_as_one_program(lab, user):
    build_wheel(lab.folder / "wheels", "tiny", "1.0")
    host = lab.host("lab1", env=offline_variables(lab.folder / "wheels"))
    (project := user.home / "bert").mkdir()
    (project / "train.py").write_text(TRAIN)
    (project / "requirements.txt").write_text("tiny\n")
    address = '"ssh ada@lab1.example.org"'
    assert address in EXAMPLES
    program = EXAMPLES.replace(address, f"{host.connect_string!r}, lease_dir={str(host.lease_dir)!r}")

    printed = user.execute("python", "-c", program).stdout.splitlines()
    assert printed[:2] == ["lab1 2", "trained"]
    assert (user.home / "results/output/model").read_text() == "1.0"
    assert [line.split(None, 1)[1] for line in printed if "--seed" in line] == [
        f"succeeded trained --seed {seed}" for seed in (1, 2, 3)
    ]
    assert "CUDA_VISIBLE_DEVICES" in printed[-5]
    assert printed[-4:-2] == ["Use num_workers=0.", "would remove lab1"]
    assert sorted(printed[-2:]) == ["[0] True", "[1] True"]
