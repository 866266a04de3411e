---
fan_policy_state: present
fan_policy_speed: ""
fan_policy_profile: ""
fan_policy_fans: []
fan_policy_confirm: false
fan_policy_force: false
