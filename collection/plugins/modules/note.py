# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.note; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: note
short_description: Keep a note on a server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A server has one note for each topic, and status shows them.
  - Secrets in the text are masked before it is stored.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description: Whether it is on record.
    type: str
    choices: [present, absent]
    default: present
  topic:
    description: What it is about.
    type: str
    required: true
  text:
    description: The note.
    type: str
"""

EXAMPLES = """
- name: Say where scratch space is
  gpupool.core.note:
    topic: disks
    text: /scratch is wiped on Sundays.
"""

RETURN = """
text:
  description: The note, or null once it is removed.
  type: str
  returned: success
server:
  description: The server that it is on.
  type: str
  returned: success
topic:
  description: What it is about.
  type: str
  returned: success
masked:
  description: The fields in which a secret was masked.
  type: list
  elements: str
  returned: success
"""
