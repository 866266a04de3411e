# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.proxy; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: proxy
short_description: Add, import or remove proxies that carry SSH
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - SSH goes through the fastest of these proxies where a server does not answer directly. Downloads never use them.
  - A proxy on a loopback address, or with a saved login, serves this controller only. Others serve everyone.
  - An inventory that is already loaded keeps the proxies that it had; follow with C(meta) C(refresh_inventory).
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) forgets the proxy and its saved login.
    type: str
    choices: [present, absent]
    default: present
  name:
    description: Its name.
    type: str
  url:
    description: C(socks5://[USER@]HOST:PORT) or C(http://[USER@]HOST:PORT), without a password.
    type: str
  password_env:
    description: The variable on the controller that holds its password.
    type: str
  password:
    description: Its password, which is kept in a private file on the controller and not in the memory.
    type: str
  src:
    description: In place of the other options, a Clash file, list of URIs or base64 subscription to import.
    type: str
"""

EXAMPLES = """
- name: Add the office's proxy
  gpupool.core.proxy:
    name: office
    url: http://ada@proxy.example.org:3128
    password_env: OFFICE_PROXY_PASSWORD

- name: Import a Clash file
  gpupool.core.proxy:
    src: ~/.config/clash/config.yaml
"""

RETURN = """
proxy:
  description: The proxy as M(gpupool.core.proxy_info) lists it, or null after a removal.
  type: dict
  returned: without O(src)
added:
  description: The names of the new proxies.
  type: list
  elements: str
  returned: with O(src)
updated:
  description: The names of those that changed.
  type: list
  elements: str
  returned: with O(src)
unchanged:
  description: The names of those that were there already.
  type: list
  elements: str
  returned: with O(src)
skipped_entries:
  description: The entries that cannot be used, each with C(line), C(name) and C(reason).
  type: list
  elements: dict
  returned: with O(src)
"""
