# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.power_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: power_info
short_description: Read a server's power draw, caps and fans
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - It needs no root, apart from what only the BMC knows; use C(become) for that.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: The server; the task's own host unless given.
    type: str
"""

EXAMPLES = """
- name: Read the sensors
  gpupool.core.power_info:
  register: sensors
"""

RETURN = """
power:
  description: Its C(gpus), C(fans), C(profile), C(profiles) and C(system_watts), with C(online) and any C(error).
  type: dict
  returned: success
"""
