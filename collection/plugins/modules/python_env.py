# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.python_env; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: python_env
short_description: Install only the packages that are missing
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Compares requirements with what is installed. When all are met, no installer starts and no network is used.
  - Otherwise it resolves first and installs the gap, by the server's profile.
  - The host's usual index, the pool's mirrors and the host's own proxy race for a few seconds; the best is used.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description: Packages are never removed.
    type: str
    choices: [present]
    default: present
  packages:
    description: A list of requirements, or a single one.
    type: raw
    default: []
  requirements:
    description: C(requirements.txt) or C(pyproject.toml) files on the controller.
    type: list
    elements: str
    default: []
  extras:
    description: Optional dependency groups of the C(pyproject.toml).
    type: list
    elements: str
    default: []
  conda_packages:
    description: A list of conda specs, or a single one.
    type: raw
    default: []
  name:
    description: A named environment, for a stack that conflicts with the usual one.
    type: str
  installer:
    description: What installs Python packages.
    type: str
    choices: [auto, pip, uv]
    default: auto
  on_conflict:
    description: >-
      What to do when an installed package would have to change. V(isolate) uses a named environment that later
      runs reuse.
    type: str
    choices: [fail, replace, isolate]
    default: fail
  claim:
    description: A run's claim, to be kept alive while this installs.
    type: str
  src:
    description: The source folder on the controller, for requirements that are local paths.
    type: str
  remote_src:
    description: Its copy on the host.
    type: str
"""

EXAMPLES = """
- name: Install what is missing
  gpupool.core.python_env:
    packages: [torch==2.3.1, scikit-learn]
"""

RETURN = """
python:
  description: The environment's Python.
  type: str
  returned: success
missing:
  description: The requirements that were not met.
  type: list
  elements: str
  returned: success
installed:
  description: What was installed, or would be.
  type: list
  elements: str
  returned: success
replaced:
  description: What was replaced, or would be.
  type: list
  elements: str
  returned: success
routes:
  description: For C(pypi) and C(conda), the route that packages took, such as C(direct) or C(mirror campus).
  type: dict
  returned: success
versions:
  description: Python, torch, CUDA and driver versions.
  type: dict
  returned: success
name:
  description: V(main) for the login's main Python, V(default) for the user-level environment, or the name given.
  type: str
  returned: success
prefix:
  description: The environment's folder.
  type: str
  returned: success
bin:
  description: The folders that come first on a job's PATH.
  type: list
  elements: str
  returned: success
variables:
  description: The variables that a job gets for it.
  type: dict
  returned: success
use_lock:
  description: The file whose lock keeps its packages from being replaced under a job, or null.
  type: str
  returned: success
"""
