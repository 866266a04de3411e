---
argument_specs:
  main:
    short_description: Measure the GPUs of the play's servers, and register benchmark_result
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
