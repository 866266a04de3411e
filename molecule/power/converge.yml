---
- name: Save a server's work and shut it down
  hosts: box
  gather_facts: false
  roles:
    - role: gpupool.core.power
      power_state: shut_down
      power_backup: evacuation
      power_confirm: true
