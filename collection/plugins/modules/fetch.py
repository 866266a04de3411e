# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.fetch; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: fetch
short_description: Get a dataset or model onto a server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Takes it from this server, a peer or a backup if the pool has it. Otherwise the host downloads it by the fastest
    routes, or the controller does and uploads it. The result is checked, then registered.
  - Tokens are read on the controller, from E(HF_TOKEN), E(MODELSCOPE_API_TOKEN) and E(GITHUB_TOKEN).
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  name:
    description: Its name on the server.
    type: str
    required: true
  source:
    description:
      - A URL, C(hf://[datasets/]OWNER/NAME[@REVISION][/PATH]), the same with C(modelscope://),
        C(github://OWNER/REPOSITORY[@TAG][/ASSET]), a path on the controller, or a name in the pool.
      - Without it, O(name) is looked for in the pool.
    type: str
  kind:
    description: Which part of the shared area it belongs in. The default is what the pool says, else V(dataset).
    type: str
    choices: [dataset, model]
  sha256:
    description: The hash that its one file must have.
    type: str
  include:
    description: Patterns that choose among the files of a hub or release.
    type: list
    elements: str
    default: []
  replace:
    description: If the name holds something else, delete that once the new content is whole.
    type: bool
    default: false
  refresh:
    description: Fetch anew from the source and replace, whatever the pool has. This always changes something.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Get a model's weights and settings
  gpupool.core.fetch:
    name: minilm
    kind: model
    source: hf://sentence-transformers/all-MiniLM-L6-v2
    include: ["*.json", "*.txt", model.safetensors]

- name: Get ImageNet from whichever server or backup has it
  gpupool.core.fetch:
    name: imagenet
"""

RETURN = """
name:
  description: Its name.
  type: str
  returned: success
server:
  description: The server that has it.
  type: str
  returned: success
path:
  description: Where it is.
  type: str
  returned: success
origin:
  description: One of V(present), V(server), V(peer), V(backup), V(download), V(controller) and V(upload).
  type: str
  returned: success
came_from:
  description: The address, path, peer or backup that it came from.
  type: str
  returned: success
routes:
  description: The routes that carried its bytes.
  type: list
  elements: str
  returned: success
size_bytes:
  description: Its size.
  type: int
  returned: success
sha256:
  description: The hash of its file, if it has only one.
  type: str
  returned: success
kind:
  description: V(dataset) or V(model).
  type: str
  returned: success
source:
  description: Where it can be downloaded again, or null.
  type: str
  returned: success
files:
  description: How many files it has.
  type: int
  returned: success
engine:
  description: What downloaded it, such as V(built-in).
  type: str
  returned: success
"""
