---
argument_specs:
  main:
    short_description: Measure the GPUs of the play's servers, and register benchmark_result
    description:
      - Claims the GPUs, measures them with the host's own PyTorch through M(gpupool.core.benchmark), and releases them.
    examples: |
      - name: Refuse a machine with a slow card
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.benchmark
            vars:
              benchmark_max_age: 0
    options:
      benchmark_gpus:
        description: Claim only so many GPUs, and not the whole server.
        type: raw
        default: ""
      benchmark_environment:
        description: A named environment, or the folder of one, that has PyTorch.
        type: str
        default: ""
      benchmark_seconds:
        description: How long each card multiplies.
        type: float
        default: 4
      benchmark_max_age:
        description: Cards with younger results are not measured again; 0 always measures.
        type: raw
        default: 1h
      benchmark_fail_if_slow:
        description: Whether a slow card fails its host.
        type: bool
        default: true
