import os
import subprocess
import sys
from pathlib import Path


def test_a_short_soak_has_no_gaps_and_no_findings(tmp_path):
    size = ["--seed", "1", "--agents", "5", "--hosts", "2", "--operations", "150", "--fault-every", "5"]
    command = [sys.executable, "-m", "tests.soak", *size, "--keep", tmp_path, *(["--no-disks"] if os.geteuid() else [])]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
