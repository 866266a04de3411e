---
- name: Start the dashboard
  hosts: localhost
  gather_facts: false
  roles:
    - role: gpupool.core.dashboard
