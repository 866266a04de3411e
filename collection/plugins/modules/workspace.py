# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.workspace; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: workspace
short_description: Set up a workspace and sync its source
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - >-
    Makes C(src), C(output) and C(logs) under the data root, links datasets and models, and copies the source files
    that differ.
  - A claim has one workspace. Without a claim, an agent has one for each name. Nothing is deleted.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description: A workspace is never removed.
    type: str
    choices: [present]
    default: present
  name:
    description: The first part of the folder's name. The default is the claim's task.
    type: str
  claim:
    description: The id of the claim that it belongs to.
    type: str
  src:
    description: A folder on the controller. Its C(.gitignore) and C(.gpupoolignore) files are honoured.
    type: str
  exclude:
    description: More patterns to leave out, written as in C(.gitignore).
    type: list
    elements: str
    default: []
  datasets:
    description: Linked as C(datasets/NAME).
    type: list
    elements: str
    default: []
  resume_from:
    description: A backup, or a run for its newest one, that fills the workspace once. O(src) is copied over it.
    type: str
  models:
    description: Linked as C(models/NAME).
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Sync the project, with its data linked
  gpupool.core.workspace:
    name: digits
    src: digits
    exclude: [notebooks/]
    datasets: [imagenet]
  register: workspace
"""

RETURN = """
path:
  description: The workspace on the host.
  type: str
  returned: success
src:
  description: Its source folder.
  type: str
  returned: success
output:
  description: Its output folder.
  type: str
  returned: success
links:
  description: The links in it, with their targets.
  type: dict
  returned: success
synced:
  description: The first 100 source files that were copied.
  type: list
  elements: str
  returned: success
synced_count:
  description: How many source files were copied.
  type: int
  returned: success
logs:
  description: Its folder for logs.
  type: str
  returned: success
server:
  description: The server that it is on.
  type: str
  returned: success
created:
  description: The folders and links that were made in it.
  type: list
  elements: str
  returned: success
resumed_from:
  description: The backup that filled it, or null.
  type: str
  returned: success
"""
