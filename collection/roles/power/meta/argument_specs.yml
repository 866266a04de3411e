---
argument_specs:
  main:
    short_description: Reboot or shut down the play's servers, and register power_result
    description:
      - Drains each server, backs it up and acts, through M(gpupool.core.power). A failure leaves the server drained.
      - It needs a root login, C(become), or sudo without a password.
    examples: |
      - name: Reboot once the work has ended
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.power
            vars:
              power_state: rebooted
              power_wait: 6h
              power_confirm: true
    options:
      power_state:
        description: What is to happen.
        type: str
        choices: [rebooted, shut_down]
        required: true
      power_wait:
        description: How long to wait for claims and jobs to end, such as 2h.
        type: raw
        default: ""
      power_within:
        description: How long a server may take to be back, or to be off.
        type: raw
        default: 15m
      power_backup:
        description: What is saved first.
        type: str
        choices: [auto, evacuation, none]
        default: auto
      power_confirm:
        description: Go ahead.
        type: bool
        default: false
      power_force:
        description: Go ahead on a server that is claimed or in use.
        type: bool
        default: false
