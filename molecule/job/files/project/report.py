"""Writes down what the job was given. It appends, so that a second start would show."""

import json
import os
from pathlib import Path

import greeter

seen = {"gpus": os.environ["CUDA_VISIBLE_DEVICES"], "greeter": greeter.__version__, "path": greeter.__file__}
with Path(os.environ["GPUPOOL_OUTPUT"], "starts.jsonl").open("a") as starts:
    print(json.dumps(seen), file=starts)
