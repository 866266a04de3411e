---
argument_specs:
  main:
    short_description: Have the host run gpupool tick by cron or systemd, and register the timer as timer_result
    description:
      - Installs one cron entry or systemd user timer for this memory, through M(gpupool.core.timer).
      - The host needs gpupool installed, and need not be a server of the pool.
    examples: |
      - name: Tick every ten minutes from a machine that stays on
        hosts: lab2
        gather_facts: false
        roles:
          - role: gpupool.core.timer
            vars:
              timer_every: 10m
    options:
      timer_state:
        description: Whether the timer is installed.
        type: str
        choices: [present, absent]
        default: present
      timer_server:
        description: A server of the pool to install it on, in place of the play's host.
        type: str
      timer_every:
        description: Minutes between ticks, one of 1 to 6, 10, 12 and 15.
        type: raw
        default: 5m
      timer_scheduler:
        description: What starts it.
        type: str
        choices: [auto, cron, systemd]
        default: auto
      timer_program:
        description: The path of gpupool on that machine.
        type: str
      timer_memory_there:
        description: The memory's folder or URL as that machine reaches it.
        type: str
      timer_force:
        description: Install it although servers refuse its login.
        type: bool
        default: false
