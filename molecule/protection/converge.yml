---
- name: Protect what expires
  hosts: all
  gather_facts: false
  roles:
    - role: gpupool.core.protection
