---
power_cap_state: present
power_cap_watts: ""
power_cap_gpus: []
power_cap_confirm: false
power_cap_force: false
