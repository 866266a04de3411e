---
argument_specs:
  main:
    short_description: Claim GPUs, and register the claim as claim_result
    description:
      - Claims on each of the play's hosts, or with O(claim_elect) on the best of them, through M(gpupool.core.claim).
      - The roles workspace, job and release use that claim unless they are given another.
    examples: |
      - name: Hold two GPUs for the afternoon
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.claim
            vars:
              claim_task: sweep
              claim_gpus: 2
              claim_duration: 4h
    options:
      claim_task:
        description: What the GPUs are for.
        type: str
        required: true
      claim_elect:
        description: Claim on the best of the play's hosts, and not on each.
        type: bool
        default: false
      claim_server:
        description: The server; the host itself, or the elected one, unless given.
        type: str
      claim_gpus:
        description: How many GPUs; one unless given.
        type: int
      claim_whole:
        description: Take the whole server.
        type: bool
        default: false
      claim_duration:
        description: The claim's countdown, such as V(90m); no limit unless given.
        type: raw
      claim_share:
        description: Only this much of one GPU's memory, such as V(10GB).
        type: raw
      claim_start:
        description: Reserve the GPUs from this time on, such as V(2030-01-31 18:00) or V(3h). It needs a duration.
        type: raw
      claim_wait:
        description: Keep trying until the GPUs are free.
        type: bool
        default: false
      claim_wait_for:
        description: Wait, and fail after this long.
        type: raw
      claim_stop_when_overdue:
        description: Let C(gpupool tick) stop the claim's job once the countdown has run out. It needs a duration.
        type: bool
        default: false
      claim_gpu_model:
        description: Words of the GPU's name, such as V(a100).
        type: str
      claim_min_gpu_memory:
        description: The least memory of one card, such as V(40GB).
        type: raw
      claim_min_ram:
        description: The least RAM.
        type: raw
      claim_min_cores:
        description: The least number of CPU cores.
        type: float
      claim_min_disk:
        description: The least free disk under the data root, such as V(200GB).
        type: raw
      claim_tags:
        description: Tags that the server must all have.
        type: list
        elements: str
        default: []
      claim_datasets:
        description: Prefer a server that has these.
        type: list
        elements: str
        default: []
      claim_run:
        description: The request id of the run that the claim is for.
        type: str
