# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.mirror; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: mirror
short_description: Name a mirror for downloads or packages
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Downloads and installs race it against their usual route. This module does not contact it.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) removes the mirrors of that name, or only the one of O(kind).
    type: str
    choices: [present, absent]
    default: present
  name:
    description: Its name. Without O(url), one of the presets V(tsinghua), V(ustc) and V(aliyun).
    type: str
    required: true
  url:
    description: Its address, without credentials.
    type: str
  kind:
    description: What it serves. The default is V(download) with O(origin), and all that it has for a preset.
    type: str
    choices: [download, pypi, conda]
  origin:
    description: For a download mirror, the start of the addresses that O(url) stands in for.
    type: str
  tag:
    description: Only servers with this tag use it.
    type: str
"""

EXAMPLES = """
- name: Let the servers tagged china use Tsinghua's mirrors
  gpupool.core.mirror:
    name: tsinghua
    tag: china
  run_once: true
"""

RETURN = """
mirrors:
  description: The mirrors that have this name afterwards, one of each kind.
  type: list
  elements: dict
  returned: success
name:
  description: The name that was given.
  type: str
  returned: success
"""
