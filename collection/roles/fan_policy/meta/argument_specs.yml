---
argument_specs:
  main:
    short_description: Set or reset the fan policy of the play's servers, and register fan_policy_result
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
