---
argument_specs:
  main:
    short_description: Set or reset the fan policy of the play's servers, and register fan_policy_result
    description:
      - Sets a fixed speed or a firmware profile through M(gpupool.core.fan_policy).
      - It needs a root login, C(become), or sudo without a password.
    examples: |
      - name: Run the fans faster for the summer
        hosts: lab1
        gather_facts: false
        roles:
          - role: gpupool.core.fan_policy
            vars:
              fan_policy_speed: 80
              fan_policy_confirm: true
    options:
      fan_policy_state:
        description: With absent, what was there is put back.
        type: str
        choices: [present, absent]
        default: present
      fan_policy_speed:
        description: A fixed speed, from 60 to 100 percent.
        type: raw
        default: ""
      fan_policy_profile:
        description: One of the firmware's profiles.
        type: str
        default: ""
      fan_policy_fans:
        description: Fans or their chips; all unless given.
        type: list
        elements: str
        default: []
      fan_policy_confirm:
        description: Go ahead.
        type: bool
        default: false
      fan_policy_force:
        description: Go ahead on a server that is claimed or in use.
        type: bool
        default: false
