---
argument_specs:
  main:
    short_description: Set or reset the power cap of the play's GPUs, and register power_cap_result
    description:
      - Sets the cap through M(gpupool.core.power_cap), and reads it back. It does not survive a reboot.
      - It needs a root login, C(become), or sudo without a password.
    examples: |
      - name: Keep the room cooler
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.power_cap
            vars:
              power_cap_watts: 250
              power_cap_confirm: true
    options:
      power_cap_state:
        description: With absent, the cards get their default.
        type: str
        choices: [present, absent]
        default: present
      power_cap_watts:
        description: Such as 250, or 70% of the card's default.
        type: raw
        default: ""
      power_cap_gpus:
        description: UUIDs or indexes; all unless given.
        type: list
        elements: str
        default: []
      power_cap_confirm:
        description: Go ahead.
        type: bool
        default: false
      power_cap_force:
        description: Go ahead on a server that is claimed or in use.
        type: bool
        default: false
