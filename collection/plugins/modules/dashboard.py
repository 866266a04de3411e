# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.dashboard; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: dashboard
short_description: Start or stop the read-only dashboard on the controller
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - >-
    Runs C(gpupool web) in the background on the controller's loopback, whatever the task's host is. It needs the
    Python package gpupool there, and does not outlast a reboot.
  - There is one for each memory and account. Other settings start it again.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: Stopping it keeps its token.
    type: str
    choices: [started, stopped]
    default: started
  port:
    description: Its port on 127.0.0.1; V(0) takes a free one.
    type: int
    default: 8642
  every:
    description: The time between probes, from 1s to 1h.
    type: raw
    default: 10s
  token_file:
    description: The private file with its token, which is made if it is missing; else one in the user's data folder.
    type: str
  program:
    description: The path of C(gpupool), where it is not found by itself.
    type: str
"""

EXAMPLES = """
- name: Serve the wall screen
  gpupool.core.dashboard:
    port: 8642
  run_once: true

- name: Stop it
  gpupool.core.dashboard:
    state: stopped
  run_once: true
"""

RETURN = """
running:
  description: Whether it runs now.
  type: bool
  returned: success
url:
  description: Its address without the token. Open it once with C(?token=) and the token after it.
  type: str
  returned: success
token_file:
  description: Where its token is. The token itself is never returned.
  type: str
  returned: success
pid:
  description: Its process.
  type: int
  returned: success
log:
  description: The file with its errors.
  type: str
  returned: success
"""
