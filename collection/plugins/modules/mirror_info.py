# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.mirror_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: mirror_info
short_description: List mirrors
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the memory, and contacts no mirror.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: Only those that this server uses.
    type: str
"""

EXAMPLES = """
- name: List the mirrors
  gpupool.core.mirror_info:
"""

RETURN = """
mirrors:
  description: Each with C(name), C(kind), C(url), C(origin) and C(tag).
  type: list
  elements: dict
  returned: success
presets:
  description: The public mirrors that can be added by name.
  type: list
  elements: dict
  returned: success
"""
