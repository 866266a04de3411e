# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.proxy_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: proxy_info
short_description: List the proxies, and find which reach which server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Changes neither the memory nor a host. Outside check mode, this controller's SSH follows what O(check) finds.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  check:
    description: Time each way to each server, up to its SSH banner.
    type: bool
    default: false
  servers:
    description: The servers to check. The default is all that are enabled.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Find the fastest way to each server
  gpupool.core.proxy_info:
    check: true
"""

RETURN = """
proxies:
  description: Each with C(name), C(url), C(login), C(controller) and C(usable). No password is returned.
  type: list
  elements: dict
  returned: success
reach:
  description: With O(check), each server with the way chosen in C(via), and all that were tried in C(ways).
  type: list
  elements: dict
  returned: success
"""
