# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.dataset; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: dataset
short_description: Register, verify, forget or find datasets and models
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Checks the path, measures it and links it into the shared area. Nothing is copied.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description:
      - V(absent) forgets it; its files stay.
      - >-
        V(verified) holds the record against the server, and fails unless all is as recorded. One that is missing stops
        counting for placement, and one that has changed loses its source.
      - V(scanned) registers what is complete in the shared area and the Hugging Face caches.
    type: str
    choices: [present, absent, verified, scanned]
    default: present
  name:
    description: Its name, which V(present) and V(absent) need. Without one, V(verified) takes all of the server's.
    type: str
  path:
    description: Where it is on the host. The default is the recorded path, else its place in the shared area.
    type: str
  kind:
    description: Which part of the shared area it belongs in. The default is the recorded kind, else V(dataset).
    type: str
    choices: [dataset, model]
  source:
    description:
      - Where it can be downloaded again, without credentials. An evacuation to the controller then leaves it out.
      - Once the content has changed, repeating the same source does not bring it back.
    type: str
  content:
    description: With V(verified), also hash every file.
    type: bool
    default: false
  caches:
    description: With V(scanned), further Hugging Face caches on the host.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Register ImageNet
  gpupool.core.dataset:
    name: imagenet
    path: ~/data/imagenet

- name: Check every dataset of this server by content
  gpupool.core.dataset:
    state: verified
    content: true

- name: Register what the shared area and the Hugging Face cache already hold
  gpupool.core.dataset:
    state: scanned
"""

RETURN = """
name:
  description: Its name.
  type: str
  returned: with state=present
server:
  description: The server that has it.
  type: str
  returned: with state=present
path:
  description: Where it is.
  type: str
  returned: with state=present
size_bytes:
  description: Its size.
  type: int
  returned: with state=present
files:
  description: How many files it has.
  type: int
  returned: with state=present
datasets:
  description: Each with C(name), C(state) (C(ok), C(missing), C(changed) or C(unreachable)) and C(detail).
  type: list
  elements: dict
  returned: with state=verified
found:
  description: >-
    Each with C(name), C(path), C(source), C(state) (C(known), C(registered), C(incomplete) or C(refused)) and
    C(detail).
  type: list
  elements: dict
  returned: with state=scanned
kind:
  description: V(dataset) or V(model).
  type: str
  returned: with state=present
source:
  description: Where it can be downloaded again, or null.
  type: str
  returned: with state=present
sha256:
  description: The hash of its one file, where that is known.
  type: str
  returned: with state=present
listing_sha256:
  description: A hash of its list of files, by which a change is noticed.
  type: str
  returned: with state=present
content_sha256:
  description: A hash of every file's name and content, once they have been hashed.
  type: str
  returned: with state=present
verified_at:
  description: When it was last verified, or null.
  type: str
  returned: with state=present
difference:
  description: How it was last found to differ from its record, or null.
  type: str
  returned: with state=present
withdrawn_source:
  description: The source that it lost when its content changed, or null.
  type: str
  returned: with state=present
id:
  description: The record's id.
  type: str
  returned: with state=present
server_id:
  description: The id of its server.
  type: str
  returned: with state=present
errors:
  description: By server, why it could not be scanned.
  type: dict
  returned: with state=scanned
"""
