---
- name: Act on the timers
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.tick
