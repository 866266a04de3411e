---
argument_specs:
  main:
    short_description: Show the servers with their free GPUs, timers and claims, and register them as status_result
    description:
      - Runs M(gpupool.core.server_info) once, and prints a line for each server and each claim.
    examples: |
      - name: Show the pool
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.status
    options:
      status_servers:
        description: Only these servers.
        type: list
        elements: str
        default: []
      status_gpu_model:
        description: Words of the GPU's name, such as V(a100).
        type: str
      status_min_gpu_memory:
        description: The least memory of one card, such as V(40GB).
        type: raw
      status_tags:
        description: Tags that the server must all have.
        type: list
        elements: str
        default: []
      status_cached:
        description: Show what was last seen, and contact no host.
        type: bool
        default: false
