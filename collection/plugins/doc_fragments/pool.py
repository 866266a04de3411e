"""Options and attributes that the modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  memory:
    description:
      - The memory's folder on the controller, or C(ssh://user@host:port/path).
      - The default is the variable C(gpupool_memory), which the inventory plugin sets, then E(GPUPOOL_MEMORY), then
        the one in the user's data folder.
    type: str
  agent:
    description:
      - Who acts. The default is the variable C(gpupool_agent), then whoever launched the job in AWX or Semaphore, then
        E(GPUPOOL_AGENT), then C(user@host).
    type: str
attributes:
  check_mode:
    description: Reports what would change, and changes neither the memory nor a host.
    support: full
  diff_mode:
    description: Shows what changed or would change.
    support: full
notes:
  - A failure has C(error_kind), one of C(bad_input), C(held), C(unreachable) and C(failed).
"""

    SERVER = """
options:
  server:
    description: The server's name. The default is the host that the task runs on.
    type: str
"""

    FILTERS = """
options:
  gpu_model:
    description: Words of the GPU's name. V(a100) matches an A100, and V(a10) does not.
    type: str
  min_gpu_memory:
    description: The least memory of one card, such as V(40GB) or V(24000MiB). A bare number counts GB.
    type: raw
  min_ram:
    description: The least RAM, within the container's limit. A bare number counts GB.
    type: raw
  min_cores:
    description: The least number of CPU cores, within the container's limit.
    type: float
  tags:
    description: Tags that the server must all have.
    type: list
    elements: str
    default: []
"""
