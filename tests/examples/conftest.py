import pytest

from tests.lab.processes import MARKER

BUS_ERROR = "RuntimeError: DataLoader worker (pid 4711) is killed by signal: Bus error."
FILES = {
    "digits/train.py": "import os; open(os.environ['GPUPOOL_OUTPUT'] + '/model.pt', 'w').write('weights')",
    "digits/requirements.txt": "scikit-learn",
    "bert/train.py": f"import sys; sys.exit(0 if '--workers' in sys.argv else {BUS_ERROR!r})",
    "bert/serve.py": "import time; print('listening', flush=True); time.sleep(3600)",
    "logs/train.log": BUS_ERROR,
    "pitfalls.yml": "- {title: NCCL hangs, description: NCCL watchdog timeout, workaround: Set NCCL_P2P_DISABLE=1, "
    "severity: critical}",
}


@pytest.fixture
def user(user, lab):
    """With the files that the examples name, and the memory in its usual place."""
    for name, text in FILES.items():
        (user.home / name).parent.mkdir(exist_ok=True)
        (user.home / name).write_text(text + "\n")
    user.memory = user.home / ".local/share/gpupool/memory"
    user.env = {name: value for name, value in user.env.items() if not name.lower().endswith("_proxy")}
    # The marker has the lab's end take along what a failed example left running.
    user.env |= {"GPUPOOL_MEMORY": str(user.memory), MARKER: str(lab.folder)}
    return user
