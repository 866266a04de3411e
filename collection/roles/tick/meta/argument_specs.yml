---
argument_specs:
  main:
    short_description: Act once on the pool's timers, and register what was done as tick_result
    description:
      - Runs M(gpupool.core.tick) once for the whole pool, and fails when work is at risk.
    examples: |
      - name: Act on the timers
        hosts: localhost
        gather_facts: false
        roles:
          - role: gpupool.core.tick
    options:
      tick_servers:
        description: Only these servers.
        type: list
        elements: str
        default: []
      tick_grace:
        description: Seconds between TERM and KILL, for a job whose claim asked to be stopped.
        type: float
        default: 30
