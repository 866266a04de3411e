---
- name: Run the fans at full speed
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.fan_policy
      fan_policy_speed: 100
      fan_policy_confirm: true
