---
- name: Look at the pool
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.status
