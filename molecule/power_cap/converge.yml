---
- name: Cap the second card
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.power_cap
      power_cap_watts: 50%
      power_cap_gpus: [1]
      power_cap_confirm: true
