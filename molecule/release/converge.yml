---
- name: Release a claim
  hosts: one
  gather_facts: false
  roles:
    - role: gpupool.core.release
      release_task: finished
