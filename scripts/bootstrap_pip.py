"""Stands in ansible-test's cache for get-pip.py, which it would download from a host that is no package index.

It unpacks the pip wheel that `run-sanity` put beside it into the new environment that runs it.
"""

import sysconfig
import zipfile
from pathlib import Path

version = Path(__file__).stem[len("get_pip_") :].replace("_", ".")
with zipfile.ZipFile(Path(__file__).with_name(f"pip-{version}-py3-none-any.whl")) as wheel:
    wheel.extractall(sysconfig.get_path("purelib"))
